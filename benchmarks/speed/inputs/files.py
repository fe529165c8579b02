"""Programs, and each kind of attachment in a short message."""

import random
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.speed.inputs import Input, Sources
from benchmarks.speed.inputs.messages import link, message, paragraphs, prose, write_messages
from tests.attachments import builders as b
from tests.attachments.containers import zip_of
from tests.programs.builders import CODE, program

_LARGEST_ATTACHMENT = 2_000_000


def _found(
    sources: Sources, suffixes: Iterable[str], largest: float
) -> Iterator[tuple[str, bytes]]:
    """The suffix and content of each distinct file of these kinds, in random order."""
    paths = sorted(p for top in sources.files for p in top.rglob("*") if p.suffix in suffixes)
    random.Random(0).shuffle(paths)
    seen = set()
    for path in paths:
        if path.is_file() and 0 < path.stat().st_size <= largest:
            content = path.read_bytes()
            if (checksum := zlib.crc32(content)) not in seen:
                seen.add(checksum)
                yield path.suffix, content


def _length(file: tuple[str, bytes]) -> int:
    return len(file[1])


def _write_files(folder: Path, files: list[tuple[str, bytes]]) -> Path:
    for number, (suffix, content) in enumerate(files):
        (folder / f"{number:07}{suffix}").write_bytes(content)
    return folder


def _write_attached(folder: Path, files: list[tuple[str, bytes]]) -> Path:
    def carrying(suffix: str, content: bytes) -> bytes:
        mail = message(random.Random(content))
        mail.add_attachment(content, "application", "octet-stream", filename=f"notes{suffix}")
        return mail.as_bytes()

    return write_messages(folder, (carrying(*file) for file in files))


def _attachment(build: Callable[[random.Random], bytes], *suffixes: str) -> Input:
    """Generated ones take the first suffix."""
    return Input(
        lambda rng: ((suffixes[0], build(each)) for each in repeat(rng)),
        _write_attached,
        lambda sources: _found(sources, suffixes, _LARGEST_ATTACHMENT),
        "real files, each in a short message",
        _length,
    )


def _lines(rng: random.Random, number: int) -> str:
    return "\n".join(prose(rng, 12) for _ in range(number))


def _word(rng: random.Random) -> bytes:
    runs = "".join(f"<w:r><w:t>{prose(rng, 12)}</w:t></w:r>" for _ in range(60))
    return b.docx(body=runs, external=[("hyperlink", link(rng))])


def _excel(rng: random.Random) -> bytes:
    return b.xlsx("".join(f"<c><v>{rng.random()}</v></c>" for _ in range(1000)))


def _image(rng: random.Random) -> bytes:
    screenshot = Image.new("RGB", (640, 400), "white")
    ImageDraw.Draw(screenshot).text((20, 20), _lines(rng, 2), "black")
    return b.saved(screenshot, compress_level=1)


def _svg(rng: random.Random) -> bytes:
    return b.svg("".join(f'<path d="M{rng.random()} {rng.random()}z"/>' for _ in range(100)))


def _script(rng: random.Random) -> bytes:
    return "".join(f'print("{prose(rng, 8)}");\n' for _ in range(100)).encode()


def _archive(rng: random.Random) -> bytes:
    return zip_of({f"{number}.txt": _lines(rng, 20) for number in range(5)})


def _generated_programs(rng: random.Random) -> Iterator[tuple[str, bytes]]:
    while True:
        imports = {f"lib{n}.dll": prose(rng, 20).split() for n in range(5)}
        code = rng.randbytes(rng.randint(10_000, 100_000)).hex().encode()
        yield ".exe", program(sections=[(".text", CODE, code)], imports=imports)


ATTACHMENTS = {
    "pdf": _attachment(lambda rng: b.pdf(_lines(rng, 40), links=[link(rng)]), ".pdf"),
    "word": _attachment(_word, ".docx"),
    "excel": _attachment(_excel, ".xlsx"),
    "old-office": _attachment(lambda rng: b.doc(_lines(rng, 40)), ".doc", ".xls", ".ppt"),
    "rtf": _attachment(lambda rng: b"{\\rtf1 %b}" % _lines(rng, 40).encode(), ".rtf"),
    "html": _attachment(lambda rng: b.page(paragraphs(rng, 20)), ".html", ".htm"),
    "svg": _attachment(_svg, ".svg"),
    "image": _attachment(_image, ".png", ".jpg", ".gif"),
    "script": _attachment(_script, ".js", ".ps1", ".vbs", ".bat", ".sh"),
    "shortcut": _attachment(lambda rng: b.lnk(rf"C:\Users\{prose(rng, 4)}.txt"), ".lnk"),
    "calendar": _attachment(lambda rng: b.invitation(f"LOCATION:{link(rng)}"), ".ics"),
    "archive": _attachment(_archive, ".zip"),
}
PROGRAMS = Input(
    _generated_programs,
    _write_files,
    lambda sources: _found(sources, (".exe", ".dll", ".pyd", ".node"), float("inf")),
    "real programs",
    _length,
)
