"""deploy/kubernetes and Kubernetes's tokens, on a real API server with KubeRay's operator."""

import re
import shutil
import subprocess
from pathlib import Path

import grpc
import pytest

from harness import kuberay
from harness.children import head_flags, node_flags, ray_start, run_driver
from harness.cluster import free_port
from harness.gcsctl import run_gcsctl
from harness.kubernetes import kubernetes
from harness.programs import use_cluster
from harness.server import Server
from harness.standbys import Standby

pytestmark = [pytest.mark.gcsd_only, pytest.mark.kubernetes]

MANIFESTS = Path(__file__).parents[2] / "deploy/kubernetes"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("kubernetes")) as api:
        yield api


def apply(api, name):
    """Into a namespace of its name."""
    api.kubectl("create", "namespace", name)
    api.kubectl("-n", name, "apply", "--validate=strict", "-k", MANIFESTS / name)


def container_of(pod):
    container = pod["spec"]["containers"][0]
    return container, {entry["name"]: entry.get("value") for entry in container["env"]}


def test_plain_gcsd_meets_the_restricted_policy(api):
    api.kubectl("create", "namespace", "strict")
    api.kubectl("label", "namespace", "strict", "pod-security.kubernetes.io/warn=restricted")
    api.kubectl("-n", "strict", "apply", "--warnings-as-errors", "-k", MANIFESTS / "gcsd")


def test_the_operator_gives_a_head_what_the_other_tests_assume(api):
    apply(api, "ray-cluster")
    head, env = container_of(api.wait_for("ray-cluster", "pods", "head"))
    assert head["args"][0].partition("ray start")[2].split() == kuberay.HEAD_FLAGS
    assert {name: env[name] for name in env.keys() - kuberay.OWN_ENV} == kuberay.HEAD_ENV
    assert env.keys() >= kuberay.OWN_ENV
    worker, _ = container_of(api.wait_for("ray-cluster", "pods", "worker"))
    for container in (head, worker):
        for probe in ("livenessProbe", "readinessProbe"):
            assert container[probe]["httpGet"] == kuberay.PROBE

    api.kubectl("-n", "ray-cluster", "delete", "raycluster", "ray", "--wait=false")
    job, _ = container_of(api.wait_for("ray-cluster", "jobs", "redis-cleanup")["spec"]["template"])
    call = job["args"][0].partition("cleanup_redis_storage(")[2]
    assert re.findall(r"(\w+)=[^=]", call) == kuberay.CLEAN_UP


def test_the_operator_makes_a_cluster_for_the_service(api):
    apply(api, "ray-service")
    _, env = container_of(api.wait_for("ray-service", "pods", "head"))
    assert env["RAY_REDIS_ADDRESS"] == "redis:6379"


@pytest.mark.parametrize("name", ["ray-cluster-with-standbys", "ray-service-with-standbys"])
def test_the_standbys_share_the_heads_store_and_the_workers_dial_them(api, name):
    apply(api, name)
    _, env = container_of(api.wait_for(name, "pods", "head"))
    store = f"redis://{env['RAY_REDIS_ADDRESS']}?namespace={env['RAY_external_storage_namespace']}"
    assert f"--store={store}" in api.kubectl("-n", name, "get", "statefulset", "gcsd", "-o", "json")
    worker, env = container_of(api.wait_for(name, "pods", "worker"))
    assert "--address=gcsd:7379" in worker["args"][0]
    assert env["RAY_ADDRESS"] == "gcsd:7379"


@pytest.fixture
def pod(api, monkeypatch):
    """Makes this look like a pod of the account `ray`, and returns the token of an outsider."""
    api.kubectl("create", "serviceaccount", "outsider")
    api.kubectl("apply", "--validate=strict", "-k", MANIFESTS / "ray-tokens")
    # The tests have mounts of their own.
    subprocess.run(["mount", "-t", "tmpfs", "secrets", "/var/run"], check=True)
    for owner in ("ray.io", "kubernetes.io"):
        folder = Path("/var/run/secrets", owner, "serviceaccount")
        folder.mkdir(parents=True)
        (folder / "token").write_text(api.kubectl("create", "token", "ray").strip())
        shutil.copy(api.certificate, folder / "ca.crt")
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    for name, value in {
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(api.port),
        "RAY_AUTH_MODE": "token",
        "RAY_ENABLE_K8S_TOKEN_AUTH": "true",
        "RAY_CLUSTER_NAMESPACE": "default",
        "RAY_CLUSTER_NAME": "ray",
    }.items():
        monkeypatch.setenv(name, value)
    yield api.kubectl("create", "token", "outsider").strip()
    subprocess.run(["umount", "/var/run"], check=True)


@pytest.mark.namespaces
def test_ray_runs_on_kubernetes_tokens_also_under_a_standby(api, pod, redis, tmp_path):
    _, env = container_of(api.wait_for("default", "pods", "head"))
    assert env["RAY_ENABLE_K8S_TOKEN_AUTH"] == "true"
    port, store = free_port(), f"redis://{redis.address}"
    address = f"127.0.0.1:{port}"
    with (
        ray_start(*head_flags(port, num_cpus=0), env={"GCS_STORE": store}),
        Standby(tmp_path, store, access="--kubernetes-auth=default/ray") as standby,
        ray_start(f"--address=127.0.0.1:{standby.port}", *node_flags()),
    ):
        assert run_driver(address, use_cluster) == 1
        member = api.kubectl("create", "token", "ray").strip()
        assert run_gcsctl(address, "hand-over", token=member).returncode == 0
        assert run_driver(address, use_cluster) == 1
        for token in (pod, "made-up"):
            with Server(address, token=token) as server, pytest.raises(grpc.RpcError) as refusal:
                server.cluster_id()
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
