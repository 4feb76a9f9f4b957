"""A cluster comes back from a checkpoint after it has lost its server, its store and its nodes."""

import os
import shutil

import pytest
import ray
import requests
from ray import serve

from harness.children import head_flags, ray_start, run_driver
from harness.cluster import free_port
from harness.server import Server
from harness.waiting import LIMIT_S, wait_until

pytestmark = pytest.mark.gcsd_only


def deploy(port):
    @serve.deployment(ray_actor_options={"num_cpus": 0})
    def report_pid():
        return str(os.getpid())

    serve.start(http_options={"host": "127.0.0.1", "port": port})
    serve.run(report_pid.bind())
    return session_name()


def session_name():
    return ray._private.worker._global_node.session_name


@pytest.mark.core
def test_a_serve_application_answers_again_without_being_deployed(tmp_path):
    def answering_pid():
        reply = requests.get(f"http://127.0.0.1:{http_port}/", timeout=LIMIT_S)
        reply.raise_for_status()
        return int(reply.text)

    def checkpoints():
        return sorted((tmp_path / "bucket").glob("*/manifest.json"))

    http_port, port = free_port(), free_port()
    address = f"127.0.0.1:{port}"
    env = {
        "GCS_STORE": f"disk:{tmp_path}/store",
        "GCS_CHECKPOINT_TO": f"file://{tmp_path}/bucket",
        "GCS_CHECKPOINT_EVERY": "500ms",
        "GCS_RESTORE_FROM": f"file://{tmp_path}/bucket",
    }
    with ray_start(*head_flags(port), env=env), Server(address) as server:
        old_session = run_driver(address, deploy, http_port)
        old_pid, old_cluster, old_nodes = answering_pid(), server.cluster_id(), server.nodes()
        # The next may have been begun already.
        for _ in range(2):
            last = checkpoints()[-1:]
            wait_until(lambda last=last: checkpoints()[-1:] > last)
    shutil.rmtree(tmp_path / "store")

    with ray_start(*head_flags(port), env=env), Server(address) as server:
        assert wait_until(answering_pid, retry_on=requests.RequestException) != old_pid
        assert server.cluster_id() != old_cluster
        assert server.nodes().keys() - server.live_nodes().keys() == old_nodes.keys()
        assert run_driver(address, session_name) != old_session
