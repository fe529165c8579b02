"""Each job as it is called from Python: `python -m benchmarks.speed.calls NAME [ARGUMENT...]`."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import tellwhy
from benchmarks.speed import work
from benchmarks.speed.resident import answer_each


@cache
def _scanner():
    return tellwhy.Scanner()


@cache
def _model(path: str):
    return tellwhy.load_model(path)


def scan(path: Path, kind: str | None = None) -> work.Work:
    results = _scanner().scan_all([path], kind=kind)
    return work.judged((result.verdict, result.details) for result in results)


def train(path: Path) -> work.Work:
    return work.trained(tellwhy.train(path, "label").summary)


def select(path: Path) -> work.Work:
    import numpy as np

    from tellwhy.learn.selection import FeatureSelector

    rows = np.load(path.with_suffix(".npz"))
    selector = FeatureSelector("hho", random_state=0).fit(rows["X"], rows["y"])
    return {"done": len(rows["y"]), "features": int(selector.get_support().sum())}


def predict(path: Path, model: str) -> work.Work:
    return {"done": sum(map(len, _model(model).predict_batches(path)))}


def explain(path: Path, model: str) -> work.Work:
    return {"done": _model(model).explain(path).rows}


def tree_values(path: Path, model: str) -> work.Work:
    fitted = _model(model)
    return shap_values(path, fitted.features, lambda X: fitted.model.predictor.contributions(X)[1])


def shap_values(path: Path, features: Sequence[str], explain: Callable) -> work.Work:
    """The sum of their sizes shows whether two explainers agree."""
    import numpy as np

    rows = np.load(path.with_suffix(".npz"))
    values = explain(rows["X"][:, np.isin(rows["names"], features)])
    return {"done": len(values), "sum of sizes": round(float(np.abs(values).sum()), 2)}


def audit(path: Path, model: str, bugs: str = "") -> work.Work:
    options = {"bugs": bugs.split(",")} if bugs else {}
    return work.audited(tellwhy.audit(model, path, text="text", encoder="none", **options).summary)


def harden(path: Path, model: str) -> work.Work:
    return work.hardened(tellwhy.harden(model, path, text="text", encoder="none").summary)


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    answer_each(lambda path: globals()[name](path, *arguments))
