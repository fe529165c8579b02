"""Search, trends and the audit log."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

from fastapi import HTTPException, Query, Response

from tellwhy.core.times import DAY
from tellwhy.report.tally import OUTCOMES
from tellwhy.serve.review.visit import Routes, SignedIn
from tellwhy.site.store import audit, browsing

_PAGE_ROWS = 50
_MOST_WORDS = 10
Key = Annotated[str, Query(pattern=r"^[0-9a-f]*$")]


class Block(NamedTuple):
    """One day's count of one outcome, stacked on the worse ones."""

    place: int
    outcome: str
    number: int
    top: int


class Chart(NamedTuple):
    """Stacked columns, and the height of the tallest."""

    blocks: list[Block]
    most: int


def _search(
    visit: SignedIn, q: str = "", only: str = "all", campaign: Key = "", before: Key = ""
) -> Response:
    if only not in browsing.FILTERS:
        raise HTTPException(400, f"The filters are {', '.join(browsing.FILTERS)}.")
    # The page shows links defanged, and people search for what they copy from it.
    words = q.replace("[.]", ".").replace("hxxp", "http").split()[:_MOST_WORDS]
    rows = browsing.search(
        visit.desk.store, words, only=only, campaign=campaign, before=before, limit=_PAGE_ROWS + 1
    )
    return visit.page(
        "search.html",
        asked={"q": q, "only": only, "campaign": campaign},
        filters=browsing.FILTERS,
        rows=rows[:_PAGE_ROWS],
        has_more=len(rows) > _PAGE_ROWS,
    )


def _trends(visit: SignedIn, days: Annotated[int, Query(ge=1, le=365)] = 30) -> Response:
    today = int(time.time() // DAY)
    by_day = {day: Counter[str]() for day in range(today - days + 1, today + 1)}
    categories: Counter[str] = Counter()
    for row in browsing.daily_counts(visit.desk.store, days):
        # Another server's clock may have reached tomorrow.
        by_day[min(row.day, today)][row.outcome] += row.number
        categories[row.category] += row.number
    del categories[""]
    decided: Counter[tuple[str, bool]] = Counter()
    for row in browsing.decision_counts(visit.desk.store, days):
        decided[row.label, row.outcome in ("malicious", "suspicious")] += row.number
    return visit.page(
        "trends.html",
        days=[day * DAY for day in by_day],
        totals=sum(by_day.values(), Counter[str]()),
        doubtful=_chart(by_day.values(), OUTCOMES[:-1]),
        everything=_chart(by_day.values(), OUTCOMES),
        categories=categories.most_common(),
        decided=decided,
    )


def _chart(days: Iterable[Counter[str]], outcomes: Sequence[str]) -> Chart:
    blocks = []
    for place, counts in enumerate(days):
        top = 0
        for outcome in filter(counts.get, outcomes):
            top += counts[outcome]
            blocks.append(Block(place, outcome, counts[outcome], top))
    return Chart(blocks, max((block.top for block in blocks), default=0))


def _audit(visit: SignedIn, before: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> Response:
    rows = audit.entries(visit.desk.store, limit=_PAGE_ROWS + 1, before=before)
    return visit.page("audit.html", rows=rows[:_PAGE_ROWS], has_more=len(rows) > _PAGE_ROWS)


ROUTES: Routes = [
    ("GET", "/review/search", _search),
    ("GET", "/review/trends", _trends),
    ("GET", "/review/audit", _audit),
]
