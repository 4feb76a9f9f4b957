import os
import signal
from collections import Counter as Tally

import pytest
import ray
from ray.util import placement_group, remove_placement_group
from ray.util.placement_group import PlacementGroup

from harness.children import run_driver
from harness.cluster import Cluster
from harness.programs import Counter, in_group, placed, where
from harness.server import enum_name
from harness.waiting import LIMIT_S, get, wait_for_exit, wait_for_value

SLOT = {"slot": 1}
SLOTS = 6
# Each has a resource of its own. A raylet's report of the last test's bundles can come late, and a
# strategy that only prefers would then pass that node over.
LAYOUTS = [
    ("PACK", 2, [2]),
    ("PACK", 3, [1, 2]),
    ("SPREAD", 3, [1, 1, 1]),
    ("SPREAD", 4, [1, 1, 2]),
    ("STRICT_PACK", 2, [2]),
    ("STRICT_SPREAD", 3, [1, 1, 1]),
]


@pytest.fixture(scope="module")
def cluster():
    """Three nodes of two slots each: `a` and `b` in one rack, and `c` in another."""

    def node(name, rack):
        resources = {"slot": 2, "target": 2} | {f"{way}{count}": 2 for way, count, _ in LAYOUTS}
        return {"resources": resources, "labels": {"name": name, "rack": rack}}

    with Cluster(**node("a", "left")) as cluster:
        cluster.add_node(**node("b", "left"))
        cluster.add_node(**node("c", "right"))
        cluster.connect()
        yield cluster


@pytest.fixture(autouse=True)
def _free_the_slots(cluster):
    yield
    for group_id in ray.util.placement_group_table():
        remove_placement_group(PlacementGroup(ray.PlacementGroupID.from_hex(group_id)))
    wait_for_value(free_slots, SLOTS)
    wait_for_value(lambda: [name for name in ray.cluster_resources() if "_group_" in name], [])


def free_slots():
    return ray.available_resources().get("slot", 0)


def node_names(server, group):
    nodes = server.nodes()
    return [nodes[node_id].labels["name"] for node_id in server.bundle_nodes(group)]


def bundles_per_node(server, group):
    return sorted(Tally(server.bundle_nodes(group)).values())


@pytest.mark.core
@pytest.mark.parametrize(("strategy", "bundles", "expected"), LAYOUTS)
def test_bundles_are_placed_as_the_strategy_says(server, strategy, bundles, expected):
    resource = f"{strategy}{bundles}"
    group = placed([{resource: 1}] * bundles, strategy=strategy)
    assert bundles_per_node(server, group) == expected
    assert enum_name(server.group(group).stats, "scheduling_state") == "FINISHED"
    wait_for_value(lambda: ray.available_resources().get(resource), SLOTS - bundles)


@pytest.mark.parametrize(
    ("strategy", "bundles"),
    [("STRICT_PACK", [SLOT] * 3), ("STRICT_SPREAD", [SLOT] * 4), ("PACK", [{"slot": 3}])],
)
def test_a_group_that_can_never_fit_stays_pending_and_holds_up_no_other(server, strategy, bundles):
    group = placement_group(bundles, strategy=strategy)
    server.wait_for_scheduling_state(group, "INFEASIBLE")
    placed([SLOT] * SLOTS)
    assert not group.wait(1)
    assert ray.util.placement_group_table(group)["state"] == "PENDING"


@pytest.mark.core
@pytest.mark.smoke
def test_tasks_and_actors_run_on_the_node_of_their_bundle(server):
    group = placement_group([SLOT] * 3, strategy="STRICT_SPREAD")
    get(group.ready())
    needs = {"num_cpus": 0, "resources": SLOT}
    tasks = [where.options(**needs, **in_group(group, index)).remote() for index in range(3)]
    assert get(tasks) == server.bundle_nodes(group)

    actor = Counter.options(**needs, **in_group(group, 2)).remote()
    assert get(actor.where.remote()) == server.bundle_nodes(group)[2]
    assert server.actor(actor).placement_group_id == group.id.binary()


def test_fractions_add_up_exactly(server):
    group = placed([{"slot": 0.1}] * 20, strategy="STRICT_PACK")
    assert bundles_per_node(server, group) == [20]


@pytest.mark.parametrize("name", ["b", "c"])
def test_strict_pack_prefers_its_target_node(server, name):
    (target,) = (key for key, node in server.live_nodes().items() if node.labels["name"] == name)
    group = placed([{"target": 1}] * 2, strategy="STRICT_PACK", _soft_target_node_id=target)
    assert node_names(server, group) == [name, name]


@pytest.mark.core
@pytest.mark.parametrize(
    ("selector", "name"),
    [
        ({"name": "b"}, "b"),
        ({"rack": "!left"}, "c"),
        ({"name": "in(c,z)"}, "c"),
        ({"name": "!in(a,c)"}, "b"),
        ({"rack": "left", "name": "!b"}, "a"),
    ],
)
def test_a_label_selector_chooses_a_bundles_node(server, selector, name):
    assert node_names(server, placed([SLOT], bundle_label_selector=[selector])) == [name]


@pytest.mark.parametrize("strategy", ["PACK", "SPREAD", "STRICT_SPREAD"])
def test_each_bundle_follows_its_own_selector(server, strategy):
    selectors = [{"name": "c"}, {"name": "a"}, {"name": "b"}]
    group = placed([SLOT] * 3, strategy=strategy, bundle_label_selector=selectors)
    assert node_names(server, group) == ["c", "a", "b"]


def test_an_infeasible_group_is_placed_when_a_matching_node_joins(server, add_node):
    group = placement_group([{"CPU": 1}], bundle_label_selector=[{"rack": "new"}])
    server.wait_for_scheduling_state(group, "INFEASIBLE")
    node = add_node(labels={"rack": "new"})
    assert group.wait(LIMIT_S)
    assert server.bundle_nodes(group) == [node.node_id]


@pytest.mark.core
def test_a_waiting_group_is_placed_when_another_is_removed(server):
    first = placed([SLOT] * SLOTS)
    second = placement_group([SLOT] * 2)
    server.wait_for_scheduling_state(second, "NO_RESOURCES")
    remove_placement_group(first)
    assert second.wait(LIMIT_S)
    wait_for_value(free_slots, SLOTS - 2)


def test_groups_created_at_once_never_share_capacity(server):
    groups = [placement_group([SLOT]) for _ in range(SLOTS + 2)]

    def states():
        return Tally(enum_name(server.group(group), "state") for group in groups)

    wait_for_value(states, {"CREATED": SLOTS, "PENDING": 2})
    wait_for_value(free_slots, 0)


@pytest.mark.core
def test_removal_kills_the_groups_actors_and_frees_its_resources(server):
    group = placed([SLOT] * 2)
    actor = Counter.options(resources=SLOT, **in_group(group)).remote()
    pid = get(actor.pid.remote())
    remove_placement_group(group)

    server.wait_for_group(group, "REMOVED")
    wait_for_exit(pid)
    server.wait_for_actor(actor, "DEAD")
    with pytest.raises(ray.exceptions.ActorDiedError, match="placement group was removed"):
        get(actor.add.remote())
    wait_for_value(free_slots, SLOTS)


def test_a_pending_group_that_is_removed_is_never_placed(server):
    blocker = placed([SLOT] * SLOTS)
    removed = placement_group([SLOT])
    server.wait_for_scheduling_state(removed, "NO_RESOURCES")
    remove_placement_group(removed)
    remove_placement_group(blocker)

    placed([SLOT] * SLOTS)
    assert ray.util.placement_group_table(removed)["state"] == "REMOVED"
    wait = "PlacementGroupInfoGcsService.WaitPlacementGroupUntilReady"
    not_found = 17
    assert server.call(wait, placement_group_id=removed.id.binary()).status.code == not_found


def test_a_name_belongs_to_one_group_until_it_is_removed():
    first = placed([SLOT], name="unique")
    assert ray.util.get_placement_group("unique").id == first.id
    with pytest.raises(ray.exceptions.RaySystemError, match="already exists"):
        placement_group([SLOT], name="unique")

    remove_placement_group(first)
    with pytest.raises(ValueError, match="unique"):
        ray.util.get_placement_group("unique")
    second = placed([SLOT], name="unique")
    assert ray.util.get_placement_group("unique").id == second.id


def create_owned_and_detached():
    return placed([SLOT]), placed([SLOT], name="kept", lifetime="detached")


@pytest.mark.core
def test_only_a_detached_group_outlives_its_job(server):
    owned, detached = run_driver(server.address, create_owned_and_detached)
    server.wait_for_group(owned, "REMOVED")
    wait_for_value(free_slots, SLOTS - 1)
    assert ray.util.get_placement_group("kept").id == detached.id
    assert ray.util.placement_group_table(detached)["state"] == "CREATED"


def create_group_in_detached_actor():
    actor = Counter.options(name="creator", lifetime="detached").remote()
    group = get(actor.call.remote(lambda: placed([SLOT])))
    return ray.get_runtime_context().get_job_id(), group


def test_a_group_made_by_a_detached_actor_lasts_as_long_as_that_actor(server):
    job_id, group = run_driver(server.address, create_group_in_detached_actor)
    server.wait_for_job_end(job_id)
    assert get(where.options(num_cpus=0, **in_group(group)).remote()) in server.bundle_nodes(group)

    os.kill(get(ray.get_actor("creator").pid.remote()), signal.SIGKILL)
    server.wait_for_group(group, "REMOVED")


@pytest.mark.core
def test_only_the_bundles_of_a_dead_node_are_placed_again(cluster, server, add_node):
    lost = add_node(resources={"spare": 1})
    group = placed([SLOT, {"spare": 1}], strategy="STRICT_SPREAD")
    kept = server.bundle_nodes(group)[0]
    stayer = Counter.options(resources=SLOT, **in_group(group, 0)).remote()
    mover = Counter.options(
        resources={"spare": 1}, max_restarts=1, max_task_retries=-1, **in_group(group, 1)
    ).remote()
    assert get([stayer.add.remote(), mover.where.remote()]) == [1, lost.node_id]

    cluster.kill_node(lost)
    server.wait_for_group(group, "RESCHEDULING")
    assert server.bundle_nodes(group) == [kept, ""]

    replacement = add_node(resources={"spare": 1})
    server.wait_for_group(group, "CREATED")
    assert server.bundle_nodes(group) == [kept, replacement.node_id]
    assert get([stayer.add.remote(), mover.where.remote()]) == [2, replacement.node_id]


def test_strict_spread_does_not_move_a_lost_bundle_beside_another(cluster, server, add_node):
    lost = add_node(resources=SLOT)
    group = placed([SLOT] * 4, strategy="STRICT_SPREAD")
    cluster.kill_node(lost)
    server.wait_for_group(group, "RESCHEDULING")

    replacement = add_node(resources=SLOT)
    server.wait_for_group(group, "CREATED")
    assert bundles_per_node(server, group) == [1, 1, 1, 1]
    assert replacement.node_id in server.bundle_nodes(group)


@pytest.mark.ray(since=57)
def test_a_topology_strategy_keeps_a_group_within_one_domain(server):
    group = placed([SLOT] * 3, topology_strategy={"rack": "STRICT_PACK"})
    assert set(node_names(server, group)) == {"a", "b"}
    assert server.group(group).topology_assignments == {"rack": "left"}


@pytest.mark.ray(since=57)
def test_a_topology_strategy_can_spread_over_the_nodes_of_its_domain(server):
    strategy = {"rack": "STRICT_PACK", "ray.io/node-id": "STRICT_SPREAD"}
    assert sorted(node_names(server, placed([SLOT] * 2, topology_strategy=strategy))) == ["a", "b"]


@pytest.mark.ray(since=57)
def test_a_group_too_large_for_any_domain_stays_pending(server):
    group = placement_group([SLOT] * 5, topology_strategy={"rack": "STRICT_PACK"})
    server.wait_for_scheduling_state(group, "INFEASIBLE")
    assert server.bundle_nodes(group) == [""] * 5


@pytest.mark.ray(since=57)
def test_a_lost_bundle_waits_for_a_node_in_its_groups_domain(cluster, server, add_node):
    def add(rack):
        return add_node(resources={"spare": 1}, labels={"rack": rack})

    lost = add("left")
    group = placed([SLOT, {"spare": 1}], topology_strategy={"rack": "STRICT_PACK"})
    add("right")
    cluster.kill_node(lost)
    server.wait_for_group(group, "RESCHEDULING")

    replacement = add("left")
    server.wait_for_group(group, "CREATED")
    assert server.bundle_nodes(group)[1] == replacement.node_id


@pytest.mark.ray(since=57)
def test_a_group_that_lost_every_bundle_may_change_its_domain(cluster, server, add_node):
    lost = add_node(resources={"spare": 1}, labels={"rack": "left"})
    group = placed([{"spare": 1}], topology_strategy={"rack": "STRICT_PACK"})
    other = add_node(resources={"spare": 1}, labels={"rack": "right"})
    cluster.kill_node(lost)
    wait_for_value(lambda: server.bundle_nodes(group), [other.node_id])
    assert server.wait_for_group(group, "CREATED").topology_assignments == {"rack": "right"}


@pytest.mark.ray(since=56, until=56)
def test_a_group_of_linked_gpus_stays_within_one_domain_unasked(server, add_node):
    linked = {"ray.io/accelerator-type": "GB200"}

    def add(domain, size):
        return add_node(resources={"linked": size}, labels=linked | {"ray.io/gpu-domain": domain})

    # Packing alone would begin with the largest node.
    add("small", 3)
    large = {add("large", 2).node_id for _ in range(2)}
    group = placed([{"linked": 1}] * 4, bundle_label_selector=[linked] * 4)
    assert set(server.bundle_nodes(group)) == large
    assert server.group(group).label_domain_key == "ray.io/gpu-domain"
    assert server.group(group).label_domain_assignments == {"ray.io/gpu-domain": "large"}
