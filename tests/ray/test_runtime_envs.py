import os
from pathlib import Path

import pytest
import ray

from harness.children import Driver, run_driver
from harness.packages import UNPINNED, create_reader, has_package, make_directory
from harness.programs import Counter, on_node
from harness.waiting import get, wait_for_value, wait_until

pytestmark = pytest.mark.usefixtures("cluster")


@ray.remote
def read_note():
    return Path("note.txt").read_text()


def read_on_node(node_id):
    return get(read_note.options(**on_node(node_id)).remote())


def import_in_task():
    @ray.remote
    def answer():
        import shipped

        return shipped.ANSWER

    return get(answer.remote())


def read_then_wait(gate):
    get(read_note.remote())
    gate.pass_through()
    return ray.get_runtime_context().runtime_env["working_dir"]


def test_variables_reach_an_actor():
    actor = Counter.options(runtime_env={"env_vars": {"COLOUR": "green"}}).remote()
    assert get(actor.call.remote(lambda: os.environ["COLOUR"])) == "green"


def test_a_working_directory_reaches_another_node(server, add_node, tmp_path):
    runtime_env = {"working_dir": make_directory(tmp_path)}
    note = run_driver(server.address, read_on_node, add_node().node_id, runtime_env=runtime_env)
    assert note == str(tmp_path)


def test_a_shipped_module_can_be_imported(server, tmp_path):
    module = tmp_path / "shipped"
    module.mkdir()
    (module / "__init__.py").write_text("ANSWER = 42\n")
    runtime_env = {"py_modules": [str(module)]}
    assert run_driver(server.address, import_in_task, runtime_env=runtime_env) == 42


def test_a_package_is_deleted_with_the_last_job_that_uses_it(server, gate, tmp_path):
    options = {"runtime_env": {"working_dir": make_directory(tmp_path)}, "env": UNPINNED}
    with Driver(server.address, read_then_wait, gate, **options) as last:
        gate.wait_for_arrival()
        with Driver(server.address, read_then_wait, gate, **options) as first:
            wait_until(lambda: len(gate.arrivals()) == 2)
            job = server.jobs()[first.job_id()]
            first.kill()
            server.wait_for_job_end(first.job_id())
        uri = job.config.runtime_env_info.uris.working_dir_uri
        assert has_package(server, uri)
        gate.open()
        assert last.result() == uri
    wait_for_value(lambda: has_package(server, uri), False)


@pytest.mark.core
def test_a_detached_actor_keeps_its_package_until_it_is_killed(server, tmp_path):
    runtime_env = {"working_dir": make_directory(tmp_path)}
    job_id, uri = run_driver(server.address, create_reader, runtime_env=runtime_env, env=UNPINNED)
    server.wait_for_job_end(job_id)
    reader = ray.get_actor("reader")
    assert get(reader.call.remote(lambda: Path("note.txt").read_text())) == str(tmp_path)
    assert has_package(server, uri)

    ray.kill(reader)
    wait_for_value(lambda: has_package(server, uri), False)


def test_a_package_that_nothing_uses_is_deleted_when_its_pin_expires(server):
    def upload(uri, seconds):
        server.call("InternalKVGcsService.InternalKVPut", key=uri.encode(), value=b"zip")
        server.call("RuntimeEnvGcsService.PinRuntimeEnvURI", uri=uri, expiration_s=seconds)

    upload("gcs://_ray_pkg_long.zip", 3600)
    upload("gcs://_ray_pkg_short.zip", 1)
    wait_for_value(lambda: has_package(server, "gcs://_ray_pkg_short.zip"), False)
    assert has_package(server, "gcs://_ray_pkg_long.zip")
