"""A training run as one page, to hand to a colleague."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import rankdata

from tellwhy.core.progress import Progress
from tellwhy.core.scores import Floats
from tellwhy.explain import account, model_plots, plots, words
from tellwhy.explain.local import Explanation, shap_values
from tellwhy.explain.tree_view import view_tree
from tellwhy.explain.wording import spelt
from tellwhy.learn import splits
from tellwhy.learn.columns import encoded, feature_groups
from tellwhy.learn.encoders import OneHot
from tellwhy.learn.metrics import Indices
from tellwhy.learn.model import Model
from tellwhy.learn.run import Run
from tellwhy.learn.text_networks.encoder import TextNetwork, network_of
from tellwhy.report import training_wording as wording
from tellwhy.report.page import render

_ROWS_FOR_RULES = 10_000
_MOST_LISTED = 1000
_ROWS_DRAWN = 1500
_ROWS_FOR_SHAP = 300
_TEXTS_TO_CHOOSE_FROM = 50


@dataclass(frozen=True)
class _Figure:
    title: str
    caption: str
    svg: str
    wide: bool = False

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


def training_page(run: Run, progress: Progress) -> bytes:
    """The figures, the plots and the rules. Every explanation is of test rows."""
    model, assessment, seed = run.model, run.assessment, run.recipe.seed
    progress("Explaining the model", 0, 0)
    # A row of a class that training lacks can be scored, but says nothing of the model's reasons.
    known = np.flatnonzero(assessment.truth < len(model.classes))
    known = np.random.default_rng(seed).permutation(known)[:_ROWS_FOR_RULES]
    reasons, rules = [], None
    if network := network_of(model):
        reasons = [_word_figure(run, network)]
    elif len(known):
        features, truth = encoded(model, assessment.inputs[known]), assessment.truth[known]
        rules = account.by_rules(model, features, truth, None)
        drawn = splits.subsample(truth, _ROWS_DRAWN, seed)
        reasons = list(_reason_figures(run, known[drawn], features[drawn], truth[drawn], progress))
    return render(
        "training.html",
        run=run,
        facts=list(wording.facts(run, _MOST_LISTED)),
        figures=wording.figures(run),
        remarks=list(wording.remarks(run)),
        by_class=assessment.as_dict()["by_class"],
        score_plots=list(_score_figures(run)),
        reason_plots=reasons,
        rules=rules,
        precision=wording.precision,
        about_rules=rules and wording.about_rules(rules),
    )


def _score_figures(run: Run) -> Iterator[_Figure]:
    assessment = run.assessment
    counts = plots.confusion(assessment.scores.confusion, assessment.classes)
    yield _Figure("Confusion matrix", "Test rows, shaded by their share of the true class.", counts)
    if curves := {name: ranking.curves() for name, ranking in assessment.rankings.items()}:
        caption = "How much is caught for each rate of false alarms, on a logarithmic axis."
        yield _Figure("ROC curve", caption, plots.roc(curves))
        caption = "How often an alarm is right, as more is caught."
        yield _Figure("Precision-recall (PR) curve", caption, plots.precision_recall(curves))
    if steps := run.notes.convergence:
        caption = (
            "The cost is a tree's error, balanced over the classes and cross-validated within the"
            " training rows, plus 0.0005 for each feature."
        )
        yield _Figure("Convergence of the search", caption, plots.convergence(steps))
    if history := run.notes.history:
        caption = "On the rows that the network learned from, and on others held out of training."
        for figure in ("accuracy", "loss"):
            yield _Figure(f"{figure.title()} by epoch", caption, plots.epochs(history, figure))


def _word_figure(run: Run, network: TextNetwork) -> _Figure:
    texts = run.assessment.inputs[network.column].head(_TEXTS_TO_CHOOSE_FROM).to_list()
    worst = int(run.model.threat_log_odds(network.encode(texts)).argmax())
    one = words.of_text(run.model, network, texts[worst], "shap", run.recipe.seed)
    truth = run.assessment.classes[run.assessment.truth[worst]]
    caption = f"What each word adds in a high-scoring test row, which is {truth}."
    label = f"{wording.SCALES[str(one.scale)]} of {one.toward}"
    return _Figure("Waterfall", caption, plots.waterfall(one, label), wide=True)


def _reason_figures(
    run: Run, rows: Indices, features: Floats, truth: Indices, progress: Progress
) -> Iterator[_Figure]:
    model, groups = run.model, feature_groups(run.model.encoders)
    few = features[:_ROWS_FOR_SHAP]
    shap = shap_values(model.predictor, few, feature_groups=groups)
    scale = wording.SCALES[shap.scale]
    toward = model.classes[1] if len(model.classes) == 2 else "the predicted class"
    yield _Figure(
        "SHAP summary",
        "A dot for each test row: red for a high value, blue for a low one, grey for a category.",
        plots.shap_summary(
            model.columns, shap.contributions, _levels(model, few), f"{scale} of {toward}"
        ),
    )
    shuffled = partial(progress, "Shuffling the columns")
    falls = account.by_permutation(model, features, truth, run.recipe.seed, shuffled)
    caption = "What the model loses when one column is shuffled."
    yield _Figure(
        "Permutation importance", caption, plots.importance(falls, "fall in balanced accuracy")
    )

    progress("Drawing", 0, 0)
    worst = int(model.threat_log_odds(few).argmax())
    cells = run.assessment.inputs.row(int(rows[worst]), named=True)
    values = {column: spelt(value) for column, value in cells.items()}
    shares = shap_values(model.predictor, few[[worst]], feature_groups=groups)
    one = account.of_row(model, shares, values, {})
    caption = f"The arithmetic for a high-scoring test row, which is {model.classes[truth[worst]]}."
    yield _Figure("Waterfall", caption, plots.waterfall(one, f"{scale} of {one.toward}"), wide=True)

    view = view_tree(model.predictor, features, truth)
    whose = f"a tree that agrees with the model on {view.fidelity:.1%} of rows"
    caption = f"The top of {whose if view.surrogate else 'the model'}, with counts of test rows."
    yield _Figure("Decision tree", caption, model_plots.tree(model, view.root), wide=True)

    if len(pair := _strongest_pair(model, features, shap)) == 2:
        caption = (
            "The model's answer over two strong features, averaged over the others; paler is less"
            " sure. Dots are test rows. The axes are spaced by quantiles."
        )
        drawn = model_plots.boundary(model, features[:600], truth[:600], pair)
        yield _Figure("Decision boundary", caption, drawn, wide=True)


def _levels(model: Model, features: Floats) -> Floats:
    """Each column's values, ranked from 0 to 1."""
    firsts = np.unique(feature_groups(model.encoders), return_index=True)[1]
    ranks = rankdata(features[:, firsts], method="dense", axis=0) - 1.0
    ranks[:, [isinstance(encoder, OneHot) for encoder in model.encoders]] = np.nan
    return np.asarray(ranks / np.maximum(ranks.max(axis=0), 1))


def _strongest_pair(model: Model, features: Floats, shap: Explanation) -> list[int]:
    """The most varied feature of each of the two weightiest columns, numbers before categories."""
    groups = feature_groups(model.encoders)
    is_category = np.array([isinstance(encoder, OneHot) for encoder in model.encoders])
    pair = []
    for column in np.lexsort((-shap.importance, is_category))[:2]:
        block = np.flatnonzero(groups == column)
        spread = features[:, block].std(axis=0)
        pair.append(int(block[spread.argmax() if is_category[column] else 0]))
    return pair
