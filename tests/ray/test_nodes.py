import time
from unittest import mock

import grpc
import pytest
import ray
from ray._private import services
from ray.core.generated import autoscaler_pb2

from harness.children import Driver
from harness.cluster import process_of
from harness.programs import Counter, hold, in_group, on_node, placed, preferring, where
from harness.release import MINOR
from harness.server import enum_name
from harness.waiting import get, wait_for_value, wait_until

pytestmark = pytest.mark.usefixtures("cluster")

IDLE = autoscaler_pb2.DRAIN_NODE_REASON_IDLE_TERMINATION
PREEMPTION = autoscaler_pb2.DRAIN_NODE_REASON_PREEMPTION


def drain(server, node, reason, deadline_ms=0):
    return server.call(
        "AutoscalerStateService.DrainNode",
        node_id=bytes.fromhex(node.node_id),
        reason=reason,
        reason_message="asked by a test",
        deadline_timestamp_ms=deadline_ms,
    )


def draining_nodes(server):
    reply = server.call("NodeResourceInfoGcsService.GetDrainingNodes")
    return {n.node_id.hex(): n.draining_deadline_timestamp_ms for n in reply.draining_nodes}


def death_reason(server, node):
    return enum_name(server.wait_for_node(node.node_id, "DEAD").death_info, "reason")


def start_movable_actor(node):
    """It may restart once, on any node."""
    get(where.options(**on_node(node.node_id)).remote())
    restartable = Counter.options(
        num_cpus=1, max_restarts=1, max_task_retries=-1, **preferring(node.node_id)
    )
    actor = restartable.remote()
    assert get(actor.where.remote()) == node.node_id
    return actor


@pytest.mark.core
@pytest.mark.smoke
def test_a_new_node_adds_its_resources_and_takes_work(add_node):
    node = add_node(resources={"special": 3}, labels={"kind": "new"})
    (listed,) = (each for each in ray.nodes() if each["NodeID"] == node.node_id)
    assert listed["Alive"]
    assert listed["Labels"]["kind"] == "new"
    wait_for_value(lambda: ray.cluster_resources().get("special"), 3)

    assert get(where.options(resources={"special": 1}).remote()) == node.node_id
    actor = Counter.options(num_cpus=1, label_selector={"kind": "new"}).remote()
    assert get(actor.where.remote()) == node.node_id


def test_nodes_learn_of_each_others_resources(add_node):
    @ray.remote(resources={"late": 1})
    def send_on():
        return ray.get(where.options(resources={"early": 1}).remote())

    early = add_node(resources={"early": 1})
    add_node(resources={"late": 1})
    assert get(send_on.remote()) == early.node_id


@pytest.mark.core
def test_a_killed_node_is_found_dead_and_its_work_moves(cluster, server, add_node, gate):
    node = add_node(num_cpus=2, resources={"special": 1})
    actor = start_movable_actor(node)
    task = hold.options(**preferring(node.node_id)).remote(gate)
    gate.wait_for_arrival()

    record = cluster.kill_node(node)
    assert death_reason(server, node) == "UNEXPECTED_TERMINATION"
    assert record.end_time_ms >= record.start_time_ms > 0
    ids = [bytes.fromhex(each.node_id) for each in (node, cluster.head)]
    assert server.call("NodeInfoGcsService.CheckAlive", node_ids=ids).raylet_alive == [False, True]
    wait_for_value(lambda: ray.cluster_resources().get("special"), None)

    gate.open()
    assert get([actor.where.remote(), task]) == [cluster.head.node_id, "released"]
    ray.kill(actor)


def test_a_node_that_is_stopped_reports_its_own_end(server, add_node):
    node = add_node()
    get(where.options(**on_node(node.node_id)).remote())
    process_of(node, "raylet").terminate()
    assert death_reason(server, node) == "EXPECTED_TERMINATION"


def test_the_node_service_drains_a_node_by_shutting_it_down(server, add_node):
    node = add_node()
    actor = Counter.options(**on_node(node.node_id)).remote()
    get(actor.add.remote())

    node_id = bytes.fromhex(node.node_id)
    reply = server.call("NodeInfoGcsService.DrainNode", drain_node_data=[{"node_id": node_id}])
    assert [status.node_id for status in reply.drain_node_status] == [node_id]
    assert death_reason(server, node) == "EXPECTED_TERMINATION"
    server.wait_for_actor(actor, "DEAD")


@pytest.mark.core
def test_an_idle_drain_is_refused_until_the_node_is_idle(server, add_node):
    node = add_node()
    actor = Counter.options(num_cpus=1, **on_node(node.node_id)).remote()
    get(actor.add.remote())
    refusal = drain(server, node, IDLE)
    assert not refusal.is_accepted
    assert refusal.rejection_reason_message
    assert get(actor.add.remote()) == 2

    ray.kill(actor)
    wait_until(lambda: drain(server, node, IDLE).is_accepted)
    assert death_reason(server, node) == "AUTOSCALER_DRAIN_IDLE"
    assert drain(server, node, IDLE).is_accepted


def test_a_preempted_node_finishes_its_work_and_gets_no_bundles(server, add_node, gate):
    node = add_node(resources={"special": 100})
    other = add_node(resources={"special": 1})
    task = hold.options(**on_node(node.node_id)).remote(gate)
    gate.wait_for_arrival()

    deadline_ms = int(time.time() + 3600) * 1000
    assert drain(server, node, PREEMPTION, deadline_ms).is_accepted
    wait_for_value(lambda: draining_nodes(server), {node.node_id: deadline_ms})
    group = placed([{"special": 1}])
    assert server.bundle_nodes(group) == [other.node_id]
    ray.util.remove_placement_group(group)

    gate.open()
    assert get(task) == "released"
    assert death_reason(server, node) == "AUTOSCALER_DRAIN_PREEMPTED"
    wait_for_value(lambda: draining_nodes(server), {})


def test_a_restart_after_preemption_does_not_count_against_the_limit(cluster, server, add_node):
    node = add_node()
    actor = start_movable_actor(node)

    assert drain(server, node, PREEMPTION, deadline_ms=1).is_accepted
    assert server.actor(actor).preempted
    cluster.kill_node(node)
    assert death_reason(server, node) == "AUTOSCALER_DRAIN_PREEMPTED"
    assert get(actor.where.remote()) == cluster.head.node_id

    ray.kill(actor, no_restart=False)
    wait_for_value(lambda: server.actor(actor).num_restarts, 2)
    record = server.wait_for_actor(actor, "ALIVE")
    assert (record.num_restarts_due_to_node_preemption, record.preempted) == (1, False)
    ray.kill(actor)


def test_a_drain_with_a_negative_deadline_is_refused(cluster, server):
    with pytest.raises(grpc.RpcError) as refusal:
        drain(server, cluster.head, PREEMPTION, deadline_ms=-1)
    assert (refusal.value.code(), refusal.value.details()) == (grpc.StatusCode.ABORTED, "Invalid")
    assert draining_nodes(server) == {}


def drive_from(node_id, address, gate):
    """Starts a second job. Left to itself, Ray attaches every driver to the head node."""
    ray.shutdown()
    if MINOR >= 54:
        chooser, choice = "find_node_ids", {node_id}
    else:
        chooser, choice = "get_node_to_connect_for_driver", services.get_node(address, node_id)
    with mock.patch.object(services, chooser, return_value=choice):
        ray.init(address=address)
    gate.pass_through()


def test_a_job_ends_with_the_node_of_its_driver(cluster, server, add_node, gate):
    node = add_node()
    with Driver(server.address, drive_from, node.node_id, server.address, gate):
        gate.wait_for_arrival()
        jobs = server.jobs().items()
        (job_id,) = (key for key, job in jobs if job.driver_address.node_id.hex() == node.node_id)
        assert not server.jobs()[job_id].is_dead
        cluster.kill_node(node)
        server.wait_for_job_end(job_id)


@pytest.mark.core
def test_a_view_that_is_relayed_compressed_reaches_the_other_raylets(add_node):
    """The head's raylet learns of a bundle only from a view, and so many make that a large one."""
    node = add_node(resources={"many": 50})
    group = placed([{"many": 1}] * 50)
    task = where.options(num_cpus=0, resources={"many": 1}, **in_group(group, 49))
    assert get(task.remote()) == node.node_id
