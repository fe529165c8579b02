"""Checking a dropped file or a pasted link. Nothing is stored unless a decision is made on it."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Literal

from fastapi import Depends, Request, Response

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.read import formats
from tellwhy.read.inputs import in_memory
from tellwhy.read.links import link_artifact
from tellwhy.read.texts import text_artifact
from tellwhy.report.html import worst_first
from tellwhy.serve.review import pages
from tellwhy.serve.review.letters import letters_of
from tellwhy.serve.review.visit import Routes, SignedIn
from tellwhy.site.store.entry import PAGE, Entry, Label, sender_of
from tellwhy.site.store.recording import record

MOST_ITEMS = 200


async def _upload(request: Request, _: SignedIn) -> bytes:
    return await request.body()


def _show(visit: SignedIn) -> Response:
    return visit.page("check.html")


def _check(
    visit: SignedIn,
    data: Annotated[bytes, Depends(_upload)],
    name: str = "",
    label: Label | Literal[""] = "",
) -> Response:
    """A part of a page, for the script to show. Without a `name`, the data was pasted."""
    artifacts = list(islice(_read_file(name, data) if name else _read_pasted(data), MOST_ITEMS + 1))
    if not artifacts:
        raise TellwhyError("There is nothing in that to check.")
    if len(artifacts) > MOST_ITEMS:
        raise TellwhyError(f"That holds over {MOST_ITEMS} items. Give it to `tellwhy scan`.")
    results = visit.desk.scan(artifacts)
    first, result = artifacts[0], results[0]
    can_decide = len(results) == 1 and result.kind in ("mail", "url") and not result.error
    if label and can_decide:
        entry = Entry(result, data, PAGE, sender_of(first), reported=True)
        record(visit.desk.store, [entry])
        visit.decide(entry.id, label, copies=False)
    return pages.page(
        "checked.html",
        results=sorted(results, key=worst_first),
        letters=letters_of(first, result) if len(results) == 1 else [],
        can_decide=can_decide,
        label=label,
    )


def _read_file(name: str, data: bytes) -> Iterable[Artifact]:
    return formats.read(in_memory(name, name, data))


def _read_pasted(data: bytes) -> Iterable[Artifact]:
    """Links, one a line; or a mail with its headers; or else a text message."""
    text = data.decode(errors="replace").strip()
    lines = [line for line in text.splitlines() if line.strip()][: MOST_ITEMS + 1]
    links = [link_artifact(line) for line in lines]
    if all(len(line.split()) == 1 for line in lines) and not all(link.error for link in links):
        return links
    source, format = formats.identify(in_memory("pasted", "pasted", data))
    if format.kind == "mail":
        return formats.read(source, format)
    return [text_artifact(text)] if text else []


ROUTES: Routes = [("GET", "/review/check", _show), ("POST", "/review/check", _check)]
