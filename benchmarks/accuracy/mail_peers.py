"""Runs rspamd or SpamAssassin on mail, through a runner that sets them up offline.

The runner is called as `RUNNER PEER MAIL_DIR SCORES.csv [--learn HAM_DIR SPAM_DIR]`. It writes the
columns `file` and `score`, and prints JSON with `per_cpu_s` as its last line.
"""

import json
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

FLAGGED_FROM = {"rspamd": 6.0, "spamassassin": 5.0}
"""The score at which each marks a message as spam by default."""


def write_folder(folder: Path, messages: Iterable[bytes]) -> Path:
    """One .eml file for each message, named so that they sort in order."""
    folder.mkdir()
    for number, raw in enumerate(messages):
        (folder / f"{number:07}.eml").write_bytes(raw)
    return folder


def run_peer(
    runner: Path, peer: str, mail: Path, learn: Sequence[Path] = ()
) -> tuple[np.ndarray, float]:
    """The peer's score for each message, and its messages per CPU second."""
    scores = mail.with_name(f"{peer}.csv")
    command = [runner, peer, mail, scores, *(["--learn", *learn] if learn else [])]
    rate = json.loads(subprocess.check_output(command).splitlines()[-1])["per_cpu_s"]
    table = pl.read_csv(scores, schema_overrides={"score": pl.Float64})
    return table["score"].fill_null(0.0).to_numpy(), rate
