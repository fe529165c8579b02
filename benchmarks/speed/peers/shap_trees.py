"""`shap.TreeExplainer` on the very trees of the tellwhy model that is named."""

import sys
from functools import partial
from itertools import pairwise

import numpy as np
import shap

import tellwhy
from benchmarks.speed.calls import shap_values
from benchmarks.speed.resident import answer_each
from tellwhy.learn.predictors.trees import LEAF, Trees


def tree_explainer(trees: Trees) -> shap.TreeExplainer:
    """Hand the trees to shap, in its form for models that it does not know."""
    width, described = trees.value.shape[1], []
    for index, (start, end) in enumerate(pairwise([*trees.roots, len(trees.feature)])):
        feature = trees.feature[start:end]
        left, right = np.where(feature == LEAF, -1, trees.children[start:end].T - start)
        first = index * width % trees.output_count
        values = np.zeros((end - start, trees.output_count))
        values[:, first : first + width] = trees.value[start:end]
        described.append(
            {
                "children_left": left,
                "children_right": right,
                "children_default": left,
                "features": feature,
                "thresholds": trees.threshold[start:end],
                "values": values,
                "node_sample_weight": trees.cover[start:end],
            }
        )
    return shap.TreeExplainer({"trees": described}, feature_perturbation="tree_path_dependent")


if __name__ == "__main__":
    model = tellwhy.load_model(sys.argv[1])
    explain = partial(tree_explainer(model.model.predictor).shap_values, check_additivity=False)
    answer_each(lambda path: shap_values(path, model.features, explain))
