"""What an item inherits from the things that it holds."""

from collections.abc import Callable

from tellwhy.core.artifact import Artifact
from tellwhy.core.result import Result
from tellwhy.core.signal import Sighting, Signals, artifacts_of, seen

SIGNALS = Signals(artifacts_of)

_HARM_BY_MAIL = ("phishing", "spam", "fraud", "malware")
_NOUNS = {"mail": "enclosed message", "url": "link", "text": "text"}


@SIGNALS.each("child.malicious", "The {noun} “{name}” is {graded}. {why}", learned=False)
def malicious_child(artifact: Artifact) -> Sighting | None:
    # A link convicts only when a rule, such as a block list, condemned it. Others merely weigh.
    return _worst(
        artifact,
        lambda child: (
            child.verdict == "malicious"
            and (child.kind != "url" or any(reason.convicts for reason in child.reasons))
        ),
    )


@SIGNALS.each("child.suspicious", "The {noun} “{name}” is {graded}. {why}", learned=False)
def suspicious_child(artifact: Artifact) -> Sighting | None:
    return _worst(artifact, lambda child: child.verdict == "suspicious" and child.kind != "url")


def _worst(artifact: Artifact, counts: Callable[[Result], bool]) -> Sighting | None:
    results = [
        result
        for child in artifact.children
        if (result := child.result) and result.verdict != "benign" and counts(result)
    ]
    if artifact.kind == "mail":  # To send someone the log of an attack is no attack.
        results = [result for result in results if result.category in _HARM_BY_MAIL]
    if not results:
        return None
    worst = max(results, key=lambda result: result.score or 0.0)
    noun = _NOUNS.get(worst.kind, worst.kind)
    # A host may be the victim of what was found.
    graded = f"involved in {worst.verdict} activity" if worst.kind == "host" else worst.verdict
    return seen(
        worst.name,
        noun=noun,
        name=worst.name[:100],
        graded=graded,
        why=worst.chief_reason.text,
        category=worst.category,
    )
