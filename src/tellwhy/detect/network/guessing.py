"""Password guessing: many short sessions of one size, or many logins that a server refused."""

from collections.abc import Iterator

import polars as pl

from tellwhy.core.times import HOUR
from tellwhy.detect.network import phrases, spelling
from tellwhy.detect.network.hosts import Aside, Behaviour, Finding
from tellwhy.detect.network.scene import Scene
from tellwhy.detect.network.traits import (
    END,
    EXCHANGED,
    IS_TCP,
    NO_DATA,
    OPENED,
    WEB_PORTS,
    extent,
    is_inside,
    often,
    running_count,
    running_total,
)
from tellwhy.read.network.addresses import address_text, among
from tellwhy.read.network.ports import is_service_port

TRIES = Behaviour(
    "guessing.tries",
    "It tried {count:,} times to log in at {whom} {when}: {how}.",
    "brute_force",
    "guessed passwords at {whom}",
)
SPRAYED = Behaviour(
    "guessing.hosts_sprayed",
    "It made the same short session on port {port} with {whom} {when}, as a program that tries a"
    " few passwords everywhere does.",
    "brute_force",
    "tried passwords on {whom}",
)
CLIENT = Aside(TRIES, "guessing.could_be_a_client", "A busy client of that service looks alike.")
SUCCESS = Behaviour(
    "guessing.then_success",
    "After {count:,} tries, {outcome} at {whom} {when}.",
    "brute_force",
    "probably got in at {whom}",
)

REMOTE_PORTS = [21, 22, 23, 2222, 2323, 3389, 5900, 5901, 5902, 5985, 5986]
_REMOTE_SERVICES = ["ssh", "ftp", "rdp", "rfb"]
_ACCOUNT_PORTS = [25, 88, 110, 139, 143, 389, 445, 465, 587, 636, 993, 995, 1433, 1521, 3306]
_ACCOUNT_PORTS += [5432, 6379, 27017]
_CHANNEL = ("src", "dst", "dport")
_FEWEST = 12
_FEWEST_SPRAYED = 10
_LARGEST_TRY = 25_000
_LONGEST_TRY = 125

_BYTES = pl.col("src_bytes") + pl.col("dst_bytes")
IS_REMOTE_LOGIN = pl.col("dport").is_in(REMOTE_PORTS) | pl.col("service").is_in(
    _REMOTE_SERVICES
).fill_null(False)


def find_refused_logins(scene: Scene) -> Iterator[Finding]:
    """Guessing that the servers' own replies show, on one host or spread over many."""
    keys = ("src", "dport")
    logins = scene.traffic.logins.filter(~scene.allowed("src")).sort("ts", maintain_order=True)
    logins = logins.filter(pl.col("refused").sum().over(keys) >= _FEWEST)
    if logins.is_empty():
        return
    refused, accepted = pl.col("refused"), pl.col("accepted")
    logins = logins.with_columns(
        recent=running_total(refused, 600, *keys),
        before=refused.cum_sum().over(_CHANNEL),
        first_accepted=accepted & (accepted.cum_sum().over(_CHANNEL) == 1),
    )
    # Some schemes refuse a client once or twice before each success, to send it a challenge.
    challenged = accepted.sum().over(keys) * 3 >= refused.sum().over(keys)
    # A program left with an old password fails for ever, but slowly.
    persistent = (pl.col("recent").max().over(keys) >= _FEWEST) | scene.is_outsider("src")
    for (host, port), run in logins.filter(~challenged, persistent).group_by(
        keys, maintain_order=True
    ):
        failures = run.filter(refused > 0)
        peers, count = (
            failures["dst"].unique(maintain_order=True).to_list(),
            int(run["refused"].sum()),
        )
        span = {"host": host, "start": failures["ts"][0], "end": failures["ts"][-1], "peers": peers}
        whom = f"{spelling.addresses(peers)} port {port}"
        asides = {CLIENT: float(port in WEB_PORTS)}
        yield TRIES.found(span, count, whom, asides, count=count, how="each time it was refused")
        for entry in run.filter("first_accepted", pl.col("before") >= _FEWEST).head(1).to_dicts():
            moment = {"host": host, "start": entry["ts"], "end": entry["ts"]}
            whom, count = f"{address_text(entry['dst'])} port {port}", entry["before"]
            yield SUCCESS.found(moment, count, whom, count=count, outcome="a login was accepted")


def find_guessing(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """Guessing that shows only in the sessions' number, size and pace."""
    sessions = flows.filter(IS_TCP & OPENED & EXCHANGED)
    tries = sessions.filter(_BYTES <= _LARGEST_TRY, pl.col("duration") <= _LONGEST_TRY)
    yield from _spraying(tries, sessions)
    repeated = often(tries, _CHANNEL, _FEWEST)
    if repeated.is_empty():
        return
    runs = _runs(repeated, flows, scene)
    popular = [scene.is_popular(*scene.names_of(dst)) for dst in runs["dst"]]
    runs = runs.filter(~pl.Series(popular, dtype=pl.Boolean))
    by_service = runs.group_by("dport", host="src", maintain_order=True).agg(
        pl.col("start").min(),
        pl.col("end").max(),
        pl.col("count").sum(),
        pl.col("bytes").first(),
        pl.col("remote").any(),
        peers="dst",
    )
    for run in by_service.to_dicts():
        whom, size = (
            f"{spelling.addresses(run['peers'])} port {run['dport']}",
            phrases.size(run["bytes"]),
        )
        how = f"the sessions were short and alike, about {size} each, as failed logins are"
        asides = {CLIENT: float(not run["remote"])}
        yield TRIES.found(run, run["count"], whom, asides, count=run["count"], how=how)
    yield from _successes(runs.filter("remote"), sessions)


def _alike(column: str, share: float | pl.Expr, slack: float, keys: tuple[str, ...]) -> pl.Expr:
    # The lower median is a size that some session really had.
    usual = pl.col(column).quantile(0.5, "lower").over(keys)
    return (pl.col(column) - usual).abs() <= share * usual + slack


def _runs(tries: pl.DataFrame, flows: pl.DataFrame, scene: Scene) -> pl.DataFrame:
    """A row for each source, host and port whose sessions are too many and too alike."""
    tries = tries.with_columns(
        remote=IS_REMOTE_LOGIN.any().over(_CHANNEL), tries=pl.len().over(_CHANNEL)
    )
    remote, port = pl.col("remote"), pl.col("dport")
    # Elsewhere a busy client's sessions are alike too, so only a much closer likeness counts.
    share = pl.when(remote).then(0.25).otherwise(0.05)
    alike = tries.filter(_alike(f"{end}_bytes", share, 64, _CHANNEL) for end in ("src", "dst"))
    alike = often(alike, _CHANNEL, _FEWEST).with_columns(
        gap=pl.col("ts").diff().over(_CHANNEL),
        in_five_minutes=running_count(300, *_CHANNEL),
        in_an_hour=running_count(HOUR, *_CHANNEL),
    )
    gap = pl.col("gap")
    runs = alike.group_by(_CHANNEL).agg(
        *extent(),
        pl.col("remote", "tries").first(),
        pl.col("in_five_minutes", "in_an_hour").max(),
        pl.col("gap", "duration", "src_bytes", "src_pkts").median(),
        count=pl.len(),
        bytes=_BYTES.median(),
        wobble=(gap - gap.median()).abs().median(),
        request_sizes=pl.col("src_bytes").n_unique(),
    )
    count, burst = pl.col("count"), pl.col("in_five_minutes")
    outsider = scene.is_outsider("src") | (~is_inside("src") & is_inside("dst"))
    # A monitor reads the banner and leaves, and a scheduled job keeps to the clock.
    clockwork = (pl.col("wobble") <= 0.02 * gap) & ~outsider
    routine = (gap >= 10) & ((pl.col("src_bytes") < 40) | clockwork)
    at_remote_login = ~routine & (
        (burst >= _FEWEST) | (pl.col("in_an_hour") >= 30) | (outsider & (count >= 20))
    )
    uniform = (count >= 0.8 * pl.col("tries")) & (pl.col("src_bytes") <= 5_000)
    # A guesser starts its next try as soon as it can, where a poller or a beacon sleeps.
    relentless = (pl.col("duration") >= 0.4 * gap) | (gap <= 1)
    words_vary = pl.col("request_sizes") >= 3
    elsewhere = (
        pl.when(port.is_in(_ACCOUNT_PORTS))
        .then(
            (burst >= 30) & (pl.col("src_bytes") <= 2_000) & ~(routine | (clockwork & (gap >= 5)))
        )
        .when(port.is_in(WEB_PORTS))
        .then((burst >= 100) & relentless & words_vary)
        .otherwise(
            (burst >= 30) & relentless & (~is_service_port(port) | words_vary) & (port != 53)
        )
    )
    runs = runs.filter(pl.when(remote).then(at_remote_login).otherwise(uniform & elsewhere))
    return _without_file_transfers(runs, flows).sort("count", "dst", descending=True)


def _without_file_transfers(runs: pl.DataFrame, flows: pl.DataFrame) -> pl.DataFrame:
    """FTP's commands are alike in sessions that work too, but then files go on other ports."""
    data = flows.filter(IS_TCP, ~NO_DATA, ~is_service_port(pl.col("dport")))
    files = data.filter(among(pl.col("src"), runs["src"])).group_by("src", "dst").len("files")
    runs = runs.join(files, on=["src", "dst"], how="left")
    return runs.filter(
        (pl.col("dport") != 21) | (pl.col("files").fill_null(0) < pl.col("count") / 2)
    )


def _successes(runs: pl.DataFrame, sessions: pl.DataFrame) -> Iterator[Finding]:
    """The first session that does much more than the tries before it, none of which did."""
    usual = runs.select(*_CHANNEL, "count", usual_bytes="bytes", usual_duration="duration")
    followed = sessions.join(usual, on=_CHANNEL, maintain_order="left")
    larger = 3 * pl.col("usual_bytes") + 5_000 <= _BYTES
    lasting = pl.col("duration") >= (10 * pl.col("usual_duration")).clip(_LONGEST_TRY + 10)
    did_more = larger | (lasting & (1.5 * pl.col("usual_bytes") <= _BYTES))
    followed = followed.with_columns(
        did_more=did_more, before=pl.int_range(pl.len()).over(_CHANNEL)
    )
    rare = pl.col("did_more").sum().over(_CHANNEL) <= (pl.col("count") / 10).clip(2)
    firsts = followed.filter(rare, "did_more").unique(_CHANNEL, keep="first", maintain_order=True)
    entries = firsts.filter(pl.col("before") >= _FEWEST)
    for entry in entries.with_columns(host="src", start="ts", end=END, bytes=_BYTES).to_dicts():
        moved = f"{phrases.size(entry['bytes'])} in {phrases.length(entry['duration'])}"
        outcome = f"one session moved {moved}, so a password probably worked"
        whom = f"{address_text(entry['dst'])} port {entry['dport']}"
        yield SUCCESS.found(entry, entry["before"], whom, count=entry["before"], outcome=outcome)


def _spraying(tries: pl.DataFrame, sessions: pl.DataFrame) -> Iterator[Finding]:
    keys = ("src", "dport")
    at_login = IS_REMOTE_LOGIN | pl.col("dport").is_in([445, 1433, 3306, 5432])
    tries = often(tries.filter(at_login, pl.col("src_bytes") >= 40), keys, _FEWEST_SPRAYED)
    if tries.is_empty():
        return
    alike = tries.filter(_alike("src_bytes", 0.15, 64, keys), _alike("dst_bytes", 0.5, 200, keys))
    sweeps = alike.group_by(keys).agg(
        *extent(), pl.len(), peers=pl.col("dst").unique(maintain_order=True)
    )
    sweeps = sweeps.filter(pl.col("peers").list.len() >= _FEWEST_SPRAYED)
    # An administrator's tool goes on to do something on most of the hosts.
    totals = sessions.filter(among(pl.col("src"), sweeps["src"])).group_by(keys).len("total")
    sweeps = sweeps.join(totals, on=keys).filter(pl.col("len") >= 0.8 * pl.col("total"))
    for sweep in sweeps.with_columns(host="src").to_dicts():
        whom = spelling.addresses(sweep["peers"])
        yield SPRAYED.found(sweep, len(sweep["peers"]), whom, port=sweep["dport"])
