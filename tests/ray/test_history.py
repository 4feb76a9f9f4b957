"""An incident, looked into when nothing but its history is left."""

import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
import ray
from playwright.sync_api import expect, sync_playwright

from harness.children import Child
from harness.cluster import NAMESPACE, Cluster, free_port
from harness.gcsctl import gcsctl
from harness.programs import Counter, echo, hold
from harness.redis import Redis
from harness.server import Server
from harness.standbys import Balancer, Standby, join, port_of
from harness.waiting import LIMIT_S, Gate, get, wait_until

pytestmark = [pytest.mark.gcsd_only, pytest.mark.core]
expect.set_options(timeout=LIMIT_S * 1000)


@ray.remote(num_cpus=0)
def parse():
    raise ValueError("row 7 is malformed")


@ray.remote(num_cpus=0)
class Broken:
    def __init__(self):
        raise RuntimeError("the weights are missing")

    def use(self):
        pass


def tasks_of(server):
    """The names of the tasks that Ray's own call lists."""
    listing = server.call("TaskInfoGcsService.GetTaskEvents").events_by_task
    return {events.task_info.name for events in listing}


def run_job(directory, address, server, doomed, take_over):
    """Its tasks succeed, fail, wait for ever and die with a node, before and after a takeover."""
    trainer = Counter.options(name="Trainer-137", resources={"doomed": 1}).remote()
    assert get(trainer.add.remote()) == 1
    get([echo.options(name="load", num_cpus=0).remote(i) for i in range(5)])
    for failing in (parse.remote(), Broken.options(name="broken").remote().use.remote()):
        with pytest.raises(ray.exceptions.RayError):
            get(failing)
    gate = Gate(directory / "gate")
    kept = [
        Counter.options(name="hungry", num_gpus=1).remote(),
        ray.util.placement_group([{"GPU": 2}], name="gang"),
        echo.options(name="infer", num_cpus=0, num_gpus=4).remote(0),
        hold.options(name="train", num_cpus=0, resources={"doomed": 1}, max_retries=0).remote(gate),
    ]
    gate.wait_for_arrival()

    def state_of(name):
        attempts = json.loads(gcsctl(address, "-o", "json", "tasks", "events", "list"))
        return next((one["state"] for one in attempts if one["name"] == name), None)

    wait_until(lambda: state_of("train") == "RUNNING" and state_of("parse") == "FAILED")
    # The actor has to have been there a second before the death.
    wait_until(lambda: "ALIVE" in trainer_at(address, "1s ago"), retry_on=AssertionError)
    doomed.kill()
    wait_until(lambda: state_of("train") == "FAILED" and len(server.live_nodes()) == 1)
    wait_until(lambda: "DEAD" in trainer_at(address, "now"))
    # This waits until all so far is archived.
    gcsctl(address, "history")
    take_over()
    assert get(echo.options(name="report", num_cpus=0).remote(1)) == 1
    wait_until(lambda: {"load", "parse", "train", "report"} <= tasks_of(server))
    return kept


def trainer_at(address, instant):
    return gcsctl(address, f"--at={instant}", "actors", "list", "--where=name=Trainer-137").decode()


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    directory = tmp_path_factory.mktemp("incident")
    url = f"file://{directory}/history"
    with Redis(directory) as redis, pytest.MonkeyPatch.context() as patch:
        # A busy machine must not bring the takeover forward.
        store = f"redis://{redis.address}?lease=3s"
        patch.setenv("GCS_STORE", store)
        patch.setenv("GCS_HISTORY_TO", url)
        with (
            Cluster(num_cpus=0) as cluster,
            Standby(directory, store) as standby,
            Balancer(port_of(cluster.address), standby.port) as balancer,
            Server(balancer.address) as server,
            join(balancer.address, "doomed") as doomed,
        ):

            def take_over():
                cluster.kill_server()
                standby.wait_for_output("serving")
                cluster.start_server()

            ray.init(address=balancer.address, namespace=NAMESPACE)
            kept = run_job(directory, balancer.address, server, doomed, take_over)
            before_the_end = datetime.now(UTC).isoformat()
            ray.shutdown()
            del kept
            wait_until(lambda: b"FINISHED" in gcsctl(balancer.address, "--at=now", "jobs", "list"))
            cluster.kill_server()
    return url, before_the_end


def read(url, *arguments):
    command = [os.environ["GCSCTL"], f"--history={url}", *arguments]
    return subprocess.check_output(command, text=True, timeout=LIMIT_S)


def listed(url, *arguments):
    return json.loads(read(url, *arguments, "-o", "json"))


def test_gcsctl_tells_the_story(history):
    url, before_the_end = history
    death = re.search(r"^(\S+) +\d+ +NODE .* DEAD", read(url, "timeline"), re.MULTILINE)[1]
    actors = listed(url, f"--at=1s before {death}", "actors", "list")
    assert {one["name"]: one["state"] for one in actors}["Trainer-137"] == "ALIVE"

    followed = listed(url, "timeline", f"--since={death}")
    told = [(one["kind"], one["name"], one["change"]) for one in followed]
    story = [("ACTOR", "Trainer-137", "DEAD"), ("LEADER", "", "LEADS"), ("JOB", "", "FINISHED")]
    assert [event for event in told if event in story] == story
    assert re.search("ATTEMPT .* train +FAILED", read(url, "timeline", "--job=0x01000000"))
    assert "KEY" not in {kind for kind, _, _ in told}
    assert not any(gap["lacks_changes"] for gap in listed(url, "history")["gaps"])

    job = read(url, "jobs", "describe", "0x01000000")
    for part in ("when its driver exited", "of their time was waiting", "The slowest:", "'infer'"):
        assert part in job
    assert "ValueError: row 7 is malformed" in job
    attempts = {one["name"]: one for one in listed(url, "tasks", "events", "list")}
    assert "GPU" in read(
        url, f"--at={before_the_end}", "tasks", "describe", attempts["infer"]["task_id"]
    )
    traceback = read(url, "tasks", "describe", attempts["parse"]["task_id"])
    assert "row 7 is malformed" in traceback
    assert not re.search(r"\[\d+m", traceback)


@pytest.fixture
def page(history):
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--history-from={history[0]}", "--listen=127.0.0.1:0", f"--http={address}"]
    with Child([os.environ["GCSD"], *flags]) as server, sync_playwright() as playwright:
        server.wait_for_output("serving the history")
        # No name resolves, so the browser cannot call home.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=arguments
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://{address}")
        yield page
        assert errors == []


def row(page, text):
    return page.locator(".records tbody").filter(has_text=text)


def keep_picture(page, name):
    if folder := os.environ.get("GCS_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def test_the_status_page_tells_the_story(page):
    expect(row(page, "ALIVE")).to_contain_text("object_store_memory")
    expect(page.locator("#content")).not_to_contain_text("node:")
    keep_picture(page, "nodes")
    death = page.locator("#feed li").filter(has_text=re.compile(r"DEAD\s*node "))
    death.get_by_title("Show the records of this instant").click()
    expect(page.get_by_role("link", name="What followed")).to_be_visible()
    expect(page.get_by_label("Instant", exact=True)).not_to_be_empty()
    page.get_by_role("link", name="\N{MINUS SIGN}1 s").click()
    expect(row(page, "ALIVE")).to_have_count(2)
    page.locator("#tables").get_by_role("link", name="Actors").click()
    expect(row(page, "Trainer-137")).to_contain_text("ALIVE")
    expect(row(page, "hungry")).to_contain_text("GPU")
    expect(row(page, "broken")).to_contain_text("RuntimeError: the weights are missing")
    expect(page.locator("#feed")).to_contain_text(
        re.compile("node died.*LEADS.*FINISHED", re.DOTALL)
    )
    keep_picture(page, "actors")
    page.locator("#tables").get_by_role("link", name="Groups").click()
    expect(row(page, "gang")).to_contain_text("GPU")

    page.get_by_role("link", name="The end").click()
    expect(page.get_by_role("link", name="Newest first")).to_be_visible()
    page.locator("#tables").get_by_role("link", name="Jobs").click()
    page.locator("#content").get_by_role("link", name="0x01000000").click()
    expect(page.locator("#explanation")).to_contain_text("when its driver exited")
    expect(page.locator("#content tr").filter(has_text="infer").first).to_contain_text("ran 0 s")
    keep_picture(page, "job")
    page.locator("#content p").filter(has_text="row 7 is malformed").get_by_role("link").click()
    expect(page.locator("#explanation")).to_contain_text("row 7 is malformed")
    keep_picture(page, "task")
