"""Reports that the test writes itself, so that their order and number are exact."""

import os

import pytest
from ray.core.generated import common_pb2, gcs_pb2

from harness.cluster import Cluster
from harness.release import MINOR
from harness.waiting import wait_for_value

KEPT = 4


@pytest.fixture(scope="module")
def cluster():
    with Cluster(config={"task_events_max_num_task_in_gcs": KEPT}) as cluster:
        yield cluster


@pytest.fixture
def job(server):
    job_id = server.call("JobInfoGcsService.GetNextJobID").job_id.to_bytes(4, "little")
    server.call("JobInfoGcsService.AddJob", data={"job_id": job_id})
    return job_id


def attempt(job, name, state, time_ns):
    return gcs_pb2.TaskEvents(
        task_id=(task_id := os.urandom(20) + job),
        job_id=job,
        task_info={"name": name, "task_id": task_id, "job_id": job},
        state_updates={"state_ts_ns": {common_pb2.TaskStatus.Value(state): time_ns}},
    )


def report(server, *events, **data):
    server.call("TaskInfoGcsService.AddTaskEventData", data={"events_by_task": events, **data})


def query(server, job):
    filters = {"job_filters": [{"job_id": job}]}
    return server.call("TaskInfoGcsService.GetTaskEvents", filters=filters)


def names(server, job):
    return {events.task_info.name for events in query(server, job).events_by_task}


def test_an_attempt_that_its_worker_dropped_is_counted_and_stays_out(server, job):
    lost = attempt(job, "lost", "FINISHED", 1)
    report(server, lost)
    report(server, dropped_task_attempts=[{"task_id": lost.task_id}], job_id=job)
    report(server, lost)
    assert names(server, job) == set()
    assert query(server, job).num_status_task_events_dropped == 1


def test_events_from_the_aggregator_make_one_attempt(server, job):
    task = {"task_id": os.urandom(20) + job, "job_id": job}
    function = {"python_function_descriptor": {"class_name": "m.A", "function_name": "m.A.f"}}
    finished = {"state": "FINISHED", "timestamp": {"seconds": 2, "nanos": 3}}
    progress = {"task_lifecycle_event": {**task, "worker_pid": 7, "state_transitions": [finished]}}
    if MINOR == 50:
        states = {common_pb2.FINISHED: finished["timestamp"]}
        progress = {"task_execution_event": {**task, "worker_pid": 7, "task_state": states}}
    events = [
        {"event_type": next(iter(progress)).upper(), **progress},
        {
            "event_type": "TASK_DEFINITION_EVENT",
            "task_definition_event": {**task, "task_name": "name", "task_func": function},
        },
        {
            "event_type": "TASK_PROFILE_EVENT",
            "task_profile_events": {**task, "profile_events": {"events": [{"event_name": "span"}]}},
        },
    ]
    server.call("RayEventExportGcsService.AddEvents", events_data={"events": events})

    (merged,) = query(server, job).events_by_task
    assert merged.task_info.func_or_class_name == "A.f"
    assert merged.state_updates.worker_pid == 7
    assert merged.state_updates.state_ts_ns == {common_pb2.FINISHED: 2_000_000_003}
    assert [span.event_name for span in merged.profile_events.events] == ["span"]


def test_the_oldest_finished_attempts_make_way_first(server, job):
    finished = [attempt(job, f"finished-{i}", "FINISHED", (10 + i) * 10**9) for i in range(6)]
    report(server, attempt(job, "running", "RUNNING", 1), *finished)
    expected = {"running", "finished-3", "finished-4", "finished-5"}
    wait_for_value(lambda: names(server, job), expected)
    assert query(server, job).num_status_task_events_dropped == 3
