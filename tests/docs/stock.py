"""The files that the manual's commands name. Each is built when a command first names it."""

import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import polars as pl

import tellwhy
from tellwhy.site.home import Home
from tellwhy.site.store.decisions import decide
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.recording import record
from tests.attachments.containers import zip_of
from tests.docs.pages import ROOT
from tests.endpoint.builders import failures, journal, syslog
from tests.endpoint.test_traces import normal, numbers
from tests.network import builders as network
from tests.programs.builders import packed_program, program
from tests.programs.test_training import ember_record
from tests.site.builders import JUNK, WORK, about
from tests.workbench.builders import mail, messages
from tests.workbench.test_unknown_attacks import KNOWN, kdd

EXAMPLES = ROOT / "examples"
PHISH = (EXAMPLES / "mail" / "account-on-hold.eml").read_bytes()
INBOX = (EXAMPLES / "mail" / "inbox.mbox").read_bytes()
TEXTS = (EXAMPLES / "texts.txt").read_bytes()
LINKS = (EXAMPLES / "links.txt").read_bytes()
CAPTURE = network.pcap(network.timed(network.session("10.0.0.5", 40000, "192.0.2.9", 80)))
PIPED = {
    "pbpaste": PHISH,
    "tcpdump": CAPTURE,
    "mergecap": CAPTURE,
    "journalctl": journal(failures(3)).encode(),
}
"""What each program that the manual pipes into a scan would print."""


def flows():
    """Web requests, and then a port scan."""
    row = pl.int_range(80, eager=True)
    honest = (row < 40).cast(int)
    return pl.select(
        ts=1.7e9 + row * 3.0,
        src=pl.lit("10.0.0.5"),
        dst=pl.lit("10.0.0.9"),
        dport=80 + row * (1 - honest),
        proto=pl.lit("tcp"),
        src_bytes=honest * (900 + row),
        dst_bytes=honest * 4000,
        verdict=honest.replace_strict({1: "benign", 0: "malicious"}),
    )


def texts():
    return messages().rename({"text": "body"}).with_columns(source=pl.int_range(60) // 6)


def programs(count=16):
    """Pairs of a program and whether it is malware."""
    ordinary = [(program(exports=["run"] * n, appended=bytes(n)), 0) for n in range(count)]
    return ordinary + [(packed_program(n), 1) for n in range(count)]


def headers():
    results = tellwhy.Scanner().scan_all([data for data, _ in programs()])
    table = pl.DataFrame([result.details["features"] for result in results])
    return table.with_columns(malware=pl.Series([label for _, label in programs()]))


def mbox(mails):
    return b"".join(b"From sender Mon May  4 10:00:00 2026\n%s\n" % one for one in mails)


def zeek_day():
    return {"conn.log": network.log([network.Flow(at=60.0 * minute) for minute in range(90)])}


def traces(seeds):
    return {f"{seed}.txt": numbers(normal(seed)) for seed in seeds}


STOCK = {
    "Archive": lambda: {f"{n}.eml": one for n, one in enumerate(about(WORK, 4, seed=1))},
    "Inbox.mbox": lambda: mbox(about(WORK, 20)),
    "Junk.mbox": lambda: mbox(about(JUNK, 20)),
    "KDDTest+.txt": lambda: kdd(KNOWN, seed=1).write_csv(include_header=False),
    "KDDTrain+.txt": lambda: kdd(KNOWN).write_csv(include_header=False),
    "capture.pcap": lambda: CAPTURE,
    "downloads": lambda: {"setup.exe": program()},
    "exported-logs": lambda: {"auth.log": syslog(failures(3))},
    "filters.py": lambda: "def spam_probability(texts): return [+('marmot' in t) for t in texts]",
    "flows.csv": flows,
    "flows.tellwhy": lambda: tellwhy.train(flows(), "verdict", model="linear"),
    "headers.csv": headers,
    "headers.parquet": headers,
    "inbox.mbox": lambda: INBOX,
    "inbox.txt": lambda: TEXTS,
    "invoice.eml": lambda: PHISH,
    "last-week": zeek_day,
    "links.csv": lambda: b"url\n" + LINKS,
    "links.txt": lambda: LINKS,
    "mail": lambda: {
        f"{label}/{n}.eml": mail(body) for n, (body, label) in enumerate(messages().iter_rows())
    },
    "messages.csv": texts,
    "messages.txt": lambda: TEXTS,
    "new-traces": lambda: traces([99]),
    "normal-traces": lambda: traces(range(10)),
    "opt/zeek/logs/2024-05-01": zeek_day,
    "programs": lambda: {
        f"{('benign', 'malware')[label]}/{n}.exe": data
        for n, (data, label) in enumerate(programs())
    },
    "reported.eml": lambda: PHISH,
    "reviews.csv": texts,
    "sms.tellwhy": lambda: tellwhy.train(texts(), "label", text="body"),
    "takeout-20270105.zip": lambda: zip_of({"Takeout/Mail/All mail.mbox": INBOX}),
    "text.tellwhy": lambda: tellwhy.train(texts(), "label", text="body"),
    "today.csv": lambda: flows().drop("verdict"),
    "train_features_0.jsonl": lambda: "\n".join(json.dumps(ember_record(*p)) for p in programs()),
    "urlhaus.csv": lambda: "url\nhttp://payload.example.com/a.exe\n",
    "var/log/auth.log": lambda: syslog(failures(3)),
}


def provide(argument):
    """Build what the argument names in the current folder, if that is stocked and not yet there."""
    path = Path(re.sub(r"^(\w+):\w+$", r"\1.py", argument))  # module:function
    if path.exists():
        return
    if path.parts[:1] == ("examples",):
        shutil.copytree(EXAMPLES, "examples", dirs_exist_ok=True)
    elif build := STOCK.get(path.as_posix()):
        _write(path, build())


def decide_on_mail():
    """Fill the site's database as the server and its reviewers would."""
    with closing(Home().store()) as store:
        for words, label in ((WORK, "legitimate"), (JUNK, "unwanted")):
            for message in about(words, 12, seed=2):
                entry = Entry(tellwhy.scan(message), message, "page", reported=True)
                record(store, [entry])
                decide(store, entry.id, label, "tester")


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    match content:
        case dict():
            for name, member in content.items():
                _write(path / name, member)
        case pl.DataFrame():
            (content.write_parquet if path.suffix == ".parquet" else content.write_csv)(path)
        case str():
            path.write_text(content, "utf-8")
        case bytes():
            path.write_bytes(content)
        case _:
            content.save(path)
