"""Matches between a file and the site's own hash lists and YARA rules."""

from collections.abc import Sequence

from tellwhy.core.artifact import Artifact
from tellwhy.core.lists import FileChecker, Matches
from tellwhy.core.signal import Batch, Sighting, Signals, seen

_MOST_NAMED = 5


_NO_MATCHES = Matches()


def matches_of(batch: Batch) -> Sequence[Matches]:
    if (lists := batch.knowledge.file_lists) is None:
        return [_NO_MATCHES] * len(batch.artifacts)
    return [_check(artifact, lists) for artifact in batch.artifacts]


def _check(artifact: Artifact, lists: FileChecker) -> Matches:
    file = artifact.file
    if file is None:
        return _NO_MATCHES
    matches = Matches()
    if file.data is None and file.packed is None:
        matches.failure = "too large to check against this site's hashes and YARA rules"
    for data in (file.data, file.packed):
        if data is not None:
            lists.check(file.name, artifact.source, data, matches)
    if matches.failure and not artifact.error and matches.failure not in artifact.unread:
        artifact.unread = [*artifact.unread, matches.failure]
    return matches


SIGNALS = Signals(matches_of)


@SIGNALS.each("lists.hash", "Its hash is in this site's list “{list}”.", learned=False)
def listed_hash(matches: Matches) -> Sighting | None:
    for digest, name in matches.hashes.items():
        return seen(digest, list=name)
    return None


@SIGNALS.each("lists.yara", "It matches this site's YARA rule {rules}.", learned=False)
def convicting_rule(matches: Matches) -> Sighting | None:
    return _named(matches.convicting_rules)


@SIGNALS.each(
    "lists.yara_suspicious",
    "It matches this site's YARA rule {rules}, which marks files as suspicious.",
    learned=False,
)
def doubting_rule(matches: Matches) -> Sighting | None:
    return _named(matches.doubting_rules)


def _named(rules: dict[str, str]) -> Sighting | None:
    if not rules:
        return None
    name, description = next(iter(rules.items()))
    phrase = f"{name} ({description.rstrip('.')})" if description else name
    if len(rules) > 1:
        phrase += f" and {len(rules) - 1} more"
    return seen(", ".join(list(rules)[:_MOST_NAMED]), len(rules), rules=phrase)
