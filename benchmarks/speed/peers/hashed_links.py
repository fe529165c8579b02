"""scikit-learn's hashed n-grams under a linear model: `WEIGHTS.npy LINKS.txt` to JSON Lines."""

import json
import re
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

_BATCH = 10_000
_WRITING_HABITS = re.compile(r"^\w+://(?:www\.)?|/$")


def vectorizer() -> HashingVectorizer:
    """Character 3-grams to 5-grams of a link, less its scheme, `www.` and closing slash."""
    return HashingVectorizer(
        analyzer="char",
        ngram_range=(3, 5),
        preprocessor=lambda link: _WRITING_HABITS.sub("", link.lower()),
    )


def main(weights_path: str, links_path: str) -> None:
    weights, hashing = np.load(weights_path), vectorizer()
    with Path(links_path).open(encoding="utf-8") as lines:
        while links := [line.strip() for line in islice(lines, _BATCH)]:
            scores = 1 / (1 + np.exp(-(hashing.transform(links) @ weights[:-1] + weights[-1])))
            sys.stdout.writelines(
                json.dumps({"name": link, "score": score}) + "\n"
                for link, score in zip(links, scores.tolist(), strict=True)
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
