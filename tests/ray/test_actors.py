import os
import signal

import pytest
import ray

from harness.children import Driver, run_driver
from harness.cluster import NAMESPACE
from harness.programs import LARGE, Counter, hold, wait_for_object
from harness.server import death_cause
from harness.waiting import get, wait_for_exit, wait_until

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.mark.core
@pytest.mark.smoke
def test_an_actor_keeps_its_state_and_its_record_describes_it(cluster, server):
    actor = Counter.options(name="described", num_cpus=0.5, max_restarts=3).remote(10)
    assert get([actor.add.remote() for _ in range(3)]) == [11, 12, 13]

    record = server.wait_for_actor(actor, "ALIVE")
    assert (record.name, record.ray_namespace) == ("described", NAMESPACE)
    assert record.class_name == "Counter"
    assert record.pid == get(actor.pid.remote())
    assert record.node_id.hex() == cluster.head.node_id
    assert record.job_id.hex() == ray.get_runtime_context().get_job_id()
    assert record.required_resources == {"CPU": 0.5}
    assert (record.max_restarts, record.num_restarts) == (3, 0)
    ray.kill(actor)


@pytest.mark.core
def test_an_actor_waits_for_its_arguments_and_then_for_resources(server, add_node, gate):
    @ray.remote
    def seven():
        gate.pass_through()
        return 7

    actor = Counter.options(resources={"late": 1}).remote(seven.remote())
    server.wait_for_actor(actor, "DEPENDENCIES_UNREADY")
    gate.open()
    server.wait_for_actor(actor, "PENDING_CREATION")
    node = add_node(resources={"late": 1})
    assert get([actor.add.remote(), actor.where.remote()]) == [8, node.node_id]


def test_an_object_that_a_constructor_keeps_outlives_the_creators_reference():
    @ray.remote(num_cpus=0)
    class Keeper:
        def __init__(self, refs):
            self._ref = refs[0]

        def read(self):
            return ray.get(self._ref)

    keeper = Keeper.remote([ray.put(LARGE)])
    assert get(keeper.read.remote()) == LARGE
    assert get(keeper.read.remote()) == LARGE


@pytest.mark.core
def test_a_name_belongs_to_one_actor_until_it_is_killed(server):
    first = Counter.options(name="unique").remote(100)
    assert get(ray.get_actor("unique").add.remote()) == 101
    with pytest.raises(ValueError, match="already"):
        Counter.options(name="unique").remote()

    ray.kill(first)
    server.wait_for_actor(first, "DEAD")
    with pytest.raises(ValueError, match="unique"):
        ray.get_actor("unique")
    second = Counter.options(name="unique").remote()
    assert get(second.add.remote()) == 1


def test_names_are_separate_in_each_namespace():
    here = Counter.options(name="twin").remote(10)
    there = Counter.options(name="twin", namespace="elsewhere").remote(20)
    only_there = Counter.options(name="single", namespace="elsewhere").remote()
    get([actor.pid.remote() for actor in (here, there, only_there)])

    assert get(ray.get_actor("twin").add.remote()) == 11
    assert get(ray.get_actor("twin", namespace="elsewhere").add.remote()) == 21
    assert {"twin", "single"} & set(ray.util.list_named_actors()) == {"twin"}
    everywhere = ray.util.list_named_actors(all_namespaces=True)
    assert {"name": "single", "namespace": "elsewhere"} in everywhere


def test_get_if_exists_returns_the_existing_actor():
    handles = [Counter.options(name="shared", get_if_exists=True).remote() for _ in range(2)]
    assert [get(handle.add.remote()) for handle in handles] == [1, 2]


def create_detached_and_owned():
    detached = Counter.options(name="detached", lifetime="detached").remote()
    owned = Counter.remote()
    get(detached.add.remote())
    return ray.get_runtime_context().get_job_id(), get(owned.pid.remote())


@pytest.mark.core
def test_only_a_detached_actor_outlives_its_job(server):
    job_id, owned_pid = run_driver(server.address, create_detached_and_owned)
    server.wait_for_job_end(job_id)
    wait_for_exit(owned_pid)

    detached = ray.get_actor("detached")
    assert get(detached.add.remote()) == 2
    pid = get(detached.pid.remote())
    ray.kill(detached)
    wait_for_exit(pid)


def create_restartable_detached():
    actor = Counter.options(name="phoenix", lifetime="detached", max_restarts=1).remote()
    return ray.get_runtime_context().get_job_id(), get(actor.pid.remote())


def test_a_detached_actor_restarts_after_its_job_has_ended(server):
    job_id, pid = run_driver(server.address, create_restartable_detached)
    server.wait_for_job_end(job_id)
    actor = ray.get_actor("phoenix")
    os.kill(pid, signal.SIGKILL)
    assert get(actor.pid.options(max_task_retries=-1).remote()) != pid
    ray.kill(actor)


def create_detached_with_pending_argument(gate):
    Counter.options(name="unborn", lifetime="detached").remote(hold.remote(gate))
    gate.pass_through()


def test_a_detached_actor_dies_with_a_creator_that_still_owed_its_arguments(server, gate):
    with Driver(server.address, create_detached_with_pending_argument, gate) as driver:
        actor = wait_until(lambda: ray.get_actor("unborn"), retry_on=ValueError)
        driver.kill()
    record = server.wait_for_actor(actor, "DEAD")
    assert death_cause(record) == "OWNER_DIED"
    assert record.death_cause.actor_died_error_context.never_started


@pytest.mark.core
def test_an_actor_restarts_as_often_as_it_may(server):
    actor = Counter.options(max_restarts=2, max_task_retries=-1).remote()
    for restarts in range(3):
        assert get(actor.add.remote()) == 1
        assert server.actor(actor).num_restarts == restarts
        pid = get(actor.pid.remote())
        os.kill(pid, signal.SIGKILL)
        wait_for_exit(pid)

    with pytest.raises(ray.exceptions.ActorDiedError):
        get(actor.add.remote())
    assert server.wait_for_actor(actor, "DEAD").num_restarts == 2


def test_a_kill_that_allows_a_restart_restarts_the_actor(server):
    actor = Counter.options(max_restarts=-1, max_task_retries=-1).remote()
    pid = get(actor.pid.remote())
    ray.kill(actor, no_restart=False)
    wait_for_exit(pid)
    assert get(actor.pid.remote()) != pid
    assert server.actor(actor).num_restarts == 1
    ray.kill(actor)


def test_an_actor_that_dies_in_its_constructor_is_constructed_again(server, gate):
    actor = Counter.options(max_restarts=1, max_task_retries=-1).remote(gate=gate)
    os.kill(gate.wait_for_arrival(), signal.SIGKILL)
    gate.open()
    assert get(actor.add.remote()) == 1
    assert server.actor(actor).num_restarts == 1


def test_an_actor_out_of_scope_restarts_to_rebuild_a_lost_object(cluster, server, add_node):
    first = add_node(resources={"maker": 1})
    actor = Counter.options(resources={"maker": 1}, max_restarts=1, max_task_retries=-1).remote()
    actor_id = actor._actor_id
    result = actor.large.remote()
    wait_for_object(result)
    del actor
    assert death_cause(server.wait_for_actor(actor_id, "DEAD")) == "OUT_OF_SCOPE"

    cluster.kill_node(first)
    add_node(resources={"maker": 1})
    assert get(result) == LARGE
    record = server.wait_for_actor(actor_id, "DEAD")
    assert (record.num_restarts, record.num_restarts_due_to_lineage_reconstruction) == (1, 1)
