"""The verdict on each sample log, and the speed of scanning large ones.

python -m benchmarks.accuracy.endpoint_logs DATA_DIR
"""

import gzip
import sys
import tempfile
from pathlib import Path

import tellwhy
from benchmarks.timing import TELLWHY, run

_EVTX_HEADER = 4096
# A sample of each layout, and how many copies of it make a large log.
_LARGE = {
    "auth/elastic-auth.log.gz": 100,
    "auditd/sh_arp_cache.log": 20_000,
    "windows-json/cmd_sam_copy_esentutl.jsonl.gz": 100,
    "windows-evtx/smb-password-guessing-security.evtx.gz": 30,
}


def main(data: Path) -> None:
    samples = data / "network/endpoint"
    for pattern in ("auth/**/*.gz", "auditd/*", "windows-*/*"):
        for path in sorted(samples.glob(pattern)):
            result = tellwhy.scan(path)
            rules = dict.fromkeys(r.id for host in result.children for r in host.reasons)
            print(f"{result.name}: {result.verdict}, {len(result.children)} hosts", *rules)
    for sample, copies in _LARGE.items():
        _time(samples / sample, copies)


def _time(sample: Path, copies: int) -> None:
    content = sample.read_bytes()
    content = gzip.decompress(content) if sample.suffix == ".gz" else content
    header = _EVTX_HEADER if ".evtx" in sample.suffixes else 0
    records = copies * tellwhy.scan(sample).details["read"]["records"]
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "large"
        large.write_bytes(content[:header] + content[header:] * copies)
        small, cost = run([*TELLWHY, "scan", sample]), run([*TELLWHY, "scan", large])
    print(
        f"{sample.name}: {small.cpu_seconds:.2f} s alone; {copies:,} copies"
        f" ({len(content) * copies / 1e6:.0f} MB) at {records / cost.cpu_seconds:,.0f} records a"
        f" CPU second, in {cost.peak_megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
