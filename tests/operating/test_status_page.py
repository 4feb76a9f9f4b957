"""With GCS_SCREENSHOTS set to a folder, each test leaves a picture of its page there."""

import os
import re
import shutil
import signal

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
    return page.locator(".records tbody")


def link(page, name):
    return page.locator("#records").get_by_role("link", name=name)


def await_redraws(page, server, count=2):
    for _ in range(count):
        server.ctl("kv put tick", "")
        revision = server.json("status")["revision"]
        expect(page.locator("#about")).to_contain_text(f"revision {revision} ")


def test_it_shows_health_and_resources_and_only_reads_from_its_own_server(server, page):
    server.ctl("nodes register n --resource CPU=8")
    server.ctl("nodes resources report n --available CPU=2")
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(server.url)
    expect(page.locator("#role")).to_have_text("LEADER")
    expect(page.locator("#storage")).to_contain_text("Healthy")
    expect(rows(page)).to_contain_text("6 of 8")
    expect(page.locator("tbody progress")).to_have_attribute("value", "0.75")
    assert all(one.url.startswith(server.url) and one.method == "GET" for one in requests)


def test_records_are_counted_by_state_searched_and_paged(server, page):
    for i in range(30):
        server.ctl(f"actors register a{i:02} --class Class{i % 2} --detached")
    server.ctl("actors kill a07 --message", "it was stuck")
    page.goto(server.url)
    link(page, "Actors 30").click()
    expect(rows(page)).to_have_count(25)
    link(page, "Next").click()
    expect(rows(page)).to_have_count(5)
    expect(rows(page).first).to_contain_text("a25")
    link(page, "Previous").click()
    expect(rows(page).first).to_contain_text("a00")
    page.get_by_label("Search").fill("Class1")
    expect(rows(page)).to_have_count(15)
    link(page, "dead 1").click()
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("killed: it was stuck")


def test_the_feed_and_the_charts_follow_the_server_and_say_when_it_is_gone(server, page):
    server.ctl("status")
    page.goto(server.url)
    expect(page.locator("#throughput")).to_contain_text("Calls a second")
    server.ctl("kv put fresh secret-value")
    expect(page.locator("#feed li").last).to_contain_text(re.compile(r"\d\d:\d\d:\d\d.*fresh"))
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
    link(page, markup).click()
    expect(page.locator("article h2")).to_contain_text(markup)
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


def test_what_waits_says_why_and_a_death_has_its_time_and_its_error(server, page):
    server.ctl("nodes register n --resource CPU=2")
    server.ctl("actors create hungry --detached --resource GPU=1")
    server.ctl("groups create gang --detached --bundle GPU=1")
    server.ctl("actors register crashed --detached")
    server.ctl("actors kill crashed --message", "Traceback\n" + "  File x\n" * 200 + "KeyError: 7")
    page.goto(f"{server.url}/#table=actors")
    expect(rows(page).filter(has_text="hungry").locator(".why")).to_contain_text("GPU")
    why = rows(page).filter(has_text="crashed").locator(".why")
    expect(why).to_have_text(re.compile(r"^\d\d:\d\d:\d\d.*KeyError: 7$", re.DOTALL))
    assert why.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    link(page, "Groups").click()
    expect(rows(page).filter(has_text="gang").locator(".why")).to_contain_text("GPU")


def test_a_record_links_to_its_node_job_and_actors(server, page):
    server.ctl("nodes register node-a")
    server.ctl("jobs add job-a")
    server.ctl("workers add worker-a --node node-a --job job-a")
    server.ctl("actors register actor-a --job job-a --state alive --node node-a --worker worker-a")
    server.ctl("kv -n team put key value")
    page.goto(f"{server.url}/#table=workers")
    for target, explanation in (
        ("worker-a", "The worker has been alive"),
        ("actor-a", "The actor has been alive"),
        ("job-a", "Its actors: 1 alive"),
        ("node-a", "Live actors on it: 1"),
    ):
        link(page, target).first.click()
        expect(page.locator("#explanation")).to_contain_text(explanation)
    link(page, "Its workers").click()
    expect(rows(page)).to_contain_text("worker-a")
    link(page, "Namespaces").click()
    expect(rows(page).filter(has_text="team")).to_contain_text("1")
    page.goto(f"{server.url}/#table=actors&id=absent")
    expect(page.locator("#content")).to_contain_text("there is no 'absent'")


def test_the_view_survives_a_reload_and_back(server, page):
    for name in ("apple", "apricot", "cherry"):
        server.ctl(f"actors register {name} --detached")
    server.ctl("actors kill apple")
    page.goto(server.url)
    link(page, "Actors").click()
    expect(rows(page)).to_have_count(3)
    page.get_by_label("Search").fill("ap")
    expect(rows(page)).to_have_count(2)
    link(page, "dead").click()
    expect(rows(page)).to_have_count(1)
    page.reload()
    expect(rows(page)).to_have_text([re.compile("apple")])
    expect(page.get_by_label("Search")).to_have_value("ap")
    for count in (2, 3):
        page.go_back()
        expect(rows(page)).to_have_count(count)
    expect(page.get_by_label("Search")).to_have_value("")


@pytest.mark.parametrize("width", [1280, 375])
def test_every_resource_can_be_read_on_any_screen(server, page, width):
    names = [
        "CPU",
        "GPU",
        "a",
        "b",
        "c",
        "license_group_a",
        "node:10.0.0.2",
        "CPU_group_" + "ab" * 18,
    ]
    flags = [f"--resource={name}=64" for name in names]
    server.ctl(
        "nodes register", "0x" + "7f" * 28, "--host=gpu-worker-0002.cluster.internal", *flags
    )
    page.set_viewport_size({"width": width, "height": 720})
    page.goto(server.url)
    expect(page.locator(".amount").first).to_have_text("64, use not reported")
    server.ctl("nodes resources report 0x7f7f --available CPU=15")
    amount = page.get_by_text("49 of 64")
    amount.scroll_into_view_if_needed()
    box = amount.bounding_box()
    assert box["x"] + box["width"] <= width
    assert amount.evaluate("span => span.scrollWidth <= span.clientWidth")
    assert page.locator("#content").evaluate("part => part.scrollWidth <= part.clientWidth")
    page.get_by_text("1 more").click()
    await_redraws(page, server)
    expect(page.get_by_text("license_group_a")).to_be_visible()


def test_a_standby_does_not_show_unreported_use_as_none(start, redis, page):
    leader = start(redis)
    leader.ctl("nodes register n --resource CPU=64")
    leader.ctl("nodes resources report n --available CPU=15")
    page.goto(start(redis).url)
    expect(page.locator("#role")).to_have_text("STANDBY")
    expect(rows(page)).to_contain_text("64, use not reported")


def test_search_finds_what_is_on_the_screen(server, page):
    node = "0x7f3a" + "5c" * 26
    server.ctl(f"nodes register {node} --resource GPU=1")
    server.ctl("nodes register plain")
    server.ctl(f"workers add w --node {node}")
    server.ctl(f"actors register a --name Trainer-137 --detached --state alive --node {node}")
    server.ctl(f"actors register b --detached --state alive --node {node} --worker w")
    server.ctl("actors register c --detached")
    server.ctl("workers fail w --exit-type out-of-memory")
    for table, typed, found in (
        ("nodes", "gpu", ["0x7f3a"]),
        ("actors", "0x7f3a5c5c…", ["Trainer-137", "out of memory"]),
        ("actors", "out of memory", ["DEAD"]),
        ("actors", "trainer-137", ["Trainer-137"]),
    ):
        page.goto(f"{server.url}/#table={table}")
        expect(rows(page)).to_have_count(2 if table == "nodes" else 3)
        page.get_by_label("Search").fill(typed)
        expect(rows(page)).to_have_text([re.compile(text) for text in found])


def test_redrawing_keeps_a_click_the_focus_and_a_selection(server, page):
    server.ctl("nodes register m --name selected")
    page.goto(server.url)
    target = link(page, "m").and_(page.locator(".id"))
    target.focus()
    server.ctl("nodes register a")
    expect(rows(page)).to_have_count(2)
    await_redraws(page, server)
    expect(target).to_be_focused()
    page.locator("td", has_text="selected").evaluate(
        "cell => getSelection().selectAllChildren(cell)"
    )
    server.ctl("nodes register b")
    expect(rows(page)).to_have_count(3)
    assert page.evaluate("String(getSelection())").strip() == "selected"
    target.hover()
    page.mouse.down()
    await_redraws(page, server)
    page.mouse.up()
    expect(page.locator("#explanation")).to_contain_text("The node has been alive")


def test_ids_that_share_a_start_differ_and_can_be_copied(server, page):
    ids = ["0x" + "ff" * 8 + end + "00" * 15 for end in ("a1", "b2")]
    for one in ids:
        server.ctl(f"tasks add {one}")
    page.goto(f"{server.url}/#table=tasks")
    expect(rows(page).locator(".ids")).to_have_text([f"{one[:20]}…" for one in ids])
    page.get_by_label("Copy the id").last.click()
    page.get_by_label("Search").focus()
    page.keyboard.press("Control+V")
    expect(page.get_by_label("Search")).to_have_value(ids[1])


def test_a_frozen_server_is_not_shown_as_healthy(server, page):
    page.goto(server.url)
    expect(page.locator("#role")).to_have_text("LEADER")
    server.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#role")).to_have_text("NOT ANSWERING")
    expect(page.locator("#storage")).not_to_contain_text("Healthy")
    server.process.send_signal(signal.SIGCONT)
    expect(page.locator("#role")).to_have_text("LEADER")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_time_control_moves_a_live_servers_page_to_the_past_and_back(start, page, tmp_path):
    server = start(f"--history-to=file://{tmp_path}/history")
    server.ctl("nodes register n")
    alive = server.json("status")["revision"]
    server.ctl("nodes unregister n")
    page.goto(server.url)
    expect(rows(page)).to_contain_text("DEAD")
    instant = page.get_by_label("Instant", exact=True)
    instant.fill("teatime")
    instant.press("Enter")
    expect(instant).to_have_js_property("validationMessage", server.get("/page/history?at=x")[1])
    instant.fill(str(alive))
    instant.press("Enter")
    expect(rows(page)).to_contain_text("ALIVE")
    expect(page.locator("#role")).to_have_text("HISTORY")
    expect(page.locator("#feed li").last).to_contain_text("DEAD")
    page.get_by_label("Time", exact=True).press("Home")
    expect(page.locator("#content")).to_contain_text("Nothing here")
    page.get_by_role("link", name="Now").click()
    expect(page.locator("#role")).to_have_text("LEADER")
    page.goto(f"{server.url}/#at=2020-01-01")
    expect(page.get_by_role("alert")).to_contain_text("before the start of the history")
