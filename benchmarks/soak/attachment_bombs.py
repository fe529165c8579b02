"""Time and memory on files that are built to exhaust a scanner.

    python -m benchmarks.soak.attachment_bombs [NAME...]

Each is scanned by a fresh process. Time includes the worker; memory is the larger of the two.
"""

import gzip
import json
import lzma
import tempfile
import zipfile
import zlib
from pathlib import Path

import click
from PIL import Image

from benchmarks.timing import TELLWHY, run
from tests.attachments import builders as b
from tests.attachments.containers import iso_of, sevenzip_of, tar_of, zip_of, zip_of_zeros

MB = 1 << 20


def _fan_of_zips() -> bytes:
    data = zip_of_zeros(30)
    for _ in range(5):
        data = zip_of({f"{number}.zip": data for number in range(16)})
    return data


def _pdf_that_inflates() -> bytes:
    packer = zlib.compressobj(1)
    once = b"".join(packer.compress(b"q Q " * (MB // 4)) for _ in range(1000)) + packer.flush()
    stream = b.pdf_stream(zlib.compress(once), "/Filter[/FlateDecode/FlateDecode]")
    return b.pdf(page="/Contents 6 0 R", objects=[stream])


def _many_slow_pdfs() -> bytes:
    forms = [
        b.pdf_stream(
            b"/X Do " * 30, f"/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X {n + 1} 0 R>>>>"
        )
        for n in range(6, 16)
    ]
    slow = b.pdf(drawing="/X Do", page="/Resources<</XObject<</X 6 0 R>>>>", objects=forms)
    return zip_of({f"{number}.pdf": slow for number in range(100)})


def _many_large_pictures() -> bytes:
    picture = b.saved(Image.new("1", (7000, 7000)))
    return zip_of({f"{number}.png": picture + b"%d" % number for number in range(2000)})


BOMBS = {
    "zeros.zip": lambda: zip_of_zeros(1000),
    "zeros-bzip2.zip": lambda: zip_of_zeros(100, zipfile.ZIP_BZIP2),
    "zeros.gz": lambda: gzip.compress(bytes(MB)) * 4000,
    "zeros.xz": lambda: lzma.compress(bytes(MB), preset=0) * 4000,
    "zeros.7z": lambda: sevenzip_of({"zeros": bytes(60 * MB)}),
    "zeros.tar.gz": lambda: gzip.compress(tar_of({"a": bytes(MB)})[: MB + 512] * 10, 6) * 400,
    "fan.zip": _fan_of_zips,
    "members.zip": lambda: zip_of({f"{n}": "" for n in range(150_000)}, zipfile.ZIP_STORED),
    "loop.iso": lambda: iso_of({}, root_contains_itself=True),
    "pages.pdf": lambda: b.pdf("Hello", pages=100_000),
    "inflates.pdf": _pdf_that_inflates,
    "slow-pdfs.zip": _many_slow_pdfs,
    "pixels.png": lambda: b.png_claiming(60_000, 60_000),
    "pictures.zip": _many_large_pictures,
    "tags.docx": lambda: b.docx(body="<w:t>a</w:t>" * 2_600_000),
    "nested.html": lambda: b.page("<div>" * 3_000_000),
    "scripts.html": lambda: b.page("<script " * 2_000_000),
    "numbers.html": lambda: b.page("<script>a.download=[" + "1," * 10_000_000),
    "words.js": lambda: (b"a" * 17 + b" mshta powershell ") * 800_000,
    "groups.rtf": lambda: rb"{\rtf1" + rb"{\*\objdata{" * 2_000_000,
    "lines.ics": lambda: b.invitation(*["SUMMARY:<a href=x>"] * 1_000_000),
}


@click.command(help=__doc__)
@click.argument("names", type=click.Choice(list(BOMBS)), nargs=-1)
def main(names: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in names or BOMBS:
            path, output = Path(folder, name), Path(folder, "result.jsonl")
            path.write_bytes(BOMBS[name]())
            cost = run([*TELLWHY, "scan", "--format", "jsonl", path], stdout=output)
            result = json.loads(output.read_bytes())
            outcome = f"{result['verdict']}: {result.get('error')}"
            print(f"{name:16} {cost.cpu_seconds:5.1f} s {cost.peak_megabytes:5.0f} MB  {outcome}")
            path.unlink()


if __name__ == "__main__":
    main()
