"""A cluster survives its head, with no command typed. It prints how long each part takes."""

import contextlib
import signal
import sys
import time

import grpc
import pytest
import ray
import requests

from harness.gcsctl import gcsctl, heads
from harness.machines import BRIDGE, Machine
from harness.postgres import Postgres
from harness.server import Server
from harness.site import ADDRESS, HAPROXY, Site
from harness.waiting import LIMIT_S, wait_until

pytestmark = [pytest.mark.gcsd_only, pytest.mark.namespaces, pytest.mark.ray(since=61)]


@pytest.fixture(scope="class")
def site(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        site = Site(stack, tmp_path_factory.mktemp("site"))
        site.start()
        yield site


def assert_passive(machine):
    """Asks as one of the head's own processes."""
    program = f"from {__name__} import wait_until_passive as wait; wait('{machine.ip}:6379')"
    asker = machine.start([sys.executable, "-c", program])
    assert asker.wait() == 0, asker.output()


def wait_until_passive(address):
    with Server(address) as server:
        reply = wait_until(
            lambda: server.call("InternalKVGcsService.InternalKVPut", key=b"late", value=b"1"),
            retry_on=grpc.RpcError,
        )
        assert reply.status.code == 38
        assert not server.call("NodeInfoGcsService.CheckAlive").is_leader


def read_keepalive():
    return [
        ray._config.grpc_client_keepalive_time_ms(),
        ray._config.grpc_client_keepalive_timeout_ms(),
    ]


FAULTS = {
    "killed": (Machine.kill, None),
    "frozen": (Machine.freeze, Machine.thaw),
    "cut off": (Machine.unplug, Machine.plug),
    "handed over": (lambda _: gcsctl(ADDRESS, "hand-over", "--head"), lambda _: None),
}


class TestBehindHaproxy:
    @pytest.mark.parametrize("way", [pytest.param("there", marks=pytest.mark.core), "back"])
    def test_a_killed_head_is_replaced_and_returns_as_the_spare(self, site, way):
        self.replace_head(site, "killed")

    @pytest.mark.parametrize("way", ["there", "back"])
    @pytest.mark.parametrize("fault", list(FAULTS)[1:])
    def test_a_head_that_comes_back_to_life_stays_passive(self, site, fault, way):
        self.replace_head(site, fault)

    def test_drivers_are_handed_a_shorter_keepalive(self, site):
        assert site.drive(read_keepalive).result() == [60_000, 20_000]

    def test_while_the_store_is_down_the_servers_are_reached_and_no_head_moves(self, site):
        def is_unready(head):
            return not requests.get(f"http://{head.ip}:7380/readyz", timeout=LIMIT_S).ok

        before = heads(ADDRESS)
        site.redis.signal(signal.SIGSTOP)
        try:
            wait_until(lambda: all(map(is_unready, site.heads)))
            site.balancer.wait_for_output("backend 'ready' has no server available")
            with Server(ADDRESS) as server:
                wait_until(server.cluster_id, retry_on=grpc.RpcError)
        finally:
            site.redis.signal(signal.SIGCONT)
        site.wait_for_head(site.heads[0], time.monotonic())
        assert heads(ADDRESS)["active"]["node_id"] == before["active"]["node_id"]

    @staticmethod
    def replace_head(site, fault):
        head, spare = site.heads
        strike, recover = FAULTS[fault]
        assert_passive(spare)
        since = time.monotonic()
        strike(head)
        site.wait_for_head(spare, since)
        if recover:
            recover(head)
            assert_passive(head)
            head.kill()
        site.start_spare(head)
        site.heads.reverse()


def test_on_postgresql_a_killed_head_is_replaced_there_and_back(tmp_path):
    with contextlib.ExitStack() as stack:
        site = Site(stack, tmp_path)
        del site.head_env["RAY_REDIS_ADDRESS"]
        site.head_env["GCS_STORE"] = stack.enter_context(Postgres(BRIDGE)).url
        site.start()
        for _ in range(2):
            TestBehindHaproxy.replace_head(site, "killed")


def test_keepalive_frees_all_from_a_frozen_head_behind_a_balancer_that_keeps_connections(tmp_path):
    # All connections lead to the first head, and only those to its dashboard are closed.
    keeping = HAPROXY.read_text().replace("on-marked-down shutdown-sessions", "", 2)
    config = tmp_path / "haproxy.cfg"
    config.write_text(keeping.replace("mode tcp", "mode tcp\n    balance first"))
    env = {f"RAY_grpc_client_keepalive_{name}_ms": "10000" for name in ("time", "timeout")}
    # A driver's call would otherwise raise after 60 s.
    env["RAY_gcs_server_request_timeout_seconds"] = "600"
    with contextlib.ExitStack() as stack:
        site = Site(stack, tmp_path, config, env)
        site.start()
        since = time.monotonic()
        site.heads[0].freeze()
        site.wait_for_head(site.heads[1], since)
