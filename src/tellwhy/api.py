"""Scanning from Python."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.result import Result
from tellwhy.learn.model import Model
from tellwhy.read.inputs import Input, read_input
from tellwhy.read.lines import LineKind
from tellwhy.scanner.tree import TreeScanner
from tellwhy.site.home import Home


class Scanner(TreeScanner):
    """Scans with the site's settings, rules and models, each loaded once.

    `home` is the site's folder. Each of `models` replaces the model of its kind. `explain` gives
    reasons for benign items too, and `excerpts` keeps the start of each explained item's text.
    """

    def __init__(
        self,
        *,
        home: str | os.PathLike[str] | None = None,
        models: Iterable[Model | str | os.PathLike[str]] = (),
        explain: bool = False,
        excerpts: bool = False,
    ) -> None:
        self._site, self._models = site, models = Home(home), list(models)
        super().__init__(site.knowledge(models), site.rules(), explain=explain, excerpts=excerpts)

    def portable_knowledge(self) -> Knowledge:
        """What it knows, for a worker that has no access to the site's folder."""
        from tellwhy.site.portable import portable

        return portable(self.knowledge, self._site, self._models)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"knowledge": self.portable_knowledge()}

    def scan(self, item: Input, *, kind: LineKind | None = None) -> Result:
        """Judge one item: a path, bytes, an open binary file, or a link with a scheme.

        With `kind="text"`, a string is the message itself.
        """
        artifacts = list(islice(_artifacts(item, kind), 2))
        if len(artifacts) != 1:
            held = "several items; use `Scanner().scan_all`" if artifacts else "nothing to scan"
            raise TellwhyError(f"This input holds {held}.")
        return self.judge(artifacts)[0]

    def scan_all(self, items: Iterable[Input], *, kind: LineKind | None = None) -> Iterator[Result]:
        """Judge everything in the inputs, in order. Folders and mailboxes are streamed."""
        inputs = [items] if isinstance(items, str | bytes | os.PathLike) else items
        artifacts = chain.from_iterable(_artifacts(item, kind) for item in inputs)
        return chain.from_iterable(self.scan_batches(artifacts))


def scan(item: Input, *, kind: LineKind | None = None, explain: bool = False) -> Result:
    """Judge one item with a shared `Scanner`, which reads the site's folder on first use."""
    return _shared_scanner(os.environ.get("TELLWHY_HOME"), explain).scan(item, kind=kind)


@cache
def _shared_scanner(home: str | None, explain: bool) -> Scanner:
    return Scanner(home=home, explain=explain)


def _artifacts(item: Input, kind: LineKind | None) -> Iterable[Artifact]:
    if kind == "text" and isinstance(item, str):
        from tellwhy.read.texts import text_artifact

        return [text_artifact(item)]
    return read_input(item, kind)
