import pytest
import ray
from ray._common.utils import reset_ray_address
from ray._private import services
from ray._private.gcs_utils import cleanup_redis_storage
from ray.experimental import internal_kv

from harness.children import head_flags, node_flags, ray_start, run_driver
from harness.cluster import Cluster, free_port
from harness.programs import Counter, in_group, placed, use_cluster
from harness.server import Server
from harness.waiting import LIMIT_S, get

DISK = pytest.param("disk", marks=pytest.mark.gcsd_only)
POSTGRES = pytest.param("postgres", marks=[pytest.mark.gcsd_only, pytest.mark.core])
ROCKSDB = pytest.param("rocksdb", marks=[pytest.mark.gcsd_only, pytest.mark.ray(since=57)])


@pytest.fixture
def store_env(request, tmp_path):
    """The environment that selects the store named by the parameter."""
    directory = tmp_path / "store"
    if request.param == "disk":
        return {"GCS_STORE": f"disk:{directory}"}
    if request.param == "postgres":
        return {"GCS_STORE": request.getfixturevalue("postgres").url}
    if request.param == "rocksdb":
        return {"RAY_gcs_storage": "rocksdb", "RAY_gcs_storage_path": str(directory)}
    return {"RAY_REDIS_ADDRESS": request.getfixturevalue("redis").address}


def leave_state(resources):
    group = placed([resources], name="group", lifetime="detached")
    options = {"name": "actor", "lifetime": "detached", **in_group(group)}
    get(Counter.options(resources=resources, **options).remote().add.remote())
    internal_kv._internal_kv_put(b"a:key", b"value", namespace=b"kept")
    return ray.get_runtime_context().get_job_id()


def check_state(earlier_job_id):
    assert ray.get_runtime_context().get_job_id() != earlier_job_id
    assert internal_kv._internal_kv_get(b"a:key", namespace=b"kept") == b"value"
    assert ray.util.get_placement_group("group").wait(LIMIT_S)
    assert get(ray.get_actor("actor").add.remote()) == 2
    assert use_cluster() == 1


def session_name(server):
    method = "InternalKVGcsService.InternalKVGet"
    return server.call(method, namespace=b"session", key=b"session_name").value


@pytest.mark.parametrize("store_env", ["redis", DISK, POSTGRES, ROCKSDB], indirect=True)
def test_a_second_head_takes_over_the_running_cluster(store_env):
    port = free_port()
    address = f"127.0.0.1:{port}"
    with (
        Server(address) as server,
        ray_start(*head_flags(port), env=store_env) as first_head,
        ray_start(f"--address={address}", '--resources={"joined": 1}', *node_flags()),
    ):
        job_id = run_driver(address, leave_state, {"joined": 1})
        server.wait_for_job_end(job_id)
        cluster_id = server.cluster_id()
        (first_id,) = (key for key, node in server.live_nodes().items() if node.is_head_node)
        first_head.kill()
        # A replacement machine would not have the file in which the first head left its address.
        reset_ray_address()

        with ray_start(*head_flags(port), env=store_env):
            server.wait_until_serving()
            server.wait_for_node(first_id, "DEAD")
            assert server.cluster_id() == cluster_id
            run_driver(address, check_state, job_id)
            assert len(server.live_nodes()) == 2


@pytest.mark.parametrize("store_env", [DISK, ROCKSDB], indirect=True)
def test_a_store_on_disk_survives_a_killed_server(store_env, monkeypatch, tmp_path):
    for name, value in store_env.items():
        monkeypatch.setenv(name, value)
    with Cluster(resources={"slot": 1}) as cluster:
        job_id = run_driver(cluster.address, leave_state, {"slot": 1})
        cluster.restart_server()
        run_driver(cluster.address, check_state, job_id)
    assert {path.name for path in (tmp_path / "store").iterdir()} - {"session_name"}


def test_rays_clean_up_removes_every_key_of_its_namespace(redis, monkeypatch):
    monkeypatch.setenv("RAY_external_storage_namespace", "mine")
    redis.run("SET", "RAYother@KV", "kept")
    with Cluster(redis=redis, resources={"slot": 1}) as cluster:
        run_driver(cluster.address, leave_state, {"slot": 1})
        mirrored = redis.run("HGET", "RAYmine@KV", "@namespace_session:session_name")
        assert mirrored == [session_name(cluster.server).decode()]

    assert cleanup_redis_storage("127.0.0.1", redis.port, "", False, "mine")
    assert redis.keys() == {"RAYother@KV"}


@pytest.mark.gcsd_only
def test_stock_rays_data_is_imported_only_on_request_and_left_in_place(redis, monkeypatch):
    def content(keys):
        return {key: redis.content(key) for key in keys}

    gcsd = services.GCS_SERVER_EXECUTABLE
    monkeypatch.setattr(services, "GCS_SERVER_EXECUTABLE", f"{gcsd}.stock")
    with Cluster(redis=redis, resources={"slot": 1}) as cluster:
        job_id = run_driver(cluster.address, leave_state, {"slot": 1})
        cluster.server.wait_for_job_end(job_id)
        cluster_id = cluster.server.cluster_id()
        cluster.kill_server()
        original = content(redis.keys())

        with monkeypatch.context() as switched:
            switched.setattr(services, "GCS_SERVER_EXECUTABLE", gcsd)
            cluster.launch_server()
            assert cluster.server_process.wait(LIMIT_S) == 1
            assert "GCS_IMPORT_RAY=1" in cluster.server_errors()
            assert content(redis.keys()) == original

            switched.setenv("GCS_IMPORT_RAY", "1")
            cluster.restart_server()
            assert cluster.server.cluster_id() == cluster_id
            assert cluster.server.jobs()[job_id].is_dead
            run_driver(cluster.address, check_state, job_id)

            # Once there is data of gcsd's own, the original no longer counts.
            cluster.server.call("InternalKVGcsService.InternalKVPut", key=b"later", value=b"1")
            cluster.restart_server()
            assert cluster.server.keys(b"later") == {b"later"}
            switched.delenv("GCS_IMPORT_RAY")
            cluster.restart_server()
            assert cluster.server.keys(b"later") == {b"later"}
            assert content(original) == original
