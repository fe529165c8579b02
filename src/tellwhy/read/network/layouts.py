"""What each tool calls the columns of its flow table, and finding that header in a file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_SEPARATORS = ",\t;|"
_MOST_TITLE_LINES = 20
_FEWEST_FAMILIAR = 5
ZEEK_HEADER = re.compile(r"#separator |#fields\t")
# Every file that no other reader claims comes here, so most lines are turned away by this alone.
_FAMILIAR_WORDS = ("dst", "dest", "resp_h", "resp h", "daddr", "ipkt", "fwd")


@dataclass(frozen=True)
class Layout:
    """One tool's table."""

    name: str
    required: str
    spellings: dict[str, str]
    """For each of our columns, the tool's names for it, as `plain` writes them."""

    def positions(self, header: Iterable[str]) -> dict[str, int]:
        """Where each of our columns is."""
        found = {plain(name): at for at, name in reversed(list(enumerate(header)))}
        return {
            ours: found[name]
            for ours, theirs in self.spellings.items()
            for name in reversed(theirs.split())
            if name in found
        }

    def lacks(self, header: Iterable[str]) -> list[str]:
        """The required columns that the header does not have."""
        present = self.positions(header)
        return [column for column in self.required.split() if column not in present]


def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _own_names(names: str) -> dict[str, str]:
    return {name: plain(name) for name in names.split()}


_HOSTS = {
    "ts": "ts timestamp time",
    "src": "src srcip sourceip",
    "dst": "dst dstip destip destinationip",
}
_ENDS = _HOSTS | {
    "sport": "sport srcport sourceport",
    "dport": "dport dstport destport destinationport",
    "proto": "proto protocol",
}
ZEEK = Layout(
    "Zeek",
    "ts src dst",
    {"src": "idorigh", "dst": "idresph", "sport": "idorigp", "dport": "idrespp"}
    | _own_names(
        "ts proto service duration orig_bytes resp_bytes conn_state orig_pkts resp_pkts"
        " orig_ip_bytes resp_ip_bytes query qtype qtype_name rcode rcode_name answers server_name"
        " host status_code auth_success auth_attempts error_msg"
    ),
)
ARGUS = Layout(
    "Argus",
    "ts src dst dport proto all_bytes src_bytes",
    {"ts": "starttime stime", "src": "srcaddr saddr", "dst": "dstaddr daddr", "duration": "dur"}
    | {"all_pkts": "totpkts pkts", "all_bytes": "totbytes bytes"}
    | {"src_pkts": "srcpkts spkts", "src_bytes": "srcbytes sbytes"}
    | _own_names("sport dport proto state"),
)
NFDUMP = Layout(
    "nfdump",
    "ts src dst sport dport proto src_pkts src_bytes",
    {"ts": "ts firstseen", "src": "sa srcaddr", "dst": "da dstaddr", "duration": "td duration"}
    | {"sport": "sp srcport", "dport": "dp dstport", "proto": "pr proto", "flags": "flg flags"}
    | {"src_pkts": "ipkt packets inpackets", "src_bytes": "ibyt bytes inbytes"}
    | {"dst_pkts": "opkt outpackets", "dst_bytes": "obyt outbytes"},
)
CICFLOWMETER = Layout(
    "CICFlowMeter",
    "ts src dst dport proto duration src_pkts dst_pkts src_bytes dst_bytes",
    _ENDS
    | {
        "duration": "flowduration",
        "src_pkts": "totfwdpkts totalfwdpackets totalfwdpacket",
        "dst_pkts": "totbwdpkts totalbackwardpackets totalbwdpackets",
        "src_bytes": "totlenfwdpkts totallengthoffwdpackets totallengthoffwdpacket",
        "dst_bytes": "totlenbwdpkts totallengthofbwdpackets totallengthofbwdpacket",
    },
)
FLOW_TABLE = Layout(
    "flow table",
    "ts src dst dport proto src_bytes dst_bytes",
    _ENDS | _own_names("duration src_bytes dst_bytes src_pkts dst_pkts state service"),
)
QUERY_TABLE = Layout("DNS table", "ts src dst query", _HOSTS | _own_names("query qtype rcode"))
LAYOUTS = (ZEEK, ARGUS, NFDUMP, CICFLOWMETER, FLOW_TABLE, QUERY_TABLE)


def nearest_layout(header: list[str]) -> Layout | None:
    """The layout that a header has, or else the one that it plainly falls short of."""
    if whole := [layout for layout in LAYOUTS if not layout.lacks(header)]:
        return whole[0]
    of_flows = (FLOW_TABLE, ZEEK, ARGUS, NFDUMP, CICFLOWMETER)
    nearest = max(of_flows, key=lambda layout: len(layout.positions(header)))
    return nearest if len(nearest.positions(header)) >= _FEWEST_FAMILIAR else None


@dataclass(frozen=True)
class Header:
    """The line of a delimited file that names its columns."""

    line: int
    separator: str
    names: list[str]
    layout: Layout


def find_header(opening: str) -> Header | None:
    """The header of a flow table, below any title."""
    for number, line in enumerate(opening.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES]):
        if not any(map(line.lower().__contains__, _FAMILIAR_WORDS)):
            continue
        separator = max(_SEPARATORS, key=line.count)
        names = line.split(separator)
        if len(names) >= 4 and (layout := nearest_layout(names)):
            return Header(number, separator, names, layout)
    return None
