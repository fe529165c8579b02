import time
from email.message import EmailMessage
from functools import cache
from pathlib import Path

import tellwhy
from tellwhy.core.times import DAY
from tellwhy.read.inputs import read_input
from tellwhy.site.store import browsing
from tellwhy.site.store.entry import Entry, Envelope
from tellwhy.site.store.recording import record

EXAMPLES = Path(__file__).parents[2] / "examples" / "mail"
PHISH = (EXAMPLES / "account-on-hold.eml").read_bytes()
FRAUD = (EXAMPLES / "gift-cards.eml").read_bytes()
RECEIPT = (EXAMPLES / "receipt.eml").read_bytes()
LURE = "http://192.0.2.7/paypal/signin/verify.php?id=88213"
TOKEN = "open-sesame"

scanned = cache(tellwhy.scan)


def mail(subject="Hello", sender="a@sender.example", html="<p>Hello.</p>", files=()):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "user@example.org", subject
    message.set_content(html, subtype="html")
    for name, data in files:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def entry(raw=PHISH, *, to="user@example.org", days_ago=0, **options):
    [artifact] = read_input(raw)
    envelope = Envelope("bounce@example.net", (to,))
    sender, received_at = artifact.content.sender.address, time.time() - days_ago * DAY
    return Entry(scanned(raw), raw, "milter", sender, envelope, received_at=received_at, **options)


def arrive(store, raw=PHISH, priority=0.0, **options):
    arrival = entry(raw, **options)
    arrival.priority = priority
    record(store, [arrival])
    return arrival.id


def stored(store, *words, only="all"):
    return browsing.search(store, words, only=only, campaign="", before="", limit=1000)


def queued(store):
    return [(row.subject, row.copies) for row in browsing.waiting(store, 100)]
