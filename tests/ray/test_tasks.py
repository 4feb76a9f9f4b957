import os
import signal

import pytest
import ray

from harness.children import Driver, run_driver
from harness.programs import LARGE, echo, hold, on_node, use_cluster, wait_for_object
from harness.waiting import get, wait_for_value, wait_until

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.mark.core
def test_tasks_pass_results_to_each_other():
    @ray.remote
    def total(*terms):
        return sum(terms)

    assert get(total.remote(*[echo.remote(n) for n in range(50)])) == sum(range(50))


@pytest.mark.core
def test_init_without_an_address_starts_a_working_cluster():
    options = {"num_cpus": 1, "include_dashboard": False, "object_store_memory": 100 * 2**20}
    assert run_driver("local", use_cluster, **options) == 1


def test_a_task_submits_tasks_of_its_own():
    @ray.remote
    def outer():
        return ray.get(echo.remote("inner"))

    assert get(outer.remote()) == "inner"


def test_a_generator_task_streams_its_results():
    @ray.remote
    def squares():
        yield from (n * n for n in range(4))

    assert [get(ref) for ref in squares.remote()] == [0, 1, 4, 9]


def test_an_exception_reaches_the_caller():
    @ray.remote
    def fail():
        raise KeyError("no such thing")

    with pytest.raises(KeyError, match="no such thing"):
        get(fail.remote())


def test_a_task_is_retried_when_its_worker_dies(gate):
    result = hold.options(max_retries=1).remote(gate)
    os.kill(gate.wait_for_arrival(), signal.SIGKILL)
    gate.open()
    assert get(result) == "released"
    assert len(gate.arrivals()) == 2


def test_a_task_without_retries_fails_when_its_worker_dies(gate):
    result = hold.options(max_retries=0).remote(gate)
    os.kill(gate.wait_for_arrival(), signal.SIGKILL)
    with pytest.raises(ray.exceptions.WorkerCrashedError):
        get(result)


@pytest.mark.core
def test_a_running_task_shows_in_the_available_resources(gate):
    result = hold.options(num_cpus=1.5).remote(gate)
    wait_for_value(lambda: ray.available_resources().get("CPU"), 0.5)
    assert ray.cluster_resources()["CPU"] == 2
    gate.open()
    get(result)
    wait_for_value(lambda: ray.available_resources().get("CPU"), 2)


def run_task_then_wait(gate):
    get(echo.remote(1))
    gate.pass_through()


def test_a_jobs_functions_are_deleted_when_it_ends(server, gate):
    with Driver(server.address, run_task_then_wait, gate) as driver:
        gate.wait_for_arrival()
        prefix = f"RemoteFunction:{driver.job_id()}:".encode()
        assert len(server.keys(prefix, b"fun")) == 1
        gate.open()
        job = server.wait_for_job_end(driver.job_id())
    assert job.end_time >= job.start_time > 0
    wait_for_value(lambda: server.keys(prefix, b"fun"), set())


@pytest.mark.core
def test_a_large_object_travels_between_nodes(add_node):
    node = add_node()
    assert get(echo.options(**on_node(node.node_id)).remote(ray.put(LARGE))) == LARGE


@pytest.mark.core
def test_lost_objects_are_rebuilt_from_their_lineage(cluster, add_node, tmp_path):
    @ray.remote(resources={"maker": 1})
    def extend(name, previous=b""):
        with (tmp_path / "runs").open("a") as runs:
            print(name, file=runs)
        return previous + LARGE

    first = add_node(resources={"maker": 1})
    result = extend.remote("second", extend.remote("first"))
    wait_for_object(result)
    cluster.kill_node(first)
    add_node(resources={"maker": 1})

    assert get(result) == LARGE * 2
    assert (tmp_path / "runs").read_text().split() == ["first", "second"] * 2


def test_a_lost_object_is_an_error_if_its_task_may_not_run_again(cluster, add_node):
    node = add_node()
    result = echo.options(max_retries=0, **on_node(node.node_id)).remote(LARGE[: 2**19])
    wait_for_object(result)
    wait_until(lambda: ray.experimental.get_object_locations([result])[result]["node_ids"])
    cluster.kill_node(node)
    with pytest.raises(ray.exceptions.ObjectLostError):
        get(result)
