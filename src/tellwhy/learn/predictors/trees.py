"""Decision trees of any depth, alone or summed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tellwhy.core.scores import Floats
from tellwhy.learn.model_file import Part
from tellwhy.learn.predictors.arrays import Integers, as_fitted, batches
from tellwhy.learn.predictors.links import Link

LEAF = -1


@dataclass(frozen=True, eq=False)
class Trees(Part):
    """A sum of trees, whose nodes lie in flat arrays with every parent before its children.

    A leaf holds either every output or one. In the second case the trees take the outputs in
    turn, as the rounds of boosting do.
    """

    link: Link
    output_count: int
    roots: Integers
    feature: Integers
    """The column that each node tests, or `LEAF`."""
    threshold: Floats
    children: Integers
    """For each node, where a value at most the threshold goes and where a greater one goes."""
    cover: Floats
    """How many training rows reached each node."""
    value: Floats

    def __post_init__(self) -> None:
        # The compiled kernel trusts these arrays, so those of a damaged file must stop here.
        if not (self._arrays_agree() and self._nodes_form_trees()):
            raise ValueError("The nodes do not form trees.")

    def outputs(self, X: Floats) -> Floats:
        X = self._checked(X)
        turns = self.output_count // self.value.shape[1]
        outputs = np.empty((len(X), self.output_count))
        for rows in batches(len(X), len(self.roots) * self.value.shape[1]):
            values = self.value[self._leaves(X[rows])]
            by_turn = values.reshape(-1, turns, *values.shape[1:]).sum(axis=0)
            outputs[rows] = np.hstack(list(by_turn))
        return outputs

    def contributions(self, X: Floats) -> tuple[Floats, Floats]:
        """Give exact SHAP values, with an absent feature averaged over the training rows."""
        return self._base, self._shap(self._checked(X))

    def mean_below(self, values: Floats) -> Floats:
        """For each node, the mean over its training rows of their leaves' `values`."""
        means = values.copy()
        for nodes in reversed(self.levels):
            parents = nodes[self.feature[nodes] != LEAF]
            children = self.children[parents]
            means[parents] = np.einsum("pc,pco->po", self.share[children], means[children])
        return means

    @cached_property
    def share(self) -> Floats:
        """For each node, the share of its parent's training rows that reached it."""
        share, parents = np.ones(len(self.cover)), np.flatnonzero(self.feature != LEAF)
        children = self.children[parents]
        share[children] = self.cover[children] / self.cover[parents, None]
        return share

    @cached_property
    def levels(self) -> list[Integers]:
        """The nodes at each depth, from the roots down."""
        levels, nodes = [], self.roots
        while len(nodes):
            levels.append(nodes)
            nodes = self.children[nodes[self.feature[nodes] != LEAF]].ravel()
        return levels

    @cached_property
    def most_features_on_a_path(self) -> int:
        """How many different features the most varied path from a root to a leaf tests."""
        tested = np.zeros((len(self.roots), self._columns_needed // 64 + 1), np.uint64)
        most = 0
        for nodes in self.levels[:-1]:
            splits = self.feature[nodes] != LEAF
            tested, (word, bit) = tested[splits], np.divmod(self.feature[nodes[splits]], 64)
            tested[np.arange(len(tested)), word] |= np.uint64(1) << bit.astype(np.uint64)
            most = max(most, int(np.bitwise_count(tested).sum(axis=1).max()))
            tested = np.repeat(tested, 2, axis=0)
        return most

    @cached_property
    def _shap(self) -> Callable[[Floats], Floats]:
        from tellwhy.learn.predictors.tree_shap import TreeShap

        return TreeShap(self)

    @cached_property
    def _base(self) -> Floats:
        expected = self.mean_below(self.value)
        base: Floats = expected[self.roots].reshape(-1, self.output_count).sum(axis=0)
        return base

    @cached_property
    def _columns_needed(self) -> int:
        return int(self.feature.max()) + 1

    def _checked(self, X: Floats) -> Floats:
        if X.shape[1] < self._columns_needed:
            raise ValueError(f"The trees read {self._columns_needed} columns, not {X.shape[1]}.")
        return as_fitted(X)

    def _leaves(self, X: Floats) -> Integers:
        """Walk every row down every tree at once, and give the (trees, rows) leaves reached."""
        cells, children = X.ravel(), self.children.ravel()
        leaves = np.repeat(self.roots, len(X))
        walking = np.flatnonzero(self.feature.take(leaves) != LEAF)
        nodes, row_starts = leaves[walking], walking % len(X) * X.shape[1]
        features = self.feature.take(nodes)
        while len(walking):
            greater = cells.take(row_starts + features) > self.threshold.take(nodes)
            nodes = children.take(2 * nodes + greater)
            leaves[walking] = nodes
            features = self.feature.take(nodes)
            going_on = np.flatnonzero(features != LEAF)
            walking, nodes, row_starts, features = (
                each.take(going_on) for each in (walking, nodes, row_starts, features)
            )
        return leaves.reshape(len(self.roots), len(X))

    def _arrays_agree(self) -> bool:
        nodes, width = len(self.feature), self.value.shape[-1]
        return (
            self.feature.shape == self.threshold.shape == self.cover.shape == (nodes,)
            and self.children.shape == (nodes, 2)
            and self.value.shape == (nodes, width)
            and all(each.dtype.kind == "i" for each in (self.roots, self.feature, self.children))
            and self.output_count > 0
            and width in (1, self.output_count)
            and self.roots.ndim == 1
            and len(self.roots) > 0
            and len(self.roots) * width % self.output_count == 0
        )

    def _nodes_form_trees(self) -> bool:
        parents = np.flatnonzero(self.feature != LEAF)
        reached = np.sort(np.concatenate([self.roots, self.children[parents].ravel()]))
        return bool(
            np.array_equal(reached, np.arange(len(self.feature)))
            and (self.children[parents] > parents[:, None]).all()
            and (self.feature >= LEAF).all()
            and (self.cover > 0).all()
        )
