"""Exact SHAP values of trees, compiled with Numba.

For one row and one leaf, give each feature j on the leaf's path the factor

    f_j(t) = on_j * t + share_j * (1 - t)

where `on_j` is 1 if the row meets all the path's conditions on j, and `share_j` is the share of
training rows that those conditions let through. Shapley's weights are Beta integrals, so the leaf
gives feature i

    value * integral over [0, 1] of (on_i - share_i) / f_i(t) * product of every f_j(t).

The integrand is a polynomial, which Gauss-Legendre quadrature integrates exactly at half as many
points as the path has features. The product changes by one factor at each split on the way down,
and the leaves' products are summed on the way up. A split thus costs O(depth), where the original
TreeSHAP pays O(depth squared) at each leaf.

All that is kept of a feature is its *pull*, on / f(t), since (on - share) / f(t) equals
(pull - 1) / (1 - t). Every row takes the same steps at every point, so each such pair is a *lane*
of one loop, and even a single row goes through in vector instructions.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.learn.predictors.arrays import Integers
from tellwhy.learn.predictors.compiling import compiled

if TYPE_CHECKING:
    from tellwhy.learn.predictors.trees import Trees

Steps = NDArray[Any]
Nodes = tuple[Integers, Integers, Floats, Integers, Floats, Floats]
"""The roots, and each node's feature, threshold, children, share and value (1 for a split)."""

_LANES = 264
"""Not a power of two, which would put every step of a path on the same lines of the cache."""
_ROOT = 1
_STEP = np.dtype(
    [
        ("node", "u4"),
        ("parent", "u4"),
        ("tested", "u4"),  # the feature that its parent tests
        ("earlier", "u4"),  # the step whose pull for that feature this one replaces
        ("pull", "f8", _LANES),
        ("total", "f8", _LANES),  # going down, the product; going up, the sum over its leaves
    ]
)
"""A node of the path being walked: those at depth d are steps 2d and 2d + 1, and step 0 stands for
"no condition yet". With the lanes in the type, the compiler can see that steps never overlap.
"""
_inlined = njit(inline="always")


class TreeShap:
    """Called with rows, it gives their (rows, features, outputs) SHAP values."""

    def __init__(self, trees: Trees) -> None:
        # The cap binds past 500 features on one path, where more points change no digit.
        count = min((trees.most_features_on_a_path + 1) // 2 or 1, _LANES)
        points, weights = np.polynomial.legendre.leggauss(count)
        self._rows_at_once, self._steps = _LANES // count, 2 * len(trees.levels)
        self._points = np.tile((points + 1) / 2, self._rows_at_once)
        self._weights = weights / (1 - points)
        self._outputs = list(_nodes_by_output(trees))

    def __call__(self, X: Floats) -> Floats:
        values = np.empty((*X.shape, len(self._outputs)))
        path, latest = np.empty(self._steps, _STEP), np.zeros(X.shape[1], np.uint32)
        points = len(self._weights)
        for start in range(0, len(X), self._rows_at_once):
            rows = slice(start, start + self._rows_at_once)
            columns = X[rows].T.repeat(points, axis=1)
            for output, nodes in enumerate(self._outputs):
                credits = np.zeros(columns.shape)
                _add_credits(nodes, path, latest, self._points, columns, credits)
                integrals = credits.reshape(-1, points).dot(self._weights)
                values[rows, :, output] = integrals.reshape(len(columns), -1).T
        return values


def _nodes_by_output(trees: Trees) -> Iterator[Nodes]:
    """The trees of each output, less the branches that lack it, as most of a forest's do."""
    is_live = trees.mean_below(np.abs(trees.value)) > 0
    turns = trees.output_count // trees.value.shape[1]
    for value, live in zip(trees.value.T, is_live.T, strict=True):
        feature = np.where(live, trees.feature, -1)
        value = np.where(trees.feature < 0, value, live)
        for turn in range(turns):
            roots = trees.roots[turn::turns].copy()
            yield roots, feature, trees.threshold, trees.children, trees.share, value


@compiled
def _add_credits(
    nodes: Nodes, path: Steps, latest: Integers, t: Floats, columns: Floats, credits: Floats
) -> None:
    """Walk every tree depth first, and add to the (features, lanes) `credits`.

    `latest` holds, for each feature, the step with its present pull.
    """
    roots, feature, threshold, children, share, value = nodes
    for root in roots:
        for lane in range(columns.shape[1]):
            path[0].pull[lane] = path[_ROOT].total[lane] = 1.0
        path[_ROOT].node = root
        at = _ROOT
        while True:
            node = path[at].node
            tested = feature[node]
            if tested >= 0:
                below = (at | 1) + 1
                for side in range(2):
                    child = path[below + side]
                    child.node, child.parent = children[node, side], at
                    child.tested, child.earlier = tested, latest[tested]
                _split(path, below, share, threshold[node], t, columns)
                at = below
            else:
                while at % 2 and at != _ROOT:
                    _join(path, at - 1, value, credits)
                    latest[path[at].tested] = path[at].earlier
                    at = path[at].parent
                if at == _ROOT:
                    break
                at += 1
            latest[path[at].tested] = at


@_inlined
def _split(path: Steps, at: int, share: Floats, limit: float, t: Floats, columns: Floats) -> None:
    """Give two siblings their pull, and their product with the tested feature's factor renewed."""
    left, right = path[at], path[at + 1]
    parent, earlier = path[left.parent], path[left.earlier]
    tested, left_share, right_share = left.tested, share[left.node], share[right.node]
    for lane in range(columns.shape[1]):
        goes_right = columns[tested, lane] > limit
        pull, product = earlier.pull[lane], parent.total[lane]
        # The new factor over the old one, on the side that the row takes and on the other.
        kept = t[lane] * pull
        taken = kept + (1 - kept) * (right_share if goes_right else left_share)
        other = (1 - kept) * (left_share if goes_right else right_share)
        pull /= taken
        left.pull[lane] = 0.0 if goes_right else pull
        right.pull[lane] = pull if goes_right else 0.0
        left.total[lane] = product * (other if goes_right else taken)
        right.total[lane] = product * (taken if goes_right else other)


@_inlined
def _join(path: Steps, at: int, value: Floats, credits: Floats) -> None:
    """Credit the tested feature for the leaves below two siblings, and sum them for the parent.

    The credit is a side's pull less the one that it replaced, so that for each leaf only the last
    split on a feature counts.
    """
    left, right = path[at], path[at + 1]
    parent, earlier = path[left.parent], path[left.earlier]
    tested, left_value, right_value = left.tested, value[left.node], value[right.node]
    for lane in range(credits.shape[1]):
        on_left, on_right = left_value * left.total[lane], right_value * right.total[lane]
        gained = left.pull[lane] * on_left + right.pull[lane] * on_right
        credits[tested, lane] += gained - earlier.pull[lane] * (on_left + on_right)
        parent.total[lane] = on_left + on_right
