import grpc
import pytest
from ray._private import services

from harness.children import Child, head_flags, node_flags, ray_command, run_driver
from harness.cluster import Cluster, free_port
from harness.programs import use_cluster
from harness.server import Server, request_for
from harness.waiting import LIMIT_S, wait_for_exit, wait_until


@pytest.mark.ray_stop
def test_stop_ends_the_daemons_that_start_left_running():
    port = free_port()
    address = f"127.0.0.1:{port}"
    with Server(address) as server:
        try:
            ray_command("start", *head_flags(port))
            ray_command("start", f"--address={address}", *node_flags())
            wait_until(lambda: len(server.live_nodes()) == 2)
            assert run_driver("auto", use_cluster) == 1
            pid = int(server.call("InternalKVGcsService.InternalKVGet", key=b"gcs_pid").value)
        finally:
            ray_command("stop")
        wait_for_exit(pid)
        with pytest.raises(grpc.RpcError):
            server.cluster_id()


@pytest.mark.gcsd_only
def test_sigterm_ends_the_server_cleanly():
    """Ray 2.61's own server can hang here."""
    with Cluster() as cluster:
        cluster.server_process.terminate()
        assert cluster.server_process.wait(LIMIT_S) == 0


def test_a_server_without_a_store_starts_a_new_cluster_and_refuses_the_old():
    with Cluster() as cluster:
        first_id = cluster.server.cluster_id()
        cluster.restart_server()
        assert cluster.server.cluster_id() != first_id
        assert cluster.server.nodes() == {}
        request = request_for("NodeInfoGcsService.CheckAlive")
        metadata = [("ray_cluster_id", first_id.hex())]
        refusal = cluster.server.send("NodeInfoGcsService.CheckAlive", request, metadata=metadata)
        assert refusal.code() == grpc.StatusCode.UNAUTHENTICATED


def test_an_unknown_flag_ends_the_server():
    with Child([services.GCS_SERVER_EXECUTABLE, "--no_such_flag=1"]) as server:
        assert server.wait() == 1
        assert "no_such_flag" in server.output().replace("-", "_")
