"""Limits that would take minutes to reach are lowered, to show what passing them does."""

import pkgutil

import pytest

import tellwhy
from fuzz import seeds
from tests.attachments.builders import docx
from tests.attachments.containers import zip_of
from tests.programs.builders import program

LOGS = seeds.endpoint_logs()
CASES = {
    "endpoint.log:MOST_LOGINS": LOGS["auth.log"],
    "endpoint.log:MOST_DISTINCT": LOGS["auth.log"],
    "endpoint.log:MOST_ACTS": LOGS["audit.log"],
    "endpoint.traces:MOST_CALLS": b'openat(AT_FDCWD, "/etc/hosts", O_RDONLY) = 3\n' * 50,
    "mail.mapi:MAX_RTF_BYTES": seeds.outlook()["a.msg"],
    "documents.vba:MAX_SOURCE_MB": docx(macro="Sub Tidy()\r\nEnd Sub"),
    "archives.zip:MAX_LISTING_BYTES": zip_of({"a.txt": "Hello"}),
    "programs.symbols:MAX_LIBRARIES": program(),
}


@pytest.mark.parametrize("limit", CASES)
def test_passing_it_is_remarked(monkeypatch, limit):
    before = tellwhy.scan(CASES[limit])
    module, name = limit.split(":")
    monkeypatch.setattr(pkgutil.resolve_name(f"tellwhy.read.{module}"), name, 0)
    after = tellwhy.scan(CASES[limit])
    assert not after.complete
    assert (after.error, after.reasons) != (before.error, before.reasons)
