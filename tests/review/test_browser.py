import shutil
import socket
import threading

import pytest
import uvicorn

from tests.review.builders import FRAUD, PHISH, TOKEN, arrive, mail
from tests.serve.stored import decided

pytestmark = pytest.mark.full

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def address(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, address):
    """Signed in. The test fails on any script error, breach of policy or request elsewhere."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith(f"{address}/review") or faults.append(r.url))
    page.goto(f"{address}/review")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Enter")
    yield page
    page.close()
    assert faults == []


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
    return page.locator("main").inner_text()


def test_the_queue_is_worked_with_single_keys(page, sqlite, relay):
    phish = [arrive(sqlite, priority=0.9) for _ in range(3)][-1]
    fraud = arrive(sqlite, FRAUD, priority=0.5, quarantined=True)
    assert "Unwanted, all 3" in press(page, "q")
    assert "Release this one" in press(page, "j")
    assert "Released to its recipients." in press(page, "r")
    press(page, "k")
    assert "Marked 3 items legitimate." in press(page, "l")
    press(page, "z")
    assert "Marked 3 items unwanted." in press(page, "u")
    assert "Nothing is waiting" in press(page, "u")
    assert [(d.id, d.label) for d in decided(sqlite)] == [(phish, "unwanted"), (fraud, "unwanted")]
    assert [message.original for message in relay] == [FRAUD]


def test_a_key_that_is_held_down_decides_once(page, sqlite):
    arrive(sqlite), arrive(sqlite, FRAUD)
    page.reload()
    with page.expect_navigation():
        page.keyboard.down("u")
    page.keyboard.down("u")
    page.keyboard.up("u")
    press(page, "c")
    assert len(list(decided(sqlite))) == 1


def test_nothing_in_a_mail_runs_loads_or_can_be_clicked(page, sqlite, address):
    html = (
        f'<script>console.log("ran")</script><img src="{address}/pixel" onerror="console.log(1)">'
        f'<link rel="stylesheet" href="{address}/style"><a href="{address}/lure">Sign in</a>'
    )
    arrive(sqlite, mail(html=html), reported=True)
    assert "1 image not loaded" in press(page, "q")
    assert page.locator(".evidence-pair :is(a, img, script, link)").count() == 0


def test_contributions_are_drawn_to_scale(page, sqlite):
    arrive(sqlite)
    page.reload()
    first, second = (bar.bounding_box() for bar in page.locator(".scale rect").all()[:2])
    weights = [abs(float(w)) for w in page.locator(".reasons td.number").all_inner_texts()[:2]]
    assert second["width"] / first["width"] == pytest.approx(weights[1] / weights[0], abs=0.02)


def test_a_file_dropped_on_any_page_is_checked_and_can_be_decided(page, sqlite):
    page.evaluate(DROP, ["saved.eml", PHISH.decode()])
    page.get_by_role("heading", name="Your account is on hold").wait_for()
    page.keyboard.press("u")
    page.get_by_text("Kept, and marked unwanted.").wait_for()
    assert [d.original for d in decided(sqlite)] == [PHISH]


def test_a_pasted_link_is_checked_and_typing_presses_no_key(page, address):
    press(page, "c")
    page.locator("textarea").press_sequentially("hxxp://192[.]0[.]2[.]7/paypal/login.php\n")
    assert "phishing" in page.locator(".item .badge").inner_text()
    assert page.url == f"{address}/review/check"


def test_search_and_the_other_pages_open(page, sqlite):
    arrive(sqlite), arrive(sqlite, FRAUD)
    press(page, "/")
    page.get_by_role("searchbox").fill("paypa1")
    found = press(page, "Enter")
    assert "account is on hold" in found and "Urgent" not in found
    for name in ("Quarantine", "Trends", "Model", "Audit log"):
        with page.expect_navigation():
            page.get_by_role("link", name=name).click()
        assert page.title() == f"{name} · tellwhy"
