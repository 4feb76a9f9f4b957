"""Requests that no Ray process sends. Ray's own server does not survive them."""

import grpc
import pytest

from harness.children import run_driver
from harness.cluster import Cluster
from harness.programs import use_cluster
from harness.server import METHODS, request_for
from harness.waiting import LIMIT_S

pytestmark = [pytest.mark.gcsd_only, pytest.mark.core]

LONG_POLLS = ("GcsSubscriberPoll", "WaitPlacementGroupUntilReady")
ANSWERS = {
    grpc.StatusCode.OK,
    grpc.StatusCode.ABORTED,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
}
# No id of Ray's has any of these lengths.
WRONG_IDS = (b"\x01", b"\x01" * 27, b"\x01" * 300)


@pytest.fixture(scope="module")
def cluster():
    """Has no driver in this process, which would not outlive a crash of the server."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def _check_that_the_server_lives(cluster):
    yield
    try:
        cluster.server.cluster_id()
    except grpc.RpcError:
        errors = cluster.server_errors()
        cluster.restart_server()
        pytest.fail(f"the server died:\n{errors[-2000:]}")


def id_paths(message, outer=()):
    """Yields the chain of fields that leads to each id in a message, at any depth."""
    for field in message.fields:
        if field.type == field.TYPE_BYTES and field.name.endswith(("_id", "_ids")):
            yield (*outer, field)
        elif field.message_type and field not in outer:
            yield from id_paths(field.message_type, (*outer, field))


def set_id(message, path, value):
    *parents, last = path
    for field in parents:
        message = getattr(message, field.name)
        if field.is_repeated:
            message = message[0] if message else message.add()
    if last.is_repeated:
        getattr(message, last.name).append(value)
    else:
        setattr(message, last.name, value)


def requests_with_wrong_ids(method):
    """Each id wrong by itself, and then all of them at once."""
    paths = list(id_paths(METHODS[method].input_type))
    for value in WRONG_IDS:
        for chosen in [*([path] for path in paths), paths]:
            request = request_for(method)
            for path in chosen:
                set_id(request, path, value)
            yield request


def assert_answered(server, method, requests):
    waits = method.endswith(LONG_POLLS)
    allowed = ANSWERS | ({grpc.StatusCode.DEADLINE_EXCEEDED} if waits else set())
    calls = [
        (each, server.send(method, each, timeout=1 if waits else LIMIT_S)) for each in requests
    ]
    for request, call in calls:
        assert call.code() in allowed, f"{call.details()}\n{request}"


def is_error(server, method, **fields):
    call = server.send(method, request_for(method, **fields))
    assert call.code() in ANSWERS
    return call.code() != grpc.StatusCode.OK or call.result().status.code != 0


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_request_is_answered(server, method):
    assert_answered(server, method, [request_for(method)])


@pytest.mark.parametrize("method", [m for m in METHODS if any(id_paths(METHODS[m].input_type))])
def test_ids_of_the_wrong_length_are_answered(server, method):
    assert_answered(server, method, requests_with_wrong_ids(method))


@pytest.mark.parametrize(
    ("method", "field"),
    [
        ("ActorInfoGcsService.GetActorInfo", "actor_id"),
        ("ActorInfoGcsService.KillActorViaGcs", "actor_id"),
        ("JobInfoGcsService.MarkJobFinished", "job_id"),
        ("NodeInfoGcsService.UnregisterNode", "node_id"),
        ("PlacementGroupInfoGcsService.RemovePlacementGroup", "placement_group_id"),
        ("WorkerInfoGcsService.GetWorkerInfo", "worker_id"),
    ],
)
def test_an_id_of_the_wrong_length_is_an_error(server, method, field):
    assert is_error(server, method, **{field: b"abc"})


def test_a_group_of_an_unknown_job_is_an_error(server):
    job_id = (9999).to_bytes(4, "little")
    group_id = b"g" * 14 + job_id
    bundle = {"bundle_id": {"placement_group_id": group_id}, "unit_resources": {"CPU": 1}}
    spec = {"placement_group_id": group_id, "creator_job_id": job_id, "bundles": [bundle]}
    method = "PlacementGroupInfoGcsService.CreatePlacementGroup"
    assert is_error(server, method, placement_group_spec=spec)


def test_an_autoscaler_that_is_ahead_of_the_server_gets_the_state(cluster, server):
    state = server.call(
        "AutoscalerStateService.GetClusterResourceState",
        last_seen_cluster_resource_state_version=10**9,
    ).cluster_resource_state
    assert cluster.head.node_id in [node.node_id.hex() for node in state.node_states]


def test_the_cluster_still_runs_a_job(server):
    assert run_driver(server.address, use_cluster) == 1
