"""What code that downloads, starts, hides or attacks looks like, in lower case."""

import re
from itertools import product

_FIRST_WORD = re.compile(r"(?:\\b)?((?:[\w /-]|\\\.)*+)")


class Traces:
    """Patterns that are each tried only where their first word is, as scripts may be long."""

    def __init__(self, *patterns: str) -> None:
        self.patterns = patterns
        self._words = [_FIRST_WORD.findall(pattern)[0].replace("\\", "") for pattern in patterns]

    def first_in(self, code: str) -> int | None:
        """Where the earliest match starts."""
        starts = (_start(*pair, code) for pair in zip(self._words, self.patterns, strict=True))
        return min((start for start in starts if start >= 0), default=None)


def _start(word: str, pattern: str, code: str) -> int:
    if not word:
        return found.start() if (found := re.search(pattern, code)) else -1
    at = code.find(word)
    while at >= 0 and not re.compile(pattern).match(code, at):
        at = code.find(word, at + 1)
    return at


def _each(starts: str, *endings: str) -> list[str]:
    return [start + ending for start, ending in product(starts.split(), endings)]


# System tools that fetch code and run it in one step.
_RUNS_REMOTE = (
    *_each(
        r"\bmshta \bregsvr32 \bmsiexec \brundll32 \bwmic",
        r"\b[^\n]{0,80}?(?:https?://|javascript:|@ssl)",
    ),
    *_each("curl wget", r" [^\n|]{0,80}?//\d++\.\d++\.\d++\.\d++[^\n|]{0,200}+\| ?(?:ba)?sh\b"),
)
DOWNLOADS = Traces(
    r"\.download(?:string|file|data)",
    *_each(r"\biwr \birm \bcurl \bwget", r"(?:\.exe)? "),
    "invoke-(?:webrequest|restmethod)",
    "start-bitstransfer",
    "urldownloadtofile",
    r"xmlhttp\b(?<=[.r]xmlhttp)",
    "winhttprequest",
    *_each("bitsadmin certutil", r"\b[^\n]{0,40}?[/-](?:transfer|urlcache)"),
    *_RUNS_REMOTE,
)
RUNS = Traces(
    r"\biex\b",
    "invoke-expression",
    "start-process",
    r"wscript\.shell",
    r"shell(?:\.application|execute)",
    "win32_process",
    r"\bstart [^\n]{0,100}?\.(?:exe|scr|bat|vbs|js)\b",
    r"(?:^|[&\n]) {0,9}\"?%(?:temp|tmp|appdata|public)%\\[\w.-]{1,60}\.exe",
    *_RUNS_REMOTE,
)
MACRO_RUNS = Traces(
    r"\bshell\b",
    "createprocess",
    "virtualalloc",
    *(rf"{name}\((?<![.\w]{name}\()" for name in ("exec", "call", "register")),
    *RUNS.patterns,
)
HANDS_OVER = Traces(
    *_each(
        r"\.run \.exec \.shellexecute",
        r"[ (]{1,3}[\"'][^\n]{0,80}?(?:powershell|mshta|certutil|bitsadmin|regsvr32|rundll32)",
    )
)
HIDES = Traces(
    *_each(
        "powershell pwsh",
        r"[^\n]{0,200}? [-/]w[indowstyle]{0,10} ++(?:h|1\b)",
        r"[^\n]{0,200}? [-/]e[ncodedmma]{0,13} ++[\"']?[a-z0-9+/]{16}",
    ),
    r"conhost[^\n]{0,20}--headless",
    *_each(r"\biex \binvoke-expression", r"\b[^\n]{0,200}?frombase64string"),
)
ATTACKS = Traces(
    r"vssadmin(?:\.exe)? ++delete ++shadows",
    "shadowcopy ++delete",
    "amsi(?:initfailed|scanbuffer)",
    "set-mppreference ++-disable",
    "add-mppreference ++-exclusion",
    "invoke-mimikatz",
    "sekurlsa::",
    "sh -i >& ?/dev/tcp/",
    *_each(r"\bnc \bncat", r" [^\n]{0,40}?-e /bin/"),
)
PERSISTS = Traces(r"currentversion\\++run", r"schtasks(?:\.exe)? ++/create", r"programs\\++startup")
