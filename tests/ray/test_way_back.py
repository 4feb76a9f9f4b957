"""From gcsd to Ray's own server, with `gcsctl ray export`."""

import json
import os

import pytest
import ray
import requests
from ray import serve
from ray._private import services
from ray.experimental import internal_kv

from harness.children import run_driver
from harness.cluster import Cluster, free_port, stock_server
from harness.gcsctl import run_gcsctl
from harness.programs import Counter, in_group, placed, use_cluster
from harness.waiting import LIMIT_S, get, wait_until

pytestmark = pytest.mark.gcsd_only

LARGE = b"x" * 3 * 2**20


def export(store, to):
    flags = [f"--store={store}", f"--to={to}", f"--gcsd={os.environ['GCSD']}"]
    return run_gcsctl("127.0.0.1:1", "-o", "json", "ray", "export", *flags)


def leave_state(port):
    @serve.deployment(ray_actor_options={"num_cpus": 0})
    def greet():
        return "hello"

    serve.start(http_options={"host": "127.0.0.1", "port": port})
    serve.run(greet.bind())
    group = placed([{"slot": 1}], name="group", lifetime="detached")
    options = {"lifetime": "detached", "max_restarts": -1, "resources": {"slot": 1}}
    get(Counter.options(name="actor", **options, **in_group(group)).remote(10).add.remote())
    # Out of scope, and so dead, but lineage could revive it.
    made = Counter.options(max_restarts=-1, max_task_retries=-1).remote().large.remote()
    get(made)
    internal_kv._internal_kv_put(b"a:key", LARGE, namespace=b"kept")
    return ray.get_runtime_context().get_job_id()


def check_state(earlier_job_id, port):
    assert ray.get_runtime_context().get_job_id() > earlier_job_id
    assert internal_kv._internal_kv_get(b"a:key", namespace=b"kept") == LARGE
    assert ray.util.get_placement_group("group").wait(LIMIT_S)
    url = f"http://127.0.0.1:{port}"
    wait_until(lambda: requests.get(url, timeout=LIMIT_S).text == "hello", retry_on=OSError)
    assert use_cluster() == 1
    return get(ray.get_actor("actor").add.remote())


@pytest.mark.core
def test_a_stopped_cluster_returns_on_rays_own_server(redis, monkeypatch):
    store, port = f"redis://{redis.address}", free_port()
    with Cluster(redis=redis, resources={"slot": 1}) as cluster:
        job_id = run_driver(cluster.address, leave_state, port)
        assert b"leads the store" in export(store, f"{store}?namespace=stock").stderr

    assert b"holds a store of gcsd" in export(store, store).stderr
    assert (
        b"holds no Ray cluster" in export(f"{store}?namespace=typo", f"{store}?namespace=x").stderr
    )
    assert {key.partition("@")[0] for key in set(redis.keys())} == {"RAYdefault"}
    counts = json.loads(export(store, f"{store}?namespace=stock").stdout)
    assert (int(counts["groups"]), int(counts["nodes"])) == (1, 1)
    assert b"choose a new namespace" in export(store, f"{store}?namespace=stock").stderr

    monkeypatch.setenv("RAY_external_storage_namespace", "stock")
    with stock_server(), Cluster(redis=redis, resources={"slot": 1}) as cluster:
        assert run_driver(cluster.address, check_state, job_id, port) == 11


def test_actors_live_on_when_only_the_server_is_changed(redis, monkeypatch, tmp_path):
    store, port = f"disk:{tmp_path}/store", free_port()
    monkeypatch.setenv("GCS_STORE", store)
    with Cluster(redis=redis, resources={"slot": 1}) as cluster:
        job_id = run_driver(cluster.address, leave_state, port)
        assert b"in use" in export(store, f"redis://{redis.address}").stderr
        cluster.kill_server()
        # As an export that was interrupted would have left it.
        redis.run("SET", "RAYdefault@UnfinishedExport", "1")
        redis.run("HSET", "RAYdefault@NODE", "half", "written")
        assert export(store, f"redis://{redis.address}").returncode == 0
        with stock_server():
            cluster.start_server()
        assert run_driver(cluster.address, check_state, job_id, port) == 12


@pytest.mark.ray(since=57)
def test_the_rocksdb_of_rays_own_server_is_refused_with_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("RAY_gcs_storage", "rocksdb")
    monkeypatch.setenv("RAY_gcs_storage_path", str(tmp_path))
    gcsd = services.GCS_SERVER_EXECUTABLE
    with stock_server(), Cluster() as cluster, monkeypatch.context() as switched:
        cluster.kill_server()
        switched.setattr(services, "GCS_SERVER_EXECUTABLE", gcsd)
        cluster.launch_server()
        assert cluster.server_process.wait(LIMIT_S) == 1
        assert "run `gcsctl ray disable`" in cluster.server_errors()
        assert not (tmp_path / "gcsd").exists()
