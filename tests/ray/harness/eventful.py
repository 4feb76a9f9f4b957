"""A short run in which each kind of record begins, changes and ends, the same way each time."""

import os
import signal

import ray
from ray.exceptions import ActorUnavailableError, RayActorError

from harness.children import Driver
from harness.programs import Counter, in_group, placed
from harness.waiting import get, wait_until


@ray.remote(num_cpus=0)
class Failing:
    def __init__(self):
        raise ValueError("on purpose")

    def pid(self):
        pass


def _drive():
    on_node = {"resources": {"slot": 1}}
    group = placed([{"slot": 1}])
    options = {"label_selector": {"zone": "b"}, "_labels": {"note": "n"}, **in_group(group)}
    restarted = Counter.options(name="restarted", max_restarts=1, **on_node, **options).remote()
    pid = get(restarted.pid.remote())
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: get(restarted.pid.remote()) != pid, retry_on=ActorUnavailableError)
    ray.kill(restarted)
    failing = Failing.options(name="failing", **on_node).remote()
    try:
        get(failing.pid.remote())
    except RayActorError:
        get(Counter.options(name="detached", lifetime="detached", **on_node).remote().pid.remote())


def run_eventfully(cluster):
    """Its last change is the death of the actor `detached`."""
    node = cluster.add_node(num_cpus=0, resources={"slot": 3}, labels={"zone": "b"})
    with Driver(cluster.address, _drive, runtime_env={"env_vars": {"A": "1"}}) as driver:
        driver.result()
        cluster.server.wait_for_job_end(driver.job_id())
    node_id = bytes.fromhex(node.node_id)
    cluster.server.call("AutoscalerStateService.DrainNode", node_id=node_id, reason=2)
    return node
