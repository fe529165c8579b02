"""Fuzz some targets, or all of them. Options that start with a dash go to libFuzzer.

    python -m fuzz [TARGET...] [-max_total_time=600] [-seed=1]
    python -m fuzz crash-FILE

An input is its target, a slash, a file name, a zero byte and the content. So the file that
libFuzzer writes for a failure can be given back to repeat it.
"""

import os
import sys
import tempfile
from pathlib import Path

import atheris

_PARSERS = ["tellwhy.read", "tellwhy.site.feeds", "tellwhy.serve.milter"]
_DEFAULTS = ["-timeout=120", "-rss_limit_mb=2000"]


def main(arguments: list[str], folder: Path) -> None:
    os.environ["TELLWHY_HOME"] = str(folder / "no-site")
    from fuzz.targets import TARGETS

    def try_input(data: bytes) -> None:
        path, _, content = data.partition(b"\0")
        target, _, name = path.decode(errors="replace").partition("/")
        if target in TARGETS:
            TARGETS[target].check(name, content)

    options = [argument for argument in arguments if argument.startswith("-")]
    names = [argument for argument in arguments if argument not in options]
    if names and Path(names[0]).is_file():
        try_input(Path(names[0]).read_bytes())
        return
    if not set(names) <= set(TARGETS):
        raise SystemExit(f"The targets are {', '.join(TARGETS)}.")
    for target in names or TARGETS:
        for number, (name, content) in enumerate(TARGETS[target].seeds().items()):
            (folder / f"{target}-{number}").write_bytes(f"{target}/{name}\0".encode() + content)
    atheris.Setup([sys.argv[0], *_DEFAULTS, *options, str(folder)], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    # Readers are imported when first needed, so the whole run is inside the instrumenting.
    with tempfile.TemporaryDirectory() as corpus, atheris.instrument_imports(include=_PARSERS):
        main(sys.argv[1:], Path(corpus))
