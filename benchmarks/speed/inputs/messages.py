"""Mail, links and text messages, bare and labelled."""

import random
import re
from collections.abc import Iterable, Iterator
from email.message import EmailMessage
from functools import cache
from itertools import count
from pathlib import Path

import polars as pl

import training
from benchmarks.speed.inputs import Input, Sources
from training.mail_corpus import read_corpus
from training.url_corpus import TEST_SOURCES, TEST_YEAR, read_listed_links

_LINKS_FOR_EACH_THREAT = 100


@cache
def _words(name: str) -> list[str]:
    path = Path(training.__file__).with_name("written") / f"{name}.txt"
    return re.findall("[a-z]+", path.read_text("utf-8").lower())


def prose(rng: random.Random, length: int, *, hostile: bool = False) -> str:
    return " ".join(rng.choices(_words("lures" if hostile else "chat"), k=length))


def host(rng: random.Random) -> str:
    return f"{prose(rng, 2).replace(' ', '')}{rng.randrange(100)}.{rng.choice(['com', 'org'])}"


def link(rng: random.Random) -> str:
    return f"https://{host(rng)}/{prose(rng, 3).replace(' ', '-')}/{rng.randrange(10**6)}"


def paragraphs(rng: random.Random, number: int) -> str:
    cell = '<p style="color:#333;margin:8px">{} <a href="{}">{}</a></p>\n'
    return "".join(cell.format(prose(rng, 30), link(rng), prose(rng, 2)) for _ in range(number))


def message(rng: random.Random, *, hostile: bool = False) -> EmailMessage:
    mail = EmailMessage()
    mail["From"], mail["To"] = f"{prose(rng, 1)}@{host(rng)}", "sam@example.com"
    mail["Subject"], mail["Date"] = prose(rng, 5), "Tue, 05 Jan 2027 10:00:00 +0000"
    mail.set_content(prose(rng, 60, hostile=hostile))
    return mail


def _generated_mail(rng: random.Random) -> Iterator[tuple[bool, bytes]]:
    for number in count():
        mail = message(rng, hostile=(hostile := number % 4 == 0))
        mail.add_alternative(paragraphs(rng, rng.randint(1, 20)), subtype="html")
        yield hostile, mail.as_bytes()


def _real_mail(sources: Sources) -> Iterator[tuple[bool, bytes]]:
    if sources.data:
        mail = _shuffled(read_corpus(sources.data)).unique("raw", maintain_order=True)
        mail = mail.sort("test", descending=True, maintain_order=True)
        yield from mail.select("threat", "raw").iter_rows()


def _generated_links(rng: random.Random) -> Iterator[tuple[bool, str]]:
    for number in count(1):
        hostile = number % _LINKS_FOR_EACH_THREAT == 0
        yield hostile, f"http://paypal-{number}.top/login/verify.php" if hostile else link(rng)


def _real_links(sources: Sources) -> Iterator[tuple[bool, str]]:
    if sources.data:
        links = _shuffled(read_listed_links(sources.data))
        threats = iter(links.filter("threat", pl.col("year") >= TEST_YEAR)["url"])
        ordinary = links.filter(~pl.col("threat"), pl.col("source").is_in(TEST_SOURCES))["url"]
        for number, url in enumerate(ordinary, 1):
            hostile = number % _LINKS_FOR_EACH_THREAT == 0
            yield hostile, next(threats) if hostile else url


def _generated_texts(rng: random.Random) -> Iterator[tuple[str, str]]:
    for number in count():
        hostile = number % 4 == 0
        yield "spam" if hostile else "legitimate", prose(rng, rng.randint(8, 30), hostile=hostile)


def _real_texts(sources: Sources) -> Iterator[tuple[str, str]]:
    if sources.data:
        texts = pl.read_parquet(sources.data / "text" / "sms*.parquet").select(
            pl.col("label").replace("smishing", "spam"),
            pl.col("text").str.replace_all(r"\s+", " ").str.strip_chars(),
        )
        texts = _shuffled(texts).filter(pl.col("text").str.contains("[A-Za-z]{3}"))
        yield from texts.unique("text", maintain_order=True).iter_rows()


def _generated_sentences(rng: random.Random) -> Iterator[tuple[str, str]]:
    while True:
        label, word = rng.choice([("positive", "wonderful"), ("negative", "dreadful")])
        yield label, f"a {word} film about {prose(rng, 12)}"


def _real_sentences(sources: Sources) -> Iterator[tuple[str, str]]:
    if sources.data:
        sentences = pl.read_parquet(sources.data / "text" / "sst2.parquet").filter(split="test")
        yield from _shuffled(sentences).select("label", "text").iter_rows()


def _shuffled(table: pl.DataFrame) -> pl.DataFrame:
    return table.sample(fraction=1, shuffle=True, seed=0)


def write_messages(folder: Path, messages: Iterable[bytes]) -> Path:
    for number, raw in enumerate(messages):
        (folder / f"{number:07}.eml").write_bytes(raw)
    return folder


def _write_mail(folder: Path, rows: list[tuple]) -> Path:
    return write_messages(folder, (raw for _, raw in rows))


def _write_mbox(folder: Path, rows: list[tuple], name: str = "mail.mbox") -> Path:
    with (folder / name).open("wb") as mbox:
        for _, raw in rows:
            escaped = re.sub(rb"(?m)^(>*From )", rb">\1", raw)
            mbox.write(b"From - Mon May  4 10:00:00 2026\n" + escaped + b"\n\n")
    return folder / name


def _write_sorted_mail(folder: Path, rows: list[tuple]) -> Path:
    _write_mbox(folder, [row for row in rows if not row[0]], "inbox.mbox")
    _write_mbox(folder, [row for row in rows if row[0]], "junk.mbox")
    return folder


def _write_lines(folder: Path, rows: list[tuple]) -> Path:
    (folder / "list.txt").write_text("".join(f"{line}\n" for _, line in rows), "utf-8")
    return folder / "list.txt"


def _write_table(folder: Path, rows: list[tuple]) -> Path:
    pl.DataFrame(rows, ["label", "text"], orient="row").write_csv(folder / "texts.csv")
    return folder / "texts.csv"


def _label_and_length(row: tuple) -> tuple:
    return row[0], len(row[1])


def _labelled(generate, write, real, about_real: str) -> Input:
    return Input(generate, write, real, about_real, _label_and_length)


_SET_ASIDE = "real mail, from the sources set aside to test the mail model"
_SMS = "real text messages, which the model was trained on"

MAIL = _labelled(_generated_mail, _write_mail, _real_mail, _SET_ASIDE)
SORTED_MAIL = _labelled(_generated_mail, _write_sorted_mail, _real_mail, _SET_ASIDE)
MAILBOX = _labelled(
    _generated_mail, _write_mbox, _real_mail, "real mail of every source, training's included"
)
LINKS = _labelled(
    _generated_links,
    _write_lines,
    _real_links,
    "real links, 1% of them threats, from the sources set aside to test the link model",
)
FEED = Input(_generated_links, _write_lines, weight=_label_and_length)
TEXTS = _labelled(_generated_texts, _write_lines, _real_texts, _SMS)
LABELLED_TEXTS = _labelled(_generated_texts, _write_table, _real_texts, _SMS)
SENTENCES = _labelled(_generated_sentences, _write_table, _real_sentences, "SST-2's test sentences")
