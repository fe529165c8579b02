"""No free program writes a PST file, so a stand-in for libpff's folders is walked."""

from itertools import islice

import pytest

from tellwhy.core.errors import Unreadable

pytestmark = pytest.mark.full


class EndlessFolder:
    """It holds itself twice, as the tables of a crafted file can say."""

    name = "Inbox"
    number_of_sub_messages = 0
    number_of_sub_folders = 2

    @property
    def root_folder(self):
        return self

    def get_sub_folder(self, _index):
        return self


def test_folders_without_end_are_refused_after_one_descent(monkeypatch):
    from tellwhy.read.archives import pst_store

    monkeypatch.setitem(pst_store._open_store, 0, EndlessFolder())
    with pytest.raises(Unreadable, match="limit of 100"):
        list(islice(pst_store.folders(0, None), 200))
