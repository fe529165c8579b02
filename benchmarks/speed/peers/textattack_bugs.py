"""TextAttack's TextBugger, given the folder that `prepare.attack_terms` fills.

It is the published recipe, less the word embeddings and the sentence encoder, which need a network.
"""

import csv
import json
import os
import random
import sys
from functools import partial
from pathlib import Path
from unittest import mock

from benchmarks.speed.resident import answer_each


def prepare_offline(folder: Path, stop_words: list[str]) -> None:
    """Give TextAttack what its first import would download."""
    os.environ |= {"TA_CACHE_DIR": str(folder), "NLTK_DATA": str(folder), "HF_HUB_OFFLINE": "1"}
    (folder / "post_install_check_3").touch()
    lists = folder / "corpora" / "stopwords"
    lists.mkdir(parents=True)
    (lists / "english").write_text("\n".join(stop_words), "utf-8")


def build_attack(model: Path, terms: dict):
    import numpy as np
    import textattack
    import torch
    import transformers
    from textattack import transformations as bugs
    from textattack.constraints import pre_transformation as rules

    np.random.seed(0)
    random.seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model).eval()

    class FairlyPadded(textattack.models.wrappers.HuggingFaceModelWrapper):
        """Pads to the longest text of a batch. The stock wrapper pads every text to 512 tokens."""

        def __call__(self, texts):
            with torch.inference_mode():
                return network(**tokenizer(texts, padding=True, return_tensors="pt")).logits

    class SameCap(textattack.constraints.PreTransformationConstraint):
        """As many words as tellwhy may change in this sentence."""

        most = 0

        def _get_modifiable_indices(self, text):
            has_room = len(text.attack_attrs["modified_indices"]) < self.most
            return set(range(text.num_words)) if has_room else set()

    # The wheel lacks a table that this bug opens, though only other attacks read it.
    with mock.patch("builtins.open", mock.mock_open()):
        lookalikes = bugs.WordSwapHomoglyphSwap()
    inner = {"random_one": True, "skip_first_char": True, "skip_last_char": True}
    transformation = bugs.CompositeTransformation(
        [
            bugs.WordSwapRandomCharacterInsertion(letters_to_insert=" ", **inner),
            bugs.WordSwapRandomCharacterDeletion(**inner),
            bugs.WordSwapNeighboringCharacterSwap(**inner),
            lookalikes,
        ]
    )
    goal = textattack.goal_functions.UntargetedClassification(
        FairlyPadded(network, tokenizer), query_budget=terms["queries"]
    )
    cap = SameCap()
    stop_words = rules.StopwordModification(terms["stop_words"])
    constraints = [rules.RepeatModification(), stop_words, cap]
    search = textattack.search_methods.GreedyWordSwapWIR(wir_method="delete")
    return textattack.Attack(goal, constraints, transformation, search), cap


def attack_all(attack, cap, caps: dict[str, int], path: Path) -> dict:
    results = []
    with path.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            cap.most = caps[row["text"]]
            results.append(attack.attack(row["text"], int(row["label"] == "positive")))
    kinds = [type(result).__name__ for result in results]
    attacked = [one for one in results if type(one).__name__ != "SkippedAttackResult"]
    return {
        "done": len(results),
        "fooled": round(kinds.count("SuccessfulAttackResult") / max(len(attacked), 1), 2),
        "queries": round(sum(one.num_queries for one in attacked) / max(len(attacked), 1), 1),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    terms = json.loads((folder / "terms.json").read_text())
    prepare_offline(folder, terms["stop_words"])
    answer_each(partial(attack_all, *build_attack(folder / "network", terms), terms["caps"]))
