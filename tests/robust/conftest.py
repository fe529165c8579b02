import json
from random import Random

import polars as pl
import pytest

from tests.commands import run

LURES = ["jackpot", "voucher", "lottery", "bonanza", "windfall", "giveaway"]
CHAT = ["dinner", "homework", "football", "grandma", "picnic", "laundry"]
FILLERS = "today really maybe people thing little around later morning friday small quite".split()


@pytest.fixture(autouse=True)
def nothing_optional(tmp_path, monkeypatch):
    """Whatever this machine has installed, tests meet no encoder and a WordNet of one synset."""
    monkeypatch.setattr("tellwhy.robust.meaning.USUAL_ENCODER", "tests/no-such-encoder")
    folder = tmp_path / "wordnet"
    folder.mkdir()
    for part in ("noun", "verb", "adj", "adv"):
        for name in (f"index.{part}", f"data.{part}", f"{part}.exc"):
            (folder / name).write_text("")
    (folder / "index.noun").write_text("  1 The licence comes first\nprize n 1 0 1 1 00000000\n")
    (folder / "data.noun").write_text("00000000 21 n 02 prize 0 trophy 0 000 | a thing won\n")
    (folder / "index.verb").write_text("prize v 1 0 1 0 00000000\n")
    (folder / "data.verb").write_text("00000000 40 v 02 prize 0 treasure 0 000 | hold dear\n")
    monkeypatch.setenv("WNSEARCHDIR", str(folder))


@pytest.fixture
def messages():
    """Spam has one word that gives it away, and a weaker sign that a lazy model overlooks."""
    random, rows = Random(0), []
    for number in range(160):
        is_spam = number % 2
        words = [*random.sample(FILLERS, 6), random.choice(LURES if is_spam else CHAT)]
        words += random.sample(["act", "reply", "stop"] if is_spam else ["mum", "home", "love"], 1)
        random.shuffle(words)
        rows.append({"text": " ".join(words), "label": "spam" if is_spam else "ham"})
    return pl.DataFrame(rows)


@pytest.fixture
def table(messages, tmp_path):
    messages.write_csv(path := tmp_path / "messages.csv")
    return path


@pytest.fixture
def cli():
    def invoke(*arguments, status=0):
        result = run(*arguments, status=status)
        return json.loads(result.stdout) if "json" in arguments else result.output

    return invoke
