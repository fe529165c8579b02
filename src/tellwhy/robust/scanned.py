"""Our own text and mail models as models under test, asked through the scanner itself."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from tellwhy.api import Scanner
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError, Unreadable
from tellwhy.core.scores import Floats, probability
from tellwhy.read.inputs import read_input
from tellwhy.read.mail import recognise
from tellwhy.read.texts import text_artifact
from tellwhy.robust.target import Cell, Example, Query, Target
from tellwhy.workbench.fitted import FittedModel

_ONLY_A_BODY = b"Content-Type: text/%b; charset=utf-8\n\n"
_HTML = re.compile(rb"<(?:html|body|div|p|table|br)\b", re.IGNORECASE)
_LOG_ODDS_TO_CONVICTION = 4.0
_AFTER_SUBJECT = "\n\n"


class ScannedTarget(Target):
    """A shipped model answers as `scan` does, rules included; a trained one as `predict` does."""

    can_save = True

    def __init__(self, fitted: FittedModel, name: str) -> None:
        self.name, self._fitted = name, fitted
        self.classes, self.flags_any_threat = fitted.classes, fitted.as_scan
        self._kind = fitted.model.kind
        if self._kind not in ("text", "mail"):
            raise TellwhyError(
                f"{name} is a {self._kind} model, and only texts and mail have wording."
            )
        if fitted.as_scan:
            self.classes = ["benign", "threat"]
        self._scanner = Scanner(models=[fitted.model])
        self._mail = lru_cache(512)(read_mail)

    def wording(self, cell: Cell) -> str:
        return mail_wording(self._mail(cell)) if self._kind == "mail" else super().wording(cell)

    def probabilities(self, queries: Sequence[Query]) -> Floats:
        artifacts, model = self._artifacts(queries), self._fitted.model
        if not self._fitted.as_scan:
            return model.probabilities(model.encode(self._scanner.measure(artifacts)))
        flagged = np.array([result.flagged for result in self._scanner.judge(artifacts)])
        # A rule can set a verdict right on the threshold, which must not read as a tie.
        distances = np.abs([artifact.severity for artifact in artifacts]) + 1e-6
        log_odds = np.where(flagged, distances, -distances) * _LOG_ODDS_TO_CONVICTION
        return probability(np.column_stack([-log_odds, log_odds]))

    def _artifacts(self, queries: Sequence[Query]) -> list[Artifact]:
        if self._kind == "mail":
            return [with_wording(self._mail(cell), text) for text, cell in queries]
        return [text_artifact(query.text) for query in queries]

    def retrained(self, clean: Sequence[Example], attacked: Sequence[Example], seed: int) -> Self:
        from tellwhy.robust.reweighting import reweighted

        model, examples = self._fitted.model, [*clean, *attacked]
        labels = np.array([example.label for example in examples])
        findings = self._scanner.measure(self._artifacts([one.query for one in examples]))
        share = min(1, len(clean) / max(len(attacked), 1))
        weights = np.where(np.arange(len(labels)) < len(clean), 1.0, share)
        hardened = reweighted(model, findings, labels, weights)
        hardened.card = model.card | {"hardened": True}
        return type(self)(FittedModel(hardened, as_scan=self._fitted.as_scan), self.name)

    def tested_on(self, checksum: int) -> set[int] | None:
        card = self._fitted.model.card
        return set(card["tested"].tolist()) if card.get("checksum") == checksum else None

    @property
    def model(self) -> FittedModel:
        return self._fitted

    def save(self, path: Path) -> None:
        self._fitted.save(path)


def read_mail(cell: Cell) -> Artifact:
    """A whole raw message, or else a body alone."""
    raw = cell.encode(errors="replace") if isinstance(cell, str) else cell
    if not recognise(raw[:8192], ""):
        raw = _ONLY_A_BODY % (b"html" if _HTML.search(raw) else b"plain") + raw
    artifact = next(iter(read_input(raw)), None)
    if artifact is None or artifact.kind != "mail" or artifact.error:
        raise Unreadable((artifact and artifact.error) or "it is no mail")
    return artifact


def mail_wording(mail: Artifact) -> str:
    """The subject and the text that the reader is shown."""
    return f"{' '.join(mail.content.subject.split())}{_AFTER_SUBJECT}{mail.content.text}"


def with_wording(mail: Artifact, wording: str) -> Artifact:
    """The same mail, with the subject and text of a changed `mail_wording`."""
    subject, _, text = wording.partition(_AFTER_SUBJECT)
    return replace(mail, content=replace(mail.content, subject=subject, text=text))
