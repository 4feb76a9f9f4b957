"""A head as KubeRay starts, probes, replaces and cleans up after it."""

import contextlib
import os
import signal
import uuid

import pytest
import requests
from ray._private.gcs_utils import cleanup_redis_storage

from harness import kuberay
from harness.children import Driver
from harness.machines import BRIDGE, Machine, bridge
from harness.programs import use_cluster
from harness.redis import Redis
from harness.standbys import Standby
from harness.waiting import LIMIT_S, wait_until

pytestmark = [pytest.mark.gcsd_only, pytest.mark.namespaces, pytest.mark.ray(since=61)]

PASSWORD = "secret"


def passes_probe(pod):
    url = f"http://{pod.ip}:{kuberay.PROBE['port']}{kuberay.PROBE['path']}"
    return requests.get(url, timeout=LIMIT_S).ok


def start_head(pod, redis, namespace):
    flags = [flag.replace("$REDIS_PASSWORD", PASSWORD) for flag in kuberay.HEAD_FLAGS]
    own = {
        "KUBERAY_GEN_RAY_START_CMD": " ".join(["ray", "start", *kuberay.HEAD_FLAGS]),
        "RAY_AUTH_TOKEN": os.environ["RAY_AUTH_TOKEN"],
        "RAY_CLOUD_INSTANCE_ID": f"ray-head-{pod.ip}",
        "RAY_CLUSTER_NAME": "ray",
        "RAY_CLUSTER_NAMESPACE": "default",
        "RAY_NODE_TYPE_NAME": "headgroup",
        "RAY_REDIS_ADDRESS": f"{BRIDGE}:{redis.port}",
        "RAY_external_storage_namespace": namespace,
        "REDIS_PASSWORD": PASSWORD,
    }
    assert own.keys() == kuberay.OWN_ENV
    pod.ray_start(*flags, env=kuberay.HEAD_ENV | own).wait_for_output("Ray runtime started")
    wait_until(lambda: passes_probe(pod), retry_on=OSError)


@pytest.mark.core
def test_probes_outlive_an_outage_the_pod_is_replaced_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("REDISCLI_AUTH", PASSWORD)
    monkeypatch.setenv("GCS_REDIS_PASSWORD", PASSWORD)
    namespace = str(uuid.uuid4())
    with Redis(tmp_path, "--bind", "0.0.0.0", "--requirepass", PASSWORD) as redis:
        with contextlib.ExitStack() as stack:
            stack.enter_context(bridge())
            first, second, worker = (stack.enter_context(Machine(n)) for n in (11, 12, 21))
            start_head(first, redis, namespace)
            store = f"redis://{redis.address}?namespace={namespace}"
            standby = stack.enter_context(Standby(tmp_path, store, host=BRIDGE))
            address = f"{BRIDGE}:{standby.port}"
            assert worker.ray_start(f"--address={address}", "--num-cpus=1").wait() == 0
            wait_until(lambda: passes_probe(worker), retry_on=OSError)

            redis.signal(signal.SIGSTOP)
            wait_until(lambda: not requests.get(f"http://{first.ip}:7380/readyz", timeout=LIMIT_S))
            standby.wait_for_output("waiting for the storage")
            wait_until(lambda: passes_probe(first) and passes_probe(worker))
            redis.signal(signal.SIGCONT)

            first.unplug()
            first.kill()
            start_head(second, redis, namespace)
            wait_until(lambda: passes_probe(worker))
            with Driver(
                address, use_cluster, within=worker.enter, _node_ip_address=worker.ip
            ) as job:
                assert job.result() == 1

        assert redis.keys()
        values = ["127.0.0.1", redis.port, PASSWORD, False, namespace]
        assert cleanup_redis_storage(**dict(zip(kuberay.CLEAN_UP, values, strict=True)))
        assert redis.keys() == set()
