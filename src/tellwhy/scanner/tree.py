"""Takes artifacts in batches, and judges each batch from its leaves up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.findings import Findings
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.result import Result
from tellwhy.core.scanning import SCANNING
from tellwhy.core.signal import Batch
from tellwhy.detect import DETECTORS, detector_for
from tellwhy.detect.detector import Detector
from tellwhy.read.formats import cause_of
from tellwhy.rules.rule import Rule
from tellwhy.rules.rulebook import check_rule, with_builtin
from tellwhy.scanner.judge import Judge, give_up

_BATCH_BYTES = 4 * limits.MEGABYTE
_BYTES_OF_A_RESULT = 1024


def _cause_or_raise(error: Exception) -> str:
    if isinstance(error, TellwhyError):
        raise error
    return cause_of(error)


class TreeScanner:
    """Judges artifacts by what it is given, and touches nothing else.

    An item that cannot be judged is `unscanned`, with the cause that `on_failure` words. Unless
    another is given, a wrong rule or model ends the scan instead.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        rules: Sequence[Rule] = (),
        *,
        explain: bool = False,
        excerpts: bool = False,
        on_failure: Callable[[Exception], str] = _cause_or_raise,
    ) -> None:
        self.knowledge = knowledge
        self._own_rules = rules
        self._explain, self._excerpts, self._on_failure = explain, excerpts, on_failure
        self._judge_of = cache(self._make_judge)
        for rule in rules:
            for kind in rule_kinds(rule):
                check_rule(rule, kind, detector_for(kind).signals)

    @property
    def rules(self) -> list[Rule]:
        """The rules for every kind, built-in and own."""
        return with_builtin(self._own_rules)

    def scan_batches(self, artifacts: Iterable[Artifact]) -> Iterator[list[Result]]:
        """The results in input order, a batch at a time."""
        return map(self.judge, batches(artifacts))

    def judge(self, artifacts: Sequence[Artifact]) -> list[Result]:
        """The results of one batch."""
        before = SCANNING.set(True)
        try:
            self._judge_children(artifacts)
            for (kind, failed), group in _by_kind(artifacts).items():
                self._judge_kind(kind, failed, group)
        finally:
            SCANNING.reset(before)
        return [artifact.result for artifact in artifacts if artifact.result]

    def measure(self, artifacts: Sequence[Artifact]) -> Findings:
        """The signals of readable artifacts of one kind, exactly as its model meets them."""
        self._judge_children(artifacts)
        return Findings(detector_for(artifacts[0].kind).signals, Batch(artifacts, self.knowledge))

    def rules_for(self, kind: str) -> Sequence[Rule]:
        """The rules that apply to readable artifacts of one kind."""
        return self._judge_of(kind, False).rules

    def _judge_children(self, artifacts: Sequence[Artifact]) -> None:
        if children := [child for artifact in artifacts for child in artifact.children]:
            self.judge(children)

    def _judge_kind(self, kind: str, failed: bool, group: Sequence[Artifact]) -> None:
        try:
            judge = self._judge_of(kind, failed)
            if find_parts := judge.detector.parts:
                for artifact in group:
                    parts = list(find_parts(artifact, self.knowledge))
                    self.judge(parts)
                    flagged = [part for part in parts if part.result and part.result.flagged]
                    artifact.children = sorted(flagged, key=lambda part: -part.severity)
            judge.judge(Findings(judge.detector.signals, Batch(group, self.knowledge)))
        except Exception as error:  # the one place that contains a failing detector
            if len(group) > 1:
                self._judge_kind(kind, failed, group[: len(group) // 2])
                self._judge_kind(kind, failed, group[len(group) // 2 :])
                return
            (artifact,) = group
            cause = self._on_failure(error)
            if failed:
                give_up(artifact, detector_for(kind).kind)
            else:
                artifact.error, artifact.content = cause, None
                self._judge_kind(kind, True, group)

    def _make_judge(self, kind: str, failed: bool) -> Judge:
        detector = detector_for(kind)
        if failed:
            # A file that cannot be read can still have a disguised name or a listed hash.
            detector = Detector(detector.kind, (), "malware")
        named = {"any"} if failed else {kind} if detector.standalone else {kind, "any"}
        rules = with_builtin(self._own_rules, named)
        for rule in rules:
            check_rule(rule, kind, detector.signals)
        model = self.knowledge.model(detector.model) if detector.model else None
        return Judge(detector, model, rules, self._explain, self._excerpts)


def rule_kinds(rule: Rule) -> list[str]:
    """The kinds whose signals a rule may name. For `any`, that is what every file has."""
    for kind in rule.kinds:
        if kind != "any" and kind not in DETECTORS:
            known = ", ".join(DETECTORS)
            raise TellwhyError(f"Rule {rule.id} is for {kind}, but the kinds are {known} and any.")
    return ["file" if kind == "any" else kind for kind in rule.kinds]


def batches(artifacts: Iterable[Artifact]) -> Iterator[list[Artifact]]:
    """Runs of artifacts, long enough to be worth a call to a model and short enough to hold."""
    batch: list[Artifact] = []
    held = 0
    for artifact in artifacts:
        batch.append(artifact)
        held += _BYTES_OF_A_RESULT + (_size(artifact) if artifact.size else len(artifact.name))
        if held >= _BATCH_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _size(artifact: Artifact) -> int:
    return artifact.size + sum([_size(child) for child in artifact.children if child.size])


def _by_kind(artifacts: Sequence[Artifact]) -> dict[tuple[str, bool], list[Artifact]]:
    read: dict[str, list[Artifact]] = defaultdict(list)
    failed: dict[str, list[Artifact]] = defaultdict(list)
    for artifact in artifacts:
        unreadable = artifact.error and artifact.content is None
        (failed if unreadable else read)[artifact.kind].append(artifact)
    groups = {(kind, False): group for kind, group in read.items()}
    return groups | {(kind, True): group for kind, group in failed.items()}
