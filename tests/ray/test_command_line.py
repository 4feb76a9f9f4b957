"""A cluster as an operator has it: started by `ray start`, and used from outside."""

import json
import os
import sys
from types import SimpleNamespace

import pytest
import requests
from ray.job_submission import JobStatus, JobSubmissionClient

from harness.children import Driver, head_flags, node_flags, ray_command, ray_start, run_driver
from harness.cluster import free_port
from harness.programs import Counter, where
from harness.server import Server
from harness.waiting import LIMIT_S, get, wait_for_value, wait_until


@pytest.fixture(scope="module")
def started():
    port, dashboard_port = free_port(), free_port()
    address = f"127.0.0.1:{port}"
    with (
        ray_start(*head_flags(port, dashboard_port=dashboard_port)),
        ray_start(f"--address={address}", '--resources={"joined": 2}', *node_flags()),
        Server(address) as server,
    ):
        wait_until(lambda: len(server.live_nodes()) == 2)
        dashboard = f"http://127.0.0.1:{dashboard_port}"
        yield SimpleNamespace(address=address, dashboard=dashboard, server=server)


def page(started, path):
    headers = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
    reply = requests.get(started.dashboard + path, headers=headers, timeout=LIMIT_S)
    reply.raise_for_status()
    return reply.json()["data"]


def ray_list(started, *arguments):
    output = ray_command("list", *arguments, "--format=json", f"--address={started.dashboard}")
    return json.loads(next(line for line in output.splitlines() if line.startswith("[{")))


def run_on_joined_node():
    return get(where.options(resources={"joined": 1}).remote())


def keep_actors(name, gate):
    running = Counter.options(name=name, resources={"joined": 1}).remote()
    waiting = Counter.options(resources={"scarce": 1}).remote()
    get(running.add.remote())
    gate.pass_through()
    return waiting._actor_id.hex()


@pytest.mark.core
def test_a_node_started_with_an_address_joins_and_takes_work(started):
    node = started.server.nodes()[run_driver(started.address, run_on_joined_node)]
    assert not node.is_head_node


@pytest.mark.core
def test_status_shows_usage_and_demand(started, gate):
    with Driver(started.address, keep_actors, "counted", gate):
        gate.wait_for_arrival()
        wait_until(
            lambda: ray_command("status", f"--address={started.address}"),
            lambda status: "1.0/2.0 joined" in status and "{'scarce': 1.0}: 1+ pending" in status,
        )


def test_list_shows_nodes_and_filters_actors(started, gate):
    assert {row["node_id"] for row in ray_list(started, "nodes")} == set(started.server.nodes())
    with Driver(started.address, keep_actors, "listed", gate) as driver:
        gate.wait_for_arrival()
        filters = ["--filter=state=ALIVE", f"--filter=job_id={driver.job_id()}"]
        assert [row["name"] for row in ray_list(started, "actors", *filters)] == ["listed"]


@pytest.mark.core
def test_a_submitted_job_runs_in_its_directory_and_is_recorded(started, tmp_path):
    (tmp_path / "main.py").write_text(
        "import ray\nprint('the answer is', ray.get(ray.remote(lambda: 6 * 7).remote()))\n"
    )
    flags = [f"--address={started.dashboard}", f"--working-dir={tmp_path}", "--submission-id=sum"]
    assert "the answer is 42" in ray_command(
        "job", "submit", *flags, "--", sys.executable, "main.py"
    )

    method = "JobInfoGcsService.GetAllJobInfo"
    (job,) = started.server.call(method, job_or_submission_id="sum").job_info_list
    assert job.job_info.status == "SUCCEEDED"
    assert job.job_info.entrypoint.endswith("main.py")


def test_a_submitted_job_that_fails_keeps_its_exit_code_and_log(started):
    client = JobSubmissionClient(started.dashboard)
    job = client.submit_job(entrypoint="echo giving up; exit 3")
    wait_for_value(lambda: client.get_job_status(job), JobStatus.FAILED)
    assert client.get_job_info(job).driver_exit_code == 3
    assert "giving up" in client.get_job_logs(job)


def test_a_submitted_job_can_be_stopped_and_deleted(started):
    client = JobSubmissionClient(started.dashboard)
    job = client.submit_job(entrypoint="sleep infinity")
    wait_for_value(lambda: client.get_job_status(job), JobStatus.RUNNING)
    assert client.stop_job(job)
    wait_for_value(lambda: client.get_job_status(job), JobStatus.STOPPED)
    assert client.delete_job(job)
    assert job not in [each.submission_id for each in client.list_jobs()]


@pytest.mark.core
def test_the_dashboard_shows_each_node_with_its_usage(started):
    def reporting():
        nodes = page(started, "/nodes?view=summary")["summary"]
        return {node["raylet"]["nodeId"] for node in nodes if "mem" in node}

    wait_for_value(reporting, set(started.server.live_nodes()))


def test_the_dashboard_follows_an_actor_to_its_death(started, gate):
    def shown():
        actors = page(started, "/logical/actors")["actors"].values()
        return [(each["className"], each["state"]) for each in actors if each["name"] == "shown"]

    with Driver(started.address, keep_actors, "shown", gate):
        wait_for_value(shown, [("Counter", "ALIVE")])
    wait_for_value(shown, [("Counter", "DEAD")])
