import os
import signal

import pytest
import ray
from ray.exceptions import (
    ActorDiedError,
    ActorUnschedulableError,
    OutOfMemoryError,
    RuntimeEnvSetupError,
)
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from harness.programs import Counter, in_group, on_node, placed, wait_for_object
from harness.server import death_cause, enum_name, request_for
from harness.waiting import get, wait_for_exit, wait_for_value

pytestmark = pytest.mark.usefixtures("cluster")

SCHEDULING_CANCELLED = 19


def expect_death(server, actor, cause, error, text):
    """Checks what a caller sees and what the server has recorded, and returns the record."""
    record = server.wait_for_actor(actor, "DEAD")
    with pytest.raises(error, match=text):
        get(actor.pid.remote())
    assert death_cause(record) == cause
    return record


@pytest.mark.core
def test_a_failing_constructor_is_final_and_shows_its_exception(server):
    @ray.remote(num_cpus=0, max_restarts=-1)
    class Broken:
        def __init__(self):
            raise ValueError("bad beginning")

        def pid(self):
            return os.getpid()

    actor = Broken.remote()
    cause = "creation_task_failure_context"
    assert expect_death(server, actor, cause, ActorDiedError, "bad beginning").num_restarts == 0


@pytest.mark.core
def test_a_failing_runtime_environment_is_named(server):
    missing = "gcs://_ray_pkg_never_uploaded.zip"
    actor = Counter.options(runtime_env={"working_dir": missing}).remote()
    cause = "runtime_env_failed_context"
    expect_death(server, actor, cause, RuntimeEnvSetupError, "never_uploaded")


@pytest.mark.core
def test_an_actor_bound_to_an_unknown_node_is_unschedulable(server):
    unknown = NodeAffinitySchedulingStrategy(ray.NodeID.from_random().hex(), soft=False)
    actor = Counter.options(scheduling_strategy=unknown).remote()
    expect_death(server, actor, "actor_unschedulable_context", ActorUnschedulableError, None)


def test_an_actor_killed_for_memory_is_reported_as_such(server, add_node):
    always_full = {"RAY_memory_monitor_refresh_ms": "100", "RAY_memory_usage_threshold": "0.001"}
    node = add_node(env_vars=always_full)
    actor = Counter.options(**on_node(node.node_id)).remote()
    expect_death(server, actor, "oom_context", OutOfMemoryError, "memory")


@pytest.mark.core
def test_the_death_of_its_process_is_described(server):
    actor = Counter.options(name="victim").remote()
    pid = get(actor.pid.remote())
    os.kill(pid, signal.SIGKILL)
    record = expect_death(server, actor, "WORKER_DIED", ActorDiedError, "SYSTEM_ERROR")
    context = record.death_cause.actor_died_error_context
    assert (context.name, context.class_name, context.pid) == ("victim", "Counter", pid)
    assert context.actor_id == actor._actor_id.binary()
    assert not context.never_started
    assert record.end_time >= record.start_time > 0


def test_an_actor_that_exits_on_purpose_is_not_restarted(server):
    actor = Counter.options(max_restarts=-1).remote()
    actor.exit.remote()
    record = expect_death(server, actor, "WORKER_DIED", ActorDiedError, "INTENDED_USER_EXIT")
    assert record.num_restarts == 0


@pytest.mark.core
def test_an_actor_dies_with_its_node(cluster, server, add_node):
    node = add_node()
    actor = Counter.options(**on_node(node.node_id)).remote()
    get(actor.add.remote())
    cluster.kill_node(node)
    record = expect_death(server, actor, "NODE_DIED", ActorDiedError, node.node_id)
    node_death = record.death_cause.actor_died_error_context.node_death_info
    assert enum_name(node_death, "reason") == "UNEXPECTED_TERMINATION"


@pytest.mark.core
def test_an_actor_dies_with_its_owner(server):
    owner = Counter.remote()
    actor = get(owner.call.remote(lambda: Counter.options(max_restarts=-1).remote()))
    pid = get(actor.pid.remote())
    os.kill(get(owner.pid.remote()), signal.SIGKILL)
    wait_for_exit(pid)
    expect_death(server, actor, "OWNER_DIED", ActorDiedError, "owner")


def test_an_actor_dies_with_its_owners_node(cluster, server, add_node):
    node = add_node()
    owner = Counter.options(**on_node(node.node_id)).remote()
    on_head = on_node(cluster.head.node_id)
    actor = get(owner.call.remote(lambda: Counter.options(**on_head).remote()))
    pid = get(actor.pid.remote())
    cluster.kill_node(node)
    wait_for_exit(pid)
    expect_death(server, actor, "OWNER_DIED", ActorDiedError, "owner")


@pytest.mark.core
@pytest.mark.smoke
def test_kill_ends_the_process_for_good(server):
    actor = Counter.options(max_restarts=-1).remote()
    pid = get(actor.pid.remote())
    ray.kill(actor)
    wait_for_exit(pid)
    assert expect_death(server, actor, "RAY_KILL", ActorDiedError, "ray.kill").num_restarts == 0


def test_kill_ends_an_actor_that_waits_for_resources(server):
    actor = Counter.options(resources={"nowhere": 1}).remote()
    server.wait_for_actor(actor, "PENDING_CREATION")
    ray.kill(actor)
    record = expect_death(server, actor, "RAY_KILL", ActorDiedError, None)
    assert record.death_cause.actor_died_error_context.never_started


def test_kill_interrupts_a_constructor(server, gate):
    actor = Counter.remote(gate=gate)
    pid = gate.wait_for_arrival()
    ray.kill(actor)
    wait_for_exit(pid)
    expect_death(server, actor, "RAY_KILL", ActorDiedError, None)


@pytest.mark.core
def test_an_actor_ends_with_its_handle_and_is_released_with_its_lineage(server):
    actor = Counter.options(max_restarts=1, max_task_retries=1).remote()
    actor_id = actor._actor_id
    pid = get(actor.pid.remote())
    result = actor.large.remote()
    wait_for_object(result)

    del actor
    assert death_cause(server.wait_for_actor(actor_id, "DEAD")) == "OUT_OF_SCOPE"
    wait_for_exit(pid)
    del result
    wait_for_value(lambda: death_cause(server.actor(actor_id)), "REF_DELETED")


@pytest.mark.gcsd_only
def test_a_restartable_actor_is_unschedulable_once_its_group_is_removed(server):
    group = placed([{"CPU": 1}])
    actor = Counter.options(num_cpus=1, max_restarts=-1, **in_group(group)).remote()
    get(actor.add.remote())
    ray.util.remove_placement_group(group)
    expect_death(server, actor, "actor_unschedulable_context", ActorUnschedulableError, None)


@pytest.mark.gcsd_only
def test_creation_is_answered_when_the_actor_dies_in_its_constructor(server, gate):
    actor = Counter.options(name="stillborn").remote(gate=gate)
    pid = gate.wait_for_arrival()
    record = server.actor(actor)
    spec = server.call(
        "ActorInfoGcsService.GetNamedActorInfo",
        name=record.name,
        ray_namespace=record.ray_namespace,
    ).task_spec

    # The owner's own call cannot be seen from here, but a repeat of it waits alongside.
    method = "ActorInfoGcsService.CreateActor"
    creation = server.send(method, request_for(method, task_spec=spec))
    server.wait_for_actor(actor, "PENDING_CREATION")
    os.kill(pid, signal.SIGKILL)
    assert creation.result().status.code == SCHEDULING_CANCELLED


@pytest.mark.gcsd_only
def test_a_kill_at_any_step_of_creation_frees_the_resources(server):
    for polls_before_the_kill in range(20):
        actor = Counter.options(num_cpus=1).remote()
        for _ in range(polls_before_the_kill):
            server.actor(actor)
        ray.kill(actor)
    assert get(Counter.options(num_cpus=2).remote().add.remote()) == 1
