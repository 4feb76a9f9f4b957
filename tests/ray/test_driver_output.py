import os
import re
import signal
import sys

import pytest
import ray

from harness.children import Driver
from harness.programs import Counter, hold, on_node
from harness.waiting import get, wait_until


def print_everywhere(gate):
    @ray.remote
    def speak():
        print("a task's output")
        print("a task's complaint", file=sys.stderr)

    actor = Counter.remote()
    get([speak.remote(), actor.call.remote(lambda: print("an actor's output"))])
    gate.pass_through()


def print_lines(count, gate):
    @ray.remote
    def speak():
        for number in range(count):
            print(f"line {number}.")

    get(speak.remote())
    gate.pass_through()


def run_held_task(gate, options):
    result = hold.options(**options).remote(gate)
    ray.wait([result])
    gate.pass_through()


def create_detached_actor(gate):
    ray.kill(Counter.options(name="hard_to_find", lifetime="detached").remote())
    gate.pass_through()


@pytest.mark.core
@pytest.mark.smoke
def test_what_tasks_and_actors_print_reaches_the_driver(server, gate):
    with Driver(server.address, print_everywhere, gate) as driver:
        for text in ("a task's output", "a task's complaint", "an actor's output"):
            driver.wait_for_output(text)
        assert "(Counter pid=" in driver.output()


def test_many_lines_arrive_once_and_in_order(server, gate):
    def received():
        """Without line ends, since Ray also forwards a line that is only half written."""
        return "".join(re.findall(r"speak pid=\d+\)\S* (.*)", driver.output()))

    count = 3000
    with Driver(server.address, print_lines, count, gate) as driver:
        text = wait_until(received, lambda text: text.endswith(f"line {count - 1}."))
    assert text == "".join(f"line {number}." for number in range(count))


@pytest.mark.core
def test_the_driver_is_told_of_a_workers_death(server, gate):
    with Driver(server.address, run_held_task, gate, {"max_retries": 0}) as driver:
        pid = gate.wait_for_arrival()
        os.kill(pid, signal.SIGKILL)
        driver.wait_for_output(f"Worker PID: {pid}")


def test_the_driver_is_told_of_a_nodes_death(cluster, server, add_node, gate):
    node = add_node()
    with Driver(server.address, run_held_task, gate, on_node(node.node_id)) as driver:
        gate.wait_for_arrival()
        cluster.kill_node(node)
        driver.wait_for_output("has been marked dead")
        assert node.node_id in driver.output()


def test_a_detached_actor_in_an_anonymous_namespace_draws_a_warning(server, gate):
    with Driver(server.address, create_detached_actor, gate, namespace=None) as driver:
        driver.wait_for_output("anonymous namespace")
        assert server.jobs()[driver.job_id()].config.ray_namespace in driver.output()
