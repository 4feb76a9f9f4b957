"""The server is killed and started again on Redis, under a cluster that keeps running."""

import os
import signal

import pytest
import ray
from ray.experimental import internal_kv

from harness.children import Driver, run_driver
from harness.cluster import Cluster, process_of
from harness.packages import UNPINNED, create_reader, has_package, make_directory
from harness.programs import (
    LARGE,
    Counter,
    echo,
    in_group,
    on_node,
    placed,
    use_cluster,
    wait_for_object,
)
from harness.server import death_cause, enum_name
from harness.waiting import LIMIT_S, get, wait_for_exit, wait_for_value


@pytest.fixture
def cluster(redis):
    with Cluster(redis=redis, num_cpus=2) as cluster:
        cluster.connect()
        yield cluster


def own_job_id():
    return ray.get_runtime_context().get_job_id()


def available(resource):
    return ray.available_resources().get(resource, 0)


@pytest.mark.core
def test_records_and_running_actors_survive(cluster, server):
    node = cluster.add_node(resources={"far": 2})
    group = placed([{"far": 1}], name="group")
    actor = Counter.options(name="actor", resources={"far": 1}, **in_group(group)).remote()
    killed = Counter.remote()
    get([actor.add.remote(), killed.add.remote()])
    ray.kill(killed)
    server.wait_for_actor(killed, "DEAD")
    internal_kv._internal_kv_put(b"large", LARGE * 5)
    cluster_id = server.cluster_id()

    cluster.kill_server()
    assert get(actor.add.remote()) == 2
    cluster.start_server()

    assert server.cluster_id() == cluster_id
    assert set(server.live_nodes()) == {cluster.head.node_id, node.node_id}
    assert internal_kv._internal_kv_get(b"large") == LARGE * 5
    assert get(ray.get_actor("actor").add.remote()) == 3
    assert death_cause(server.actor(killed)) == "RAY_KILL"
    assert ray.util.get_placement_group("group").id == group.id
    assert server.bundle_nodes(group) == [node.node_id]
    wait_for_value(lambda: available("far"), 1)
    assert use_cluster() == 1
    assert run_driver(server.address, own_job_id) != own_job_id()


def test_deaths_during_the_outage_are_handled_afterwards(cluster, server):
    lost = cluster.add_node(resources={"far": 1})
    group = placed([{"far": 1}])
    on_head = {"num_cpus": 1, **on_node(cluster.head.node_id)}
    actor = Counter.options(max_restarts=1, max_task_retries=-1, **on_head).remote()
    pid = get(actor.pid.remote())

    cluster.kill_server()
    os.kill(pid, signal.SIGKILL)
    process_of(lost, "raylet").kill()
    cluster.start_server()

    assert get(actor.pid.remote()) != pid
    server.wait_for_node(lost.node_id, "DEAD")
    replacement = cluster.add_node(resources={"far": 1})
    wait_for_value(lambda: server.bundle_nodes(group), [replacement.node_id])


def own_actor_and_group(gate):
    group = placed([{"CPU": 1}], name="owned")
    actor = Counter.options(name="owned").remote()
    get(actor.add.remote())
    gate.pass_through()
    return group.id.hex()


def test_what_a_job_owned_before_the_restart_ends_with_it(cluster, server, gate):
    with Driver(server.address, own_actor_and_group, gate) as driver:
        gate.wait_for_arrival()
        actor, group = ray.get_actor("owned"), ray.util.get_placement_group("owned")
        cluster.restart_server()
        driver.kill()
        server.wait_for_job_end(driver.job_id())
    assert death_cause(server.wait_for_actor(actor, "DEAD")) == "OWNER_DIED"
    server.wait_for_group(group, "REMOVED")
    wait_for_value(lambda: available("CPU"), 2)


@pytest.mark.core
def test_a_constructor_that_spans_the_restart_runs_once(cluster, server, gate):
    actor = Counter.remote(10, gate)
    pid = gate.wait_for_arrival()
    cluster.restart_server()
    gate.open()
    assert get([actor.add.remote(), actor.pid.remote()]) == [11, pid]
    assert gate.arrivals() == [pid]
    assert server.wait_for_actor(actor, "ALIVE").num_restarts == 0


def test_a_constructor_that_ends_during_the_outage_runs_once(cluster, gate):
    actor = Counter.remote(10, gate)
    pid = gate.wait_for_arrival()
    cluster.kill_server()
    gate.open()
    cluster.start_server()
    assert get([actor.add.remote(), actor.pid.remote()]) == [11, pid]
    assert gate.arrivals() == [pid]


def test_waiting_actors_and_groups_are_created_after_the_restart(cluster, server, gate):
    @ray.remote
    def five():
        gate.pass_through()
        return 5

    lacks_argument = Counter.remote(five.remote())
    lacks_node = Counter.options(resources={"late": 1}).remote(echo.remote(7))
    group = ray.util.placement_group([{"late": 1}])
    gate.wait_for_arrival()
    server.wait_for_actor(lacks_argument, "DEPENDENCIES_UNREADY")
    server.wait_for_actor(lacks_node, "PENDING_CREATION")

    cluster.restart_server()
    gate.open()
    cluster.add_node(resources={"late": 3})
    assert get([lacks_argument.add.remote(), lacks_node.add.remote()]) == [6, 8]
    assert group.wait(LIMIT_S)
    wait_for_value(lambda: available("late"), 1)


def assert_placed_once(server, group):
    """For two bundles of one `slot`, on nodes that have four between them."""
    assert group.wait(LIMIT_S)
    actors = [Counter.options(resources={"slot": 1}, **in_group(group, n)).remote() for n in (0, 1)]
    assert get([actor.where.remote() for actor in actors]) == server.bundle_nodes(group)
    wait_for_value(lambda: available("slot"), 2)
    ray.util.remove_placement_group(group)
    wait_for_value(lambda: available("slot"), 4)


def test_a_group_half_prepared_at_the_kill_is_placed_once(cluster, server):
    cluster.add_node(resources={"slot": 2})
    frozen = process_of(cluster.add_node(resources={"slot": 2}), "raylet")
    wait_for_value(lambda: available("slot"), 4)

    frozen.send_signal(signal.SIGSTOP)
    group = ray.util.placement_group([{"slot": 1}] * 2, strategy="STRICT_SPREAD")
    wait_for_value(lambda: available("slot") < 4, True)
    assert enum_name(server.group(group), "state") == "PENDING"
    cluster.kill_server()
    frozen.send_signal(signal.SIGCONT)
    cluster.start_server()
    assert_placed_once(server, group)


@pytest.mark.core
def test_a_group_half_committed_at_the_kill_is_placed_once(cluster, server):
    delay_us = 5_000_000
    slow = f"NodeManagerService.grpc_server.CommitBundleResources={delay_us}:{delay_us}"
    cluster.add_node(resources={"slot": 2})
    cluster.add_node(resources={"slot": 2}, env_vars={"RAY_testing_asio_delay_us": slow})

    group = ray.util.placement_group([{"slot": 1}] * 2, strategy="STRICT_SPREAD")
    server.wait_for_group(group, "PREPARED")
    cluster.restart_server()
    assert_placed_once(server, group)


@pytest.mark.gcsd_only
def test_recovered_actors_end_when_killed_or_out_of_scope(cluster):
    killed, dropped = (Counter.options(num_cpus=1).remote() for _ in range(2))
    pids = get([killed.pid.remote(), dropped.pid.remote()])
    cluster.restart_server()
    ray.kill(killed)
    del dropped
    for pid in pids:
        wait_for_exit(pid)
    wait_for_value(lambda: available("CPU"), 2)


@pytest.mark.gcsd_only
def test_a_dead_actor_can_still_be_restarted_for_its_lineage(cluster, server):
    first = cluster.add_node(resources={"maker": 1})
    actor = Counter.options(resources={"maker": 1}, max_restarts=1, max_task_retries=-1).remote()
    actor_id = actor._actor_id
    result = actor.large.remote()
    wait_for_object(result)
    del actor
    server.wait_for_actor(actor_id, "DEAD")

    cluster.restart_server()
    assert death_cause(server.wait_for_actor(actor_id, "DEAD")) == "OUT_OF_SCOPE"
    cluster.kill_node(first)
    cluster.add_node(resources={"maker": 1})
    assert get(result) == LARGE


@pytest.mark.gcsd_only
def test_a_recovered_detached_actor_still_holds_and_releases_its_package(cluster, server, tmp_path):
    runtime_env = {"working_dir": make_directory(tmp_path)}
    job_id, uri = run_driver(server.address, create_reader, runtime_env=runtime_env, env=UNPINNED)
    server.wait_for_job_end(job_id)
    cluster.restart_server()

    # Another user of the package comes and goes.
    job_id = run_driver(server.address, own_job_id, runtime_env=runtime_env, env=UNPINNED)
    server.wait_for_job_end(job_id)
    assert has_package(server, uri)
    ray.kill(ray.get_actor("reader"))
    wait_for_value(lambda: has_package(server, uri), False)


def wait_at(gate):
    gate.pass_through()


@pytest.mark.gcsd_only
def test_a_recovered_job_still_releases_its_package(cluster, server, gate, tmp_path):
    runtime_env = {"working_dir": make_directory(tmp_path)}
    with Driver(server.address, wait_at, gate, runtime_env=runtime_env, env=UNPINNED) as driver:
        gate.wait_for_arrival()
        uri = server.jobs()[driver.job_id()].config.runtime_env_info.uris.working_dir_uri
        cluster.restart_server()
        assert has_package(server, uri)
    wait_for_value(lambda: has_package(server, uri), False)


@pytest.mark.gcsd_only
def test_the_request_of_the_killed_server_does_not_take_an_actors_resources(cluster, server):
    holder = Counter.options(num_cpus=2).remote()
    get(holder.add.remote())
    waiting = Counter.options(num_cpus=2).remote()

    def demand():
        state = server.call("AutoscalerStateService.GetClusterResourceState").cluster_resource_state
        return [pending.count for pending in state.pending_resource_requests]

    wait_for_value(demand, [1])
    cluster.restart_server()
    wait_for_value(demand, [1])
    ray.kill(holder)
    assert get(waiting.add.remote()) == 1
