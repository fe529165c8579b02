"""Reads `settings.toml` as people type it, and names what is wrong with it."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect
from msgspec.structs import replace

from tellwhy.core.errors import TellwhyError
from tellwhy.core.knowledge import Listed, Settings
from tellwhy.detect.url.link_keys import host_named, is_public_suffix, key_of, listed_link
from tellwhy.read.mail.addresses import read_sender
from tellwhy.read.saved_text import as_text

Shape = TypeVar("Shape")

SERVER_TABLES = ("server", "policy", "notify", "relay", "watcher")
"""The tables that `tellwhy serve` reads for itself."""

_LARGEST_BUDGET = 0.2
_PLACE = re.compile(r"line (\d+), column (\d+)")
_LISTS = (inspect.ListType, inspect.VarTupleType, inspect.SetType, inspect.FrozenSetType)


def read_settings(path: Path) -> Settings:
    """The site's own settings, each entry in its normal form."""
    return _read(path, _site_settings)


def read_table(path: Path, name: str, shape: type[Shape]) -> Shape:
    """One of `SERVER_TABLES`, with the shape's defaults for what it leaves out."""
    return _read(path, lambda written: _convert(written.get(name, {}), shape, name))


def _read(path: Path, interpret: Callable[[dict[str, Any]], Shape]) -> Shape:
    try:
        return interpret(_with_plain_keys(_parse(path.read_bytes())))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        raise TellwhyError(f"Cannot read the settings in {path}: {cause}.") from None


def _parse(data: bytes) -> dict[str, Any]:
    lines = re.split(r"\r\n?|\n", as_text(data))
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{error}{_hint(str(error), lines)}") from None


def _hint(fault: str, lines: list[str]) -> str:
    """What the parser does not say. The line is not quoted, as it may hold a password."""
    place = _PLACE.search(fault)
    letter = lines[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if not letter.isascii():
        # Word processors and web pages put in curly quotes and no-break spaces.
        return f", where there is a {unicodedata.name(letter, 'stray character').lower()}"
    if "Invalid value" in fault or "Expected newline" in fault:
        return '; write each setting as name = "text", or name = ["one", "two"]'
    return ""


def _site_settings(written: dict[str, Any]) -> Settings:
    for name in SERVER_TABLES:
        table = written.pop(name, {})
        # Scanning does not read these tables, so it would silently go without the setting.
        for key in _with_plain_keys(table) if isinstance(table, dict) else ():
            _refuse_if_misplaced(key, name)
    if isinstance(budget := written.get("false_alarm_budget"), str) and "%" in budget:
        written["false_alarm_budget"] = float(budget.replace(",", ".").strip(" %")) / 100
    settings = _convert(written, Settings, "")
    if not 0 < settings.false_alarm_budget <= _LARGEST_BUDGET:
        raise ValueError('false_alarm_budget must be above 0 and at most 0.2; write 1% as "1%"')
    if settings.retention_days < 1:
        raise ValueError("retention_days must be 1 or more")
    return replace(
        settings,
        own_domains=_each(settings.own_domains, _domain, "own_domains"),
        authentication_servers=tuple(
            name.lower().rstrip(".") for name in _split(settings.authentication_servers)
        ),
        executives=tuple(map(_executive, settings.executives)),
        allow=_listed(settings.allow, "allow"),
        block=_listed(settings.block, "block"),
    )


def _convert(written: Any, shape: type[Shape], place: str) -> Shape:
    fitted = _fit(written, inspect.type_info(shape), place)
    try:
        return msgspec.convert(fitted, shape, strict=False)
    except msgspec.ValidationError as error:
        fault, _, inner = str(error).partition(" - at `$.")
        where = ".".join(filter(None, (place, inner.rstrip("`"))))
        raise ValueError(f"{where}: {fault}" if where else fault) from None


def _fit(value: Any, wanted: inspect.Type, place: str) -> Any:
    """Forgive letter case in keys and choices, and one value where a list is wanted."""
    if isinstance(wanted, inspect.UnionType):
        return _fit(value, wanted.types[0], place)
    if isinstance(wanted, _LISTS):
        items = value if isinstance(value, list) else [value]
        return [_fit(item, wanted.item_type, place) for item in items if item != ""]
    if isinstance(wanted, inspect.LiteralType) and isinstance(value, str):
        if (choice := _plain(value)) not in wanted.values:
            choices = ", ".join(map(str, wanted.values))
            raise ValueError(f"{place} holds {value!r}, but the choices are {choices}")
        return choice
    if isinstance(wanted, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in wanted.fields}
        fitted = {}
        for key, item in _with_plain_keys(value).items():
            inner = f"{place}.{key}".lstrip(".")
            if key not in fields:
                _refuse_if_misplaced(key, place)
                nearest = difflib.get_close_matches(key, [*fields, *SERVER_TABLES], 1)
                hint = f" (did you mean {nearest[0]}?)" if nearest else ""
                raise ValueError(f"there is no setting {inner}{hint}")
            fitted[key] = _fit(item, fields[key], inner)
        return fitted
    return value


def _refuse_if_misplaced(key: str, table: str) -> None:
    if key in Settings.__struct_fields__:
        raise ValueError(f"{key} is under [{table}], but belongs above the first table")


def _with_plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for key, value in table.items():
        if _plain(key) in plain:
            raise ValueError(f"{key} is set twice")
        plain[_plain(key)] = value
    return plain


def _plain(word: str) -> str:
    return word.strip().lower().replace("-", "_").replace(" ", "_")


def _listed(listed: Listed, table: str) -> Listed:
    return Listed(
        _each(listed.senders, _sender, f"{table}.senders"),
        _each(listed.domains, _domain, f"{table}.domains"),
        _each(listed.links, _link, f"{table}.links"),
    )


def _each(entries: Iterable[str], normalise: Callable[[str], str], place: str) -> frozenset[str]:
    normal = set()
    for entry in _split(entries):
        try:
            normal.add(normalise(entry))
        except ValueError as error:
            raise ValueError(f"{place} holds {entry!r}, which is {error}") from None
    return frozenset(normal)


def _split(entries: Iterable[str]) -> list[str]:
    """Several may share one string, unless the comma is part of a name or a link."""
    parts = ([e] if "<" in e or "/" in e else re.split(r"[\s,;]+", e) for e in sorted(entries))
    return [part.strip() for several in parts for part in several if part.strip()]


def _domain(entry: str) -> str:
    host = host_named(entry.lstrip("*@."))
    if host is None:
        raise ValueError("not a domain")
    if is_public_suffix(host):
        raise ValueError("an ending under which anyone can have a domain")
    return host


def _sender(entry: str) -> str:
    if "@" not in entry.lstrip("*@"):
        return _domain(entry)
    address = read_sender(entry.removeprefix("mailto:"))
    mailbox, host = address.address.rpartition("@")[0], host_named(address.domain)
    if not mailbox or "*" in mailbox or not host or entry.count("@") > 1:
        raise ValueError("not one address or domain")
    return f"{mailbox}@{host}"


def _link(entry: str) -> str:
    link = listed_link(entry.removeprefix("*.").removesuffix("*"))
    if link is None or "*" in link.host:
        raise ValueError("not a link")
    key = key_of(link)
    return key if "/" in key or link.port else _domain(key)


def _executive(entry: str) -> str:
    if not read_sender(entry).name or entry.count("@") > 1:
        raise ValueError(f"executives holds {entry!r}; write one person as 'Name <address>'")
    return entry
