"""Unusual uploads: much data leaves for a place that is not known to take it."""

from collections.abc import Iterator

import polars as pl

from tellwhy.detect.network import phrases
from tellwhy.detect.network.hosts import Behaviour, Finding
from tellwhy.detect.network.scene import Scene, file_sharers
from tellwhy.detect.network.traits import (
    CHANNEL,
    IS_TCP,
    IS_UDP,
    REPLY,
    UNANSWERED,
    extent,
    is_inside,
    is_unicast,
    often,
)
from tellwhy.read.network.addresses import among, block_of
from tellwhy.read.network.ports import is_service_port

_TEXT = "It sent {sent} to {whom} {when}, and got about {received} back. "
ON_ODD_PORT = Behaviour(
    "upload.megabytes_on_odd_port",
    _TEXT + "No common service uses that port.",
    "exfiltration",
    "uploaded {sent} to {whom}",
)
TO_RARE_HOST = Behaviour(
    "upload.megabytes_to_rare_host",
    _TEXT + "Few or no other hosts here use that address, and it has no well-known name.",
    "exfiltration",
    "uploaded {sent} to {whom}",
)

_MEGABYTE = 1e6
_LOPSIDED = 10
_CROWD = 3
# Speed tests, live video and hosted backup.
_UPLOAD_PORTS = [1935, 4282, 5201, 6180, 7777, 8801]
_MEDIA_AND_TUNNEL_PORTS = [443, 500, 1194, 3478, 4500]


def find_uploads(flows: pl.DataFrame, scene: Scene) -> Iterator[Finding]:
    """The large, one-sided transfers from a client to an outside server."""
    site = [block_of(pl.col(end), ipv4_prefix=16, ipv6_prefix=48) for end in ("src", "dst")]
    port = pl.col("dport")
    # Most UDP in bulk is a call or a tunnel, which sends as it must.
    transfer = IS_TCP | (IS_UDP & is_service_port(port) & ~port.is_in(_MEDIA_AND_TUNNEL_PORTS))
    senders = often(flows, ["src"], _MEGABYTE, pl.col("src_bytes"))
    outbound = senders.lazy().filter(
        transfer & ~REPLY & ~port.is_in(_UPLOAD_PORTS) & (IS_TCP | ~UNANSWERED),
        ~is_inside("dst") & is_unicast("dst") & (site[0] != site[1]),
        ~scene.allowed("dst") & ~scene.is_outsider("src"),
    )
    sent, received = (pl.col(f"{end}_bytes").cast(pl.Float64) for end in ("src", "dst"))
    channels = outbound.group_by(CHANNEL).agg(*extent(), sent=sent.sum(), received=received.sum())
    uploads = channels.filter(
        pl.col("sent") >= (_LOPSIDED * pl.col("received")).clip(_MEGABYTE)
    ).collect()
    if uploads.is_empty():
        return
    seeding = among(pl.col("src"), file_sharers(flows)) & ~is_service_port(port)
    uploads = scene.clients(uploads.filter(~seeding)).filter(pl.col("clients") < _CROWD)
    for upload in uploads.with_columns(host="src", common=is_service_port(port)).to_dicts():
        if not scene.is_popular(*scene.names_of(upload["dst"])):
            yield (TO_RARE_HOST if upload["common"] else ON_ODD_PORT).found(
                upload | {"peers": [upload["dst"]]},
                upload["sent"] / _MEGABYTE,
                f"{scene.label(upload['dst'])} port {upload['dport']}",
                sent=phrases.size(upload["sent"]),
                received=phrases.size(upload["received"]),
            )
