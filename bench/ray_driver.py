"""usage: ray_driver.py SERVER_CORE KIND=COUNT...

Starts Ray, moves its server to a core, and prints what each actor or group costs, as JSON.
"""

import json
import os
import sys
import time
from collections.abc import Callable

import ray
from ray._private import state, worker
from ray.util import placement_group, placement_group_table, remove_placement_group

PATIENCE_S = 120


class Echo:
    def echo(self, number: int) -> int:
        return number


def wait_until(condition: Callable[[], bool]) -> None:
    give_up = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > give_up:
            raise TimeoutError("what was removed is still there")
        time.sleep(0.002)


def groups(count: int) -> None:
    made = []
    for _ in range(count):
        made.append(placement_group([{"slot": 1}]))
        if not made[-1].wait(PATIENCE_S):
            raise TimeoutError("a group is not placed")
    for group in made:
        remove_placement_group(group)
    wait_until(lambda: placement_group_table(made[-1])["state"] == "REMOVED")


def actors(count: int) -> None:
    made = []
    for number in range(count):
        made.append(ray.remote(Echo).remote())
        if ray.get(made[-1].echo.remote(number)) != number:
            raise ValueError("an actor's answer is wrong")
    for actor in made:
        ray.kill(actor)
    wait_until(lambda: state.actors(made[-1]._actor_id.hex())["State"] == "DEAD")


def settle(cpu_clock: int) -> None:
    """Waits for what the server still has to tell the raylet, which belongs to the cost."""
    before = 0.0
    while (now := time.clock_gettime(cpu_clock)) > before + 0.01:
        before = now
        time.sleep(0.2)


def main() -> None:
    if not os.environ.get("GCS_TEST_ISOLATED"):
        sys.exit("run this through ./dev bench, which keeps Ray from asking outside addresses")
    ray.init(num_cpus=1, resources={"slot": 10_000}, include_dashboard=False)
    pid = worker._global_node.all_processes["gcs_server"][0].process.pid
    for thread in os.listdir(f"/proc/{pid}/task"):
        os.sched_setaffinity(int(thread), {int(sys.argv[1])})
    cpu_clock = (~pid << 3) | 2  # As clock_getcpuclockid makes it.
    kinds = {"groups": groups, "actors": actors}
    for warm_up in kinds.values():
        warm_up(1)
    settle(cpu_clock)
    figures = {}
    for run in sys.argv[2:]:
        kind, count = run.split("=")
        start, cpu = time.monotonic(), time.clock_gettime(cpu_clock)
        kinds[kind](int(count))
        figures[f"{run} wall_ms"] = (time.monotonic() - start) * 1000 / int(count)
        settle(cpu_clock)
        figures[f"{run} cpu_ms"] = (time.clock_gettime(cpu_clock) - cpu) * 1000 / int(count)
    ray.shutdown()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
