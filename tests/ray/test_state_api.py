import os
import signal

import pytest
import ray
from ray.util import state

from harness.children import Driver, run_driver
from harness.cluster import Cluster
from harness.programs import Counter, echo, hold, placed
from harness.waiting import LIMIT_S, get, wait_for_value, wait_until


@pytest.fixture(scope="module", autouse=True)
def cluster():
    config = {
        "task_events_report_interval_ms": 100,
        "gcs_mark_task_failed_on_job_done_delay_ms": 500,
    }
    with Cluster(num_cpus=2, dashboard=True, config=config) as cluster:
        cluster.connect()
        yield cluster


def listed(lister, *filters, **equal):
    filters = [*filters, *((key, "=", value) for key, value in equal.items())]
    # Ray takes nodes and workers that the server filtered out for missing ones.
    strict = lister not in (state.list_nodes, state.list_workers)
    return lister(
        filters=filters, detail=True, limit=1000, timeout=LIMIT_S, raise_on_missing_output=strict
    )


def column(field, lister, *filters, **equal):
    return sorted(row[field] for row in listed(lister, *filters, **equal))


def wait_for_task_states(name, expected):
    wait_for_value(lambda: column("state", state.list_tasks, name=name), expected)
    return listed(state.list_tasks, name=name)


@pytest.mark.core
def test_actors_are_filtered_by_state_job_and_id(server):
    @ray.remote(num_cpus=0)
    class Listed:
        def __repr__(self):
            return "a listed actor"

    alive, dead = Listed.options(name="alive").remote(), Listed.options(name="dead").remote()
    waiting = Listed.options(name="waiting", resources={"nowhere": 1}).remote()
    server.wait_for_actor(alive, "ALIVE")
    server.wait_for_actor(dead, "ALIVE")
    server.wait_for_actor(waiting, "PENDING_CREATION")
    ray.kill(dead)
    server.wait_for_actor(dead, "DEAD")

    def names(*filters, **equal):
        return column("name", state.list_actors, *filters, class_name=class_name, **equal)

    class_name = server.actor(alive).class_name
    assert names(state="ALIVE") == ["alive"]
    assert names(("state", "!=", "ALIVE")) == ["dead", "waiting"]
    assert names(job_id=ray.get_runtime_context().get_job_id()) == ["alive", "dead", "waiting"]
    assert names(job_id="ffff0000") == []
    assert names(actor_id=dead._actor_id.hex()) == ["dead"]
    assert state.get_actor(alive._actor_id.hex()).repr_name == "a listed actor"
    ray.kill(waiting)


def test_nodes_are_filtered_by_state_and_id(cluster, add_node):
    node = add_node(node_name="doomed")
    cluster.kill_node(node)
    assert column("node_id", state.list_nodes, state="ALIVE") == [cluster.head.node_id]
    assert column("node_id", state.list_nodes, node_name="doomed") == [node.node_id]
    assert column("state", state.list_nodes, node_id=node.node_id) == ["DEAD"]
    assert state.get_node(cluster.head.node_id).is_head_node


def test_groups_are_filtered_by_state():
    kept = placed([{"CPU": 0.1}], name="kept")
    removed = placed([{"CPU": 0.1}], name="removed")
    ray.util.remove_placement_group(removed)
    assert column("name", state.list_placement_groups, state="CREATED") == ["kept"]
    assert column("name", state.list_placement_groups, state="REMOVED") == ["removed"]
    assert state.get_placement_group(kept.id.hex()).bundles[0]["unit_resources"] == {"CPU": 0.1}
    ray.util.remove_placement_group(kept)


def test_a_dead_worker_keeps_its_details_and_gains_its_exit(cluster):
    actor = Counter.remote()
    pid = get(actor.pid.remote())
    wait_for_value(lambda: column("is_alive", state.list_workers, pid=pid), [True])
    os.kill(pid, signal.SIGKILL)
    wait_for_value(lambda: column("is_alive", state.list_workers, pid=pid), [False])

    (worker,) = listed(state.list_workers, pid=pid)
    assert (worker.exit_type, worker.worker_type) == ("SYSTEM_ERROR", "WORKER")
    assert worker.node_id == cluster.head.node_id
    assert worker.end_time_ms >= worker.start_time_ms > 0
    assert pid not in column("pid", state.list_workers, is_alive=True)


def own_job_id():
    return ray.get_runtime_context().get_job_id()


def test_jobs_are_listed_with_their_status(server):
    finished = run_driver(server.address, own_job_id)
    wait_for_value(lambda: column("status", state.list_jobs, job_id=finished), ["SUCCEEDED"])
    assert column("status", state.list_jobs, job_id=own_job_id()) == ["RUNNING"]


def test_a_job_shows_whether_it_has_tasks_running(server, gate):
    def is_running_tasks():
        method = "JobInfoGcsService.GetAllJobInfo"
        (job,) = server.call(method, job_or_submission_id=own_job_id()).job_info_list
        return job.is_running_tasks if job.HasField("is_running_tasks") else None

    task = hold.remote(gate)
    wait_for_value(is_running_tasks, True)
    gate.open()
    get(task)
    wait_for_value(is_running_tasks, False)


@pytest.mark.core
def test_a_task_is_followed_from_waiting_to_finished(cluster, gate):
    last = echo.options(name="follower").remote(hold.options(name="leader").remote(gate))
    wait_for_task_states("leader", ["RUNNING"])
    wait_for_task_states("follower", ["PENDING_ARGS_AVAIL"])
    gate.open()
    get(last)

    (task,) = wait_for_task_states("leader", ["FINISHED"])
    assert (task.type, task.node_id) == ("NORMAL_TASK", cluster.head.node_id)
    assert task.worker_pid == gate.wait_for_arrival()
    assert {"PENDING_ARGS_AVAIL", "RUNNING", "FINISHED"} <= {e["state"] for e in task.events}


@pytest.mark.core
def test_tasks_are_filtered_by_state_id_job_and_actor():
    @ray.remote
    def fail():
        raise ValueError("listed failure")

    actor = Counter.remote()
    good, bad = echo.options(name="mixed").remote(1), fail.options(name="mixed").remote()
    get(actor.add.options(name="mixed").remote())
    wait_for_task_states("mixed", ["FAILED", "FINISHED", "FINISHED"])

    def ids(*filters, **equal):
        return column("task_id", state.list_tasks, *filters, name="mixed", **equal)

    assert ids(state="FAILED") == ids(("state", "!=", "FINISHED")) == [bad.task_id().hex()]
    assert ids(task_id=good.task_id().hex()) == [good.task_id().hex()]
    assert len(ids(job_id=own_job_id())) == 3
    assert ids(job_id="ffff0000") == []
    actor_id = actor._actor_id.hex()
    assert column("type", state.list_tasks, name="mixed", actor_id=actor_id) == ["ACTOR_TASK"]
    failed = state.get_task(bad.task_id().hex())
    assert failed.error_type == "TASK_EXECUTION_EXCEPTION"
    assert "listed failure" in failed.error_message


def test_each_attempt_of_a_task_is_listed(gate):
    result = hold.options(name="retried", max_retries=1).remote(gate)
    os.kill(gate.wait_for_arrival(), signal.SIGKILL)
    gate.open()
    get(result)
    attempts = wait_for_task_states("retried", ["FAILED", "FINISHED"])
    assert {task.attempt_number: task.error_type for task in attempts} == {
        0: "WORKER_DIED",
        1: None,
    }


def leave_a_task_waiting(gate):
    task = echo.options(name="abandoned", resources={"nowhere": 1}).remote(1)
    gate.pass_through()
    return task.hex()


def test_the_unfinished_tasks_of_a_dead_job_are_marked_failed(server, gate):
    with Driver(server.address, leave_a_task_waiting, gate):
        wait_for_task_states("abandoned", ["PENDING_NODE_ASSIGNMENT"])
    (task,) = wait_for_task_states("abandoned", ["FAILED"])
    assert task.error_type == "WORKER_DIED"


@ray.remote
def many():
    pass


def test_a_limit_cuts_a_listing_and_a_summary_counts_it_all():
    get([many.remote() for _ in range(20)])
    wait_for_task_states("many", ["FINISHED"] * 20)
    filters = [("name", "=", "many")]
    cut = state.list_tasks(filters=filters, limit=5, timeout=LIMIT_S, raise_on_missing_output=False)
    assert len(cut) == 5
    summary = state.summarize_tasks(timeout=LIMIT_S)["cluster"]["summary"]
    assert summary["many"]["state_counts"] == {"FINISHED": 20}


def test_the_timeline_shows_a_tasks_execution():
    get(echo.options(name="timed").remote(1))
    wait_until(lambda: any(event["cat"] == "task::timed" for event in ray.timeline()))
