"""A rolling upgrade from a released gcsd to this one, under a running cluster."""

import os
import re
import shutil
import signal

import pytest
import ray
from ray._private import services
from ray.experimental import internal_kv

from harness.children import Child, head_flags, ray_start
from harness.cluster import NAMESPACE, Cluster, free_port
from harness.gcsctl import gcsctl
from harness.standbys import Balancer, Standby, Workload, join, port_of
from harness.waiting import get, wait_until

pytestmark = [pytest.mark.gcsd_only, pytest.mark.upgrade]


@pytest.fixture
def released():
    return os.environ["GCS_RELEASED"]


def test_standbys_and_then_the_heads_server_are_replaced(released, redis, tmp_path, monkeypatch):
    store, new = f"redis://{redis.address}", services.GCS_SERVER_EXECUTABLE
    monkeypatch.setenv("GCS_STORE", store)
    monkeypatch.setattr(
        services, "GCS_SERVER_EXECUTABLE", shutil.copy(released, tmp_path / "gcs_server")
    )
    with (
        Cluster(num_cpus=0) as cluster,
        Standby(tmp_path, store, program=released) as old_standby,
        Standby(tmp_path, store, program=new) as new_standby,
        Balancer(port_of(cluster.address), old_standby.port, new_standby.port) as balancer,
        join(balancer.address, "a"),
        join(balancer.address, "b"),
    ):
        ray.init(address=balancer.address, namespace=NAMESPACE)
        workload = Workload()
        try:
            workload.wait_for_progress()
            old_standby.process.send_signal(signal.SIGTERM)
            assert old_standby.wait() == 0
            gcsctl(balancer.address, "hand-over")
            new_standby.wait_for_output("serving")
            workload.wait_for_progress()
            # The way back: the old server has followed what the new one wrote.
            wait_until(lambda: gcsctl(balancer.address, "hand-over"), retry_on=AssertionError)
            workload.wait_for_progress()
            cluster.kill_server()
            monkeypatch.setattr(services, "GCS_SERVER_EXECUTABLE", new)
            cluster.start_server()
            workload.wait_for_progress()
            new_standby.kill()
            workload.wait_for_progress()
        finally:
            workload.stop()
        for name in workload.created:
            assert get(ray.get_actor(name).add.remote()) == 2
            assert internal_kv._internal_kv_get(name.encode()) == b"made"
        assert len(cluster.server.live_nodes()) == len(cluster.server.nodes()) == 3
        ray.shutdown()


def test_an_old_server_and_spare_heads_never_meet(released, redis, tmp_path):
    store = f"redis://{redis.address}"
    env = {"GCS_STORE": store, "RAY_ENABLE_GCS_LEADER_ELECTION": "1"}
    with (
        ray_start(*head_flags(free_port()), env=env) as head,
        Standby(tmp_path, store, program=released, is_awaited=False) as standby,
    ):
        wait_until(lambda: re.search("standing by|upgrade gcsd", standby.output()))
        head.kill()
        assert standby.wait() == 1
        assert "upgrade gcsd to serve the spare heads" in standby.output()

    store += "?namespace=led-by-the-old"
    flags = [
        f"--gcs_server_port={free_port()}",
        "--node-ip-address=127.0.0.1",
        f"--node-id={'a' * 56}",
    ]
    with Standby(tmp_path, store, program=released, is_awaited=False) as leader:
        leader.wait_for_output("serving")
        with Child([services.GCS_SERVER_EXECUTABLE, *flags], env | {"GCS_STORE": store}) as server:
            assert server.wait() == 1
            assert re.search("knows no spare heads|would not understand", server.output())
