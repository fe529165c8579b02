"""Small labelled data with known answers, and a way to run the commands on it."""

import json
from functools import partial

import numpy as np
import polars as pl

from tests import commands


def connections(rows=300, seed=0):
    """A row is an attack when it is large and over UDP. The other columns are noise."""
    random = np.random.default_rng(seed)
    size = random.uniform(0, 1000, rows).round(1)
    protocol = random.choice(["tcp", "udp", "udp"], rows)
    label = np.where((size > 400) & (protocol == "udp"), "attack", "normal")
    noise = {f"noise{number}": random.normal(size=rows).round(3) for number in range(2)}
    return pl.DataFrame({"size": size, "protocol": protocol, **noise, "label": label})


def messages(rows=60, seed=0):
    """Texts that no shipped model knows to be bad: those about marmots are spam."""
    random = np.random.default_rng(seed)
    filler = ["the", "plan", "for", "next", "week", "is", "here", "with", "notes", "and", "more"]
    topics = {"spam": "marmot marmots burrow", "ham": "garden tulips watering"}
    labels = ["spam", "ham"] * (rows // 2)
    texts = [f"{' '.join(random.choice(filler, 6))} {topics[label]}" for label in labels]
    return pl.DataFrame({"text": texts, "label": labels})


def mail(body):
    return f"From: kim@example.org\nTo: sam@example.com\nSubject: Notes\n\n{body}\n".encode()


run = partial(commands.run, status=0)


def records(*arguments, status=0):
    """The lines of JSON that a command wrote."""
    return [json.loads(line) for line in run(*arguments, status=status).stdout.splitlines()]
