"""Retraining from the decisions, and going back to the model before."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Response

from tellwhy.serve.review.visit import Routes, SignedIn, Visit, redirect
from tellwhy.site.figures import Outcome
from tellwhy.site.own_model import can_roll_back, roll_back
from tellwhy.site.store import audit

_changing_model = threading.Lock()


def _show(visit: SignedIn) -> Response:
    return _page(visit, None)


def _retrain(visit: SignedIn) -> Response:
    # The learner is heavy, and most servers seldom need it.
    from tellwhy.site.retraining import retrain

    with _model_change(visit):
        trial = retrain(visit.desk.home, visit.desk.store)
    audit.log(visit.desk.store, visit.actor, audit.RETRAINED, trial.summary)
    return _page(visit, trial)


def _roll_back(visit: SignedIn) -> Response:
    with _model_change(visit):
        summary = roll_back(visit.desk.home)
    audit.log(visit.desk.store, visit.actor, audit.ROLLED_BACK, summary)
    return redirect("/review/model")


@contextmanager
def _model_change(visit: Visit) -> Iterator[None]:
    if not _changing_model.acquire(blocking=False):
        raise HTTPException(409, "The model is being retrained already. Try again in a minute.")
    try:
        yield
    finally:
        _changing_model.release()
    visit.desk.reload()


def _page(visit: Visit, trial: Outcome | None) -> Response:
    return visit.page(
        "model.html",
        trial=trial,
        can_roll_back=can_roll_back(visit.desk.home),
        rows=audit.entries(
            visit.desk.store, limit=20, actions=(audit.RETRAINED, audit.ROLLED_BACK)
        ),
    )


ROUTES: Routes = [
    ("GET", "/review/model", _show),
    ("POST", "/review/model/retrain", _retrain),
    ("POST", "/review/model/roll-back", _roll_back),
]
