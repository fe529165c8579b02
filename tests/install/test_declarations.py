"""The code, the manual and constraints.txt agree with pyproject.toml."""

import re
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import tellwhy
from tellwhy.core.extras import MODULES
from tellwhy.site.store.database import Store
from tests.docs.pages import PAGES, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]


def test_every_extra_is_known_and_documented():
    for_users = EXTRAS.keys() - {"test", "test-all", "bench", "lint"}
    assert MODULES.keys() == for_users
    assert set(re.findall(r"^\| `(\w+)` \|", PAGES["docs/install.md"], re.MULTILINE)) == for_users


def test_a_mailbox_that_needs_an_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypff", None)
    result = tellwhy.scan(b"!BDN\0\0\0\0SM" + bytes(600))
    assert result.verdict == "unscanned"
    assert result.error.endswith("needs an extra: pip install 'tellwhy[pst]'")


def test_a_database_that_needs_an_extra_names_it(monkeypatch, home):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(tellwhy.TellwhyError, match=r"needs an extra: .*tellwhy\[postgres\]"):
        Store.open(home, "postgresql://db.invalid/tellwhy")


def test_the_constraints_pin_what_every_user_installs():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [re.fullmatch(r"([a-z\d-]+)==([\w.]+)", line) for line in lines if line[0] != "#"]
    assert all(pins), "Each line is name==version, with no index and no local version."
    versions = dict(pin.groups() for pin in pins)
    declared = [*PROJECT["dependencies"], *(one for name in MODULES for one in EXTRAS[name])]
    for wanted in map(Requirement, declared):
        if wanted.name != "tellwhy":
            assert versions[canonicalize_name(wanted.name)] in wanted.specifier, wanted
