"""Tasks, actors and placements that several tests use."""

import os

import ray
from ray.util.scheduling_strategies import (
    NodeAffinitySchedulingStrategy,
    PlacementGroupSchedulingStrategy,
)

from harness.waiting import LIMIT_S, get

# Too large to travel inside a reply, so it lives in the object store of the node that made it.
LARGE = b"x" * 2**20


@ray.remote
def echo(value):
    return value


@ray.remote
def where():
    return ray.get_runtime_context().get_node_id()


@ray.remote
def hold(gate):
    gate.pass_through()
    return "released"


@ray.remote(num_cpus=0)
class Counter:
    def __init__(self, start=0, gate=None):
        self._count = start
        if gate:
            gate.pass_through()

    def add(self):
        self._count += 1
        return self._count

    def pid(self):
        return os.getpid()

    def where(self):
        return ray.get_runtime_context().get_node_id()

    def large(self):
        return LARGE

    def call(self, function):
        """Keeps the result, so that a handle in it stays in scope and is owned by this actor."""
        self._kept = function()
        return self._kept

    def exit(self):
        ray.actor.exit_actor()


def on_node(node_id):
    """Unlike node affinity, this waits for a raylet that has not yet heard of the node."""
    return {"label_selector": {"ray.io/node-id": node_id}}


def preferring(node_id):
    """Needs the driver's raylet to know the node, and an actor to ask for resources."""
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=True)}


def in_group(group, bundle=-1):
    return {"scheduling_strategy": PlacementGroupSchedulingStrategy(group, bundle)}


def placed(bundles, **options):
    """Creates a placement group and waits until it is ready."""
    group = ray.util.placement_group(bundles, **options)
    assert group.wait(LIMIT_S)
    return group


def wait_for_object(ref):
    """Leaves the object where it is, so that it is lost with that node."""
    ready, _ = ray.wait([ref], timeout=LIMIT_S, fetch_local=False)
    assert ready


def use_cluster():
    """Makes the server call a raylet, a worker and an owner, and returns 1."""
    group = placed([{"CPU": 1}])
    actor = Counter.options(**in_group(group)).remote()
    count = get(echo.options(num_cpus=0).remote(actor.add.remote()))
    ray.kill(actor)
    ray.util.remove_placement_group(group)
    return count
