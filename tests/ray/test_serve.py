import os
import signal

import pytest
import requests
from ray import serve

from harness.cluster import Cluster, free_port
from harness.waiting import LIMIT_S, wait_until


@pytest.mark.core
def test_an_application_answers_through_a_server_restart_and_then_heals(redis):
    @serve.deployment(health_check_period_s=1, ray_actor_options={"num_cpus": 0})
    def report_pid():
        return str(os.getpid())

    def answering_pid():
        reply = requests.get(f"http://127.0.0.1:{port}/", timeout=LIMIT_S)
        reply.raise_for_status()
        return int(reply.text)

    port = free_port()
    with Cluster(redis=redis) as cluster:
        cluster.connect()
        serve.start(http_options={"host": "127.0.0.1", "port": port})
        serve.run(report_pid.bind())
        pid = answering_pid()

        cluster.kill_server()
        assert {answering_pid() for _ in range(20)} == {pid}
        cluster.start_server()
        assert {answering_pid() for _ in range(20)} == {pid}

        os.kill(pid, signal.SIGKILL)
        assert wait_until(answering_pid, retry_on=requests.RequestException) != pid
