"""What the tests of captures share."""

from tellwhy.read.network import excerpts, frames
from tests.network.builders import (
    CLIENT,
    SERVER,
    SYN,
    session,
    tcp,
    timed,
)

COLUMNS = ("src", "sport", "dst", "dport", "src_bytes", "dst_bytes", "src_pkts", "state")
TWO_SESSIONS = session(CLIENT, 50000, SERVER, 80) + session("fd00::5", 50001, "fd00::9", 22)
TWO_FLOWS = [
    (CLIENT, 50000, SERVER, 80, 5, 7, 3, "SF"),
    ("fd00::5", 50001, "fd00::9", 22, 5, 7, 3, "SF"),
]
SCAN = timed([tcp(CLIENT, 50000, SERVER, port, SYN) for port in range(1, 200)])


def in_small_batches(patch, size):
    patch.setattr(frames, "BATCH_BYTES", size)
    patch.setattr(excerpts, "MOST_BYTES", size)
