"""A second head on one store, while the first is alive."""

import grpc
import pytest
from ray._common.utils import reset_ray_address

from harness.children import RAY, Child, Driver, head_flags, ray_start, run_driver
from harness.cluster import free_port
from harness.gcsctl import gcsctl, heads, records, run_gcsctl
from harness.programs import use_cluster
from harness.release import MINOR
from harness.server import Server
from harness.standbys import Balancer
from harness.waiting import Gate, wait_for_value, wait_until

pytestmark = pytest.mark.gcsd_only

PASSIVE = 38


def put(server):
    return server.call("InternalKVGcsService.InternalKVPut", key=b"k", value=b"v").status.code


def is_leader(server):
    return server.call("NodeInfoGcsService.CheckAlive").is_leader


@pytest.mark.parametrize(
    "store", [pytest.param("redis", marks=[pytest.mark.core, pytest.mark.smoke]), "disk"]
)
def test_one_that_cannot_be_a_spare_is_refused_and_the_first_goes_on(
    store, redis, tmp_path_factory
):
    disk = f"disk:{tmp_path_factory.mktemp('store')}"
    env = {"GCS_STORE": disk if store == "disk" else f"redis://{redis.address}"}
    port = free_port()
    with ray_start(*head_flags(port), env=env), Server(f"127.0.0.1:{port}") as server:
        (first,) = wait_until(server.live_nodes)
        server_pid = server.call("InternalKVGcsService.InternalKVGet", key=b"gcs_pid").value
        files = tmp_path_factory.mktemp("r")
        flags = [*head_flags(free_port()), f"--temp-dir={files}"]
        with Child([*RAY, "start", "--block", *flags], env):
            wait_until(
                lambda: "".join(log.read_text() for log in files.glob("session_2*/logs/*.err")),
                lambda errors: f"already has a healthy head, the node {first}" in errors,
            )
        assert list(server.nodes()) == [first]
        if MINOR >= 54:
            assert (
                server.call("InternalKVGcsService.InternalKVGet", key=b"gcs_pid").value
                == server_pid
            )
        assert run_driver(server.address, use_cluster) == 1


@pytest.mark.core
@pytest.mark.ray(since=61)
def test_a_spare_is_passive_to_its_own_processes_until_the_heads_node_dies(redis, gate):
    env = {"GCS_STORE": f"redis://{redis.address}", "RAY_ENABLE_GCS_LEADER_ELECTION": "1"}
    ports = free_port(), free_port()
    with (
        ray_start(*head_flags(ports[0]), env=env) as first_head,
        Server(f"127.0.0.1:{ports[0]}") as first,
        Server(f"127.0.0.1:{ports[1]}") as second,
        Balancer(ports[1]) as balancer,
        Server(balancer.address) as stranger,
        Driver(first.address, Gate.pass_through, gate) as driver,
    ):
        assert b"no spare head" in run_gcsctl(first.address, "hand-over", "--head").stderr
        job_id = driver.job_id()
        reset_ray_address()
        with ray_start(*head_flags(ports[1]), env=env):
            for _ in range(2):
                assert (put(first), put(second), put(stranger)) == (0, PASSIVE, 0)
                assert (is_leader(first), is_leader(second)) == (True, False)
                assert len(stranger.nodes()) == len(heads(first.address)["spares"]) == 1
                # The store's lease moves, and the head stays.
                wait_until(lambda: gcsctl(first.address, "hand-over"), retry_on=AssertionError)
                wait_for_value(lambda: is_leader(first), True, retry_on=grpc.RpcError)

            first_head.kill()
            wait_for_value(lambda: is_leader(second), True, retry_on=grpc.RpcError)
            assert run_driver(second.address, use_cluster) == 1
            assert records(second.address, "jobs")[job_id]["end_reason"] == "NODE_DIED"
            assert b"NODE_DIED" in gcsctl(second.address, "jobs", "list")


@pytest.mark.ray(since=61)
def test_a_head_is_not_handed_over_to_a_spare_that_is_frozen(redis):
    env = {"GCS_STORE": f"redis://{redis.address}", "RAY_ENABLE_GCS_LEADER_ELECTION": "1"}
    port = free_port()
    address = f"127.0.0.1:{port}"
    with (
        ray_start(*head_flags(port), env=env),
        ray_start(*head_flags(free_port()), env=env) as spare,
    ):
        head_id = heads(address)["active"]["node_id"]
        next(process for process in spare.family() if process.name() == "raylet").suspend()
        wait_until(lambda: not heads(address)["spares"][0].get("is_ready"))
        refusal = run_gcsctl(address, "--timeout=3s", "hand-over", "--head")
        assert b"no spare head answers" in refusal.stderr
        assert heads(address)["active"]["node_id"] == head_id
