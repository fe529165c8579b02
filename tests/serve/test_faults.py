"""Short runs of the long benchmarks."""

import os

import pytest

from benchmarks.soak import serve_faults, serve_memory

pytestmark = pytest.mark.full


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start Postfix and mount a small disk")
@pytest.mark.parametrize("run", [serve_faults.on_sqlite, serve_faults.on_postgres])
def test_no_mail_is_lost_or_wrongly_marked_when_things_fail(run):
    account = run(messages=160, rounds=1)
    assert account.deferrals and account.delivered and account.held
    assert (account.lost, account.wrongly_marked) == (0, 0)


def test_answered_messages_are_let_go():
    weights = serve_memory.weigh(messages=2000)
    assert weights[-1] - weights[1] < 20
