"""With GCS_SCREENSHOTS set to a folder, each test leaves a picture of its page there."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.programs import LIMIT_S

expect.set_options(timeout=LIMIT_S * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # No name resolves, so the browser cannot call home.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@pytest.fixture
def page(browser, request):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    if folder := os.environ.get("GCS_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{request.node.name}.png")
    page.close()
    assert errors == []


def rows(page):
    return page.locator("tbody tr")


def test_it_shows_health_and_resources_and_only_reads_from_its_own_server(server, page):
    server.ctl("nodes register n --resource CPU=8")
    server.ctl("nodes resources report n --available CPU=2")
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(server.url)
    expect(page.locator("#role")).to_have_text("LEADER")
    expect(page.locator("#storage")).to_contain_text("Healthy")
    expect(rows(page)).to_contain_text("6 of 8")
    expect(page.locator("tbody .bar div")).to_have_attribute("style", "width: 75%;")
    assert all(one.url.startswith(server.url) and one.method == "GET" for one in requests)


def test_records_are_counted_by_state_searched_and_paged(server, page):
    for i in range(30):
        server.ctl(f"actors register a{i:02} --class Class{i % 2} --detached")
    server.ctl("actors kill a07 --message", "it was stuck")
    page.goto(server.url)
    page.get_by_role("button", name="Actors 30").click()
    expect(rows(page)).to_have_count(25)
    page.get_by_role("button", name="Next").click()
    expect(rows(page)).to_have_count(5)
    expect(rows(page).first).to_contain_text("a25")
    page.get_by_role("button", name="Previous").click()
    expect(rows(page).first).to_contain_text("a00")
    page.get_by_label("Search").fill("Class1")
    expect(rows(page)).to_have_count(15)
    page.get_by_role("button", name="dead 1").click()
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("killed: it was stuck")


def test_the_feed_and_the_charts_follow_the_server_and_say_when_it_is_gone(server, page):
    server.ctl("status")
    page.goto(server.url)
    expect(page.locator("#throughput")).to_contain_text("Calls a second")
    server.ctl("kv put fresh secret-value")
    expect(page.locator("#feed li").first).to_contain_text("fresh")
    expect(page.locator("body")).not_to_contain_text("secret-value")
    page.wait_for_function(
        """() => new Set([...document.querySelector("#throughput polyline").points]
                           .map((point) => point.y)).size > 1"""
    )
    server.process.kill()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_users_text_stays_text(server, page):
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    server.ctl("nodes register", markup, "--name", markup, "--resource", "<b>r</b>=1")
    page.goto(server.url)
    expect(rows(page)).to_contain_text(markup)
    expect(page.locator("#feed")).to_contain_text(markup)
    assert page.locator("img, b").count() == 0


def test_it_asks_for_the_token(guarded, page):
    guarded.ctl("nodes register hidden-node")
    page.goto(guarded.url)
    for token in ("wrong", "secret-read"):
        expect(page.locator("#login")).to_be_visible()
        expect(page.locator("body")).not_to_contain_text("hidden-node")
        page.locator("#token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert") if token == "wrong" else rows(page)).to_be_visible()
    expect(rows(page)).to_contain_text("hidden-node")
    assert "secret" not in page.url
