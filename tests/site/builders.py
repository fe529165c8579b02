import random

import tellwhy

SITE = 'own_domains = "northwind.example"\nauthentication_servers = "mx.northwind.example"\n'

WORK = """turbine gearbox rotor bearing inspection blade nacelle torque vibration alignment
crane grease hydraulic pitch yaw cable foundation scaffold gasket coupling shaft
weld bolt flange""".split()
JUNK = """orchid seedling compost trellis perennial mulch greenhouse tulip fern bonsai hedge lawn
planter sapling pruning blossom meadow arbour heather moss clover lilac peony dahlia""".split()


def mail(
    sender, body="The drawings are ready.", *, subject="Plan", checks="pass", by=None, more=""
):
    """A delivered message. `checks` is the outcome that the server wrote, or None."""
    domain = sender.rpartition("@")[2].rstrip(">")
    results = (
        f"Authentication-Results: {by or 'mx.northwind.example'}; "
        f"spf={checks} smtp.mailfrom={domain}; dmarc={checks} header.from={domain}\n"
    )
    return (
        f"{results if checks else ''}Received: from out.example.net by mx.northwind.example\n"
        f"From: {sender}\nTo: <you@northwind.example>\nDate: Mon, 4 May 2026 10:00:00 +0000\n"
        f"Message-ID: <1@example.net>\n{more}Subject: {subject}\n\n{body}\n"
    ).encode()


def enclosing(inner):
    return mail("<ann@northwind.example>", inner.decode(), more="Content-Type: message/rfc822\n")


def about(words, number, seed=0):
    """Messages on one topic that no shipped model has an opinion of, each from a new sender."""
    chance = random.Random(f"{seed} {words[0]}")
    return [
        mail(
            f"<{''.join(chance.sample(WORK, 2))}@{''.join(chance.sample(WORK, 3))}.example>",
            " ".join(chance.choices(words, k=30)),
            subject=" ".join(chance.sample(words, 4)),
        )
        for _ in range(number)
    ]


def folder(path, messages):
    path.mkdir(parents=True)
    for number, message in enumerate(messages):
        (path / f"{number}.eml").write_bytes(message)
    return path


def scan(item):
    return tellwhy.Scanner(explain=True).scan(item)


def site_reasons(result):
    return {reason.id for reason in result.reasons if reason.id.startswith("site.")}


def flagged(messages):
    return sum(result.flagged for result in tellwhy.Scanner().scan_all(messages))


def snapshot(path):
    return {file: (file.stat().st_mtime_ns, file.stat().st_size) for file in path.rglob("*")}
