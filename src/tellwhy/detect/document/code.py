"""What macros, scripts and commands would do with the user's rights. Nothing is run to find out."""

import re
from collections.abc import Callable

from tellwhy.core.signal import Sighting, Signals, seen
from tellwhy.detect.document import traces
from tellwhy.detect.document.examined import Examined, gather
from tellwhy.read.documents.extensions import runnable_ending

SIGNALS = Signals(gather)

_FEW_LINES = 3_000
_QUOTED = 120
_INTERPRETER = (
    r"\b(?:powershell|pwsh|cmd|%comspec%|mshta|[wc]script|rundll32|regsvr32|certutil|bitsadmin"
    r"|msiexec|forfiles|conhost|wmic|curl|schtasks|msbuild|ssh|(?:ba)?sh)\b(?![\\/-]\w)"
)


def _in_code(wanted: traces.Traces) -> Callable[[Examined], Sighting | None]:
    def look(examined: Examined) -> Sighting | None:
        at = wanted.first_in(examined.folded_code) if examined.system_code else None
        return None if at is None else seen(_quoted(examined.system_code, at))

    return look


def _quoted(code: str, at: int) -> str:
    """The line of code at a place, or as much of it as lies near that."""
    start = max(code.rfind("\n", 0, at) + 1, at - _QUOTED // 3)
    return code[start : start + _QUOTED].partition("\n")[0].strip()


for _id, _text, _traces in (
    ("code.downloads", "Its code downloads something.", traces.DOWNLOADS),
    ("code.runs", "Its code starts other programs or code.", traces.RUNS),
    (
        "code.hands_over",
        "It passes a command to a system tool that attackers favour.",
        traces.HANDS_OVER,
    ),
    ("code.hides", "It runs a command in a hidden window, or in scrambled form.", traces.HIDES),
    (
        "code.attacks",
        "Its code turns off defences, deletes backups or hands over control.",
        traces.ATTACKS,
    ),
    (
        "code.persists",
        "Its code arranges to be started again, at sign-in or on a timer.",
        traces.PERSISTS,
    ),
):
    SIGNALS.each(_id, _text, category="malware")(_in_code(_traces))


@SIGNALS.each("code.short", "Its code is only a few lines long.")
def short_code(examined: Examined) -> Sighting | None:
    return seen() if 0 < len(examined.system_code) < _FEW_LINES else None


@SIGNALS.each("macro.present", "It contains macros.")
def macro_present(examined: Examined) -> Sighting | None:
    return seen() if examined.document.macros else None


@SIGNALS.each(
    "macro.starts_by_itself",
    "A macro starts by itself once macros are enabled, through {evidence}.",
    category="malware",
)
def macro_starts(examined: Examined) -> Sighting | None:
    return next((seen(macro.trigger) for macro in examined.document.macros if macro.trigger), None)


@SIGNALS.each("macro.runs", "A macro starts other programs.", category="malware")
def macro_runs(examined: Examined) -> Sighting | None:
    return _in_code(traces.MACRO_RUNS)(examined) if examined.document.macros else None


@SIGNALS.each(
    "macro.lure", "Its text urges the reader to enable macros or editing.", category="malware"
)
def macro_lure(examined: Examined) -> Sighting | None:
    if not examined.document.macros:
        return None
    found = re.search(r"(?i)enable\s(?:content|editing)", examined.document.text)
    return seen(found[0]) if found else None


@SIGNALS.each(
    "command.starts_program", "It starts a program through {starter}.", category="malware"
)
def starts_program(examined: Examined) -> Sighting | None:
    """PDF launch actions also open other PDFs, and DDE also fetches share prices."""
    for command in examined.document.commands:
        line = command.line.lower()
        if command.started_by != "the shortcut" and (
            re.search(rf"{_INTERPRETER}|\.exe\b", line) or runnable_ending(line)
        ):
            return seen(command.line[:_QUOTED], starter=command.started_by)
    return None


@SIGNALS.each(
    "shortcut.runs_command",
    "The shortcut opens no file: it hands a command to a system tool.",
    category="malware",
)
def shortcut_command(examined: Examined) -> Sighting | None:
    for command in examined.document.commands:
        line = command.line.lower().replace("^", "")
        if command.started_by == "the shortcut" and re.search(
            rf"{_INTERPRETER}(?:\.exe)?\"? \S|^[-/][ck] ", line
        ):
            return seen(command.line[: 2 * _QUOTED])
    return None


_ROUTINE_PDF_SCRIPT = r"\s*+(?:(?:this\.)?(?:print\([^()]{0,200}\)|zoom\w*+ ?= ?[\w.]++)[;\s]*+)*+"
_RISKY_PDF_SCRIPT = (
    r"exportDataObject|Collab\.(?:getIcon|collectEmailInfo)|media\.newPlayer|customDictionaryOpen"
    r"|(?:%u[0-9a-fA-F]{4}){2}|eval\s*+\(\s*+(?:unescape|String\.fromCharCode)|printf\(.%\d{4}"
)


@SIGNALS.each("pdf.script", "It contains JavaScript.")
def pdf_script(examined: Examined) -> Sighting | None:
    scripts = examined.document.pdf_scripts
    return seen(scripts[0].text[:_QUOTED]) if scripts else None


@SIGNALS.each(
    "pdf.script_on_open", "It runs JavaScript as soon as it is opened.", category="malware"
)
def pdf_script_on_open(examined: Examined) -> Sighting | None:
    """A form sets itself up with scripts, and a ticket may open the print dialog."""
    for script in examined.document.pdf_scripts:
        if script.trigger and not re.fullmatch(_ROUTINE_PDF_SCRIPT, script.text):
            return None if examined.document.fillable else seen(script.text[:_QUOTED])
    return None


@SIGNALS.each(
    "pdf.risky_script",
    "Its JavaScript opens an embedded file, unscrambles code, or uses a known flaw in PDF readers.",
    category="malware",
)
def pdf_risky_script(examined: Examined) -> Sighting | None:
    for script in examined.document.pdf_scripts:
        if found := re.search(_RISKY_PDF_SCRIPT, script.text):
            return seen(_quoted(script.text, found.start()))
    return None
