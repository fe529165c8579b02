"""What a site knows, in a form that means the same on a machine without the site's folder."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from tellwhy.core.knowledge import Knowledge
from tellwhy.learn import model_file
from tellwhy.learn.model import Model
from tellwhy.site.home import SHIPPED, Home


def portable(
    knowledge: Knowledge, home: Home, models: Iterable[Model | str | os.PathLike[str]]
) -> Knowledge:
    """The same, with the site's own parts loaded. `models` are those that it was made with.

    Passwords stay behind, and so do the shipped models, which every installation has.
    """
    given = [(m if isinstance(m, Model) else model_file.load(Path(m))).kind for m in models]
    own = {*given, *_names_in(home.own_model_path("any").parent)}
    baselines = _names_in(home.baseline_path("any").parent)
    history = knowledge.history()
    return replace(
        knowledge,
        settings=msgspec.structs.replace(knowledge.settings, database=None),
        model=_Models({name: knowledge.model(name) for name in own}),
        baseline={name: knowledge.baseline(name) for name in baselines}.get,
        history=lambda: history,
    )


@dataclass(frozen=True)
class _Models:
    own: dict[str, Any]

    def __call__(self, name: str) -> Any:
        return self.own[name] if name in self.own else _shipped(name)


@cache
def _shipped(name: str) -> Any:
    path = SHIPPED / f"{name}{model_file.SUFFIX}"
    return model_file.load(path) if path.exists() else None


def _names_in(folder: Path) -> list[str]:
    return [path.stem for path in folder.glob(f"[!.]*{model_file.SUFFIX}")]
