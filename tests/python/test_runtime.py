"""The example runtimes in C++ and in Python, as copies of one."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import gcsd
import pytest
from gcsd import v1

from harness.programs import CHECKOUT, LIMIT_S, wait_until

COMMANDS = {
    "cc": [f"{os.environ['GCS_BUILT']}/examples/runtime"],
    "py": [sys.executable, CHECKOUT / "examples/runtime.py"],
}


def replace(name, text):
    Path("next").write_text(text)
    Path("next").replace(name)


def allow(*tokens):
    rights = [{"namespaces": "*", "write": "*"}]
    identities = {"runtime": tokens, "test": ["test"]}
    replace(
        "identities",
        json.dumps({name: {"tokens": it, "rights": rights} for name, it in identities.items()}),
    )


def said(verb):
    """Who said it and of what, in the order of the copies' common output."""
    return re.findall(rf"^(\S+) {verb} (\S+)\n", Path("output").read_text(), re.MULTILINE)


@pytest.mark.parametrize("language", COMMANDS)
def test_it_is_under_100_lines(language):
    assert (CHECKOUT / f"examples/runtime.{language}").read_text().count("\n") < 100


@pytest.mark.parametrize("first", COMMANDS)
def test_through_a_takeover_a_partition_and_a_new_token(first, join, own, connect, proxy_to):
    allow("old")
    replace("token", "old")
    (leader, _), addresses = zip(
        *[join("--identities-file=identities") for _ in range(2)], strict=True
    )
    store = connect(",".join(addresses), token="test")
    copies, proxies = {}, {}
    wanted = 0

    def launch(name):
        proxies[name] = proxy_to(*addresses)
        command = [*COMMANDS[name[:2]], proxies[name].address, name, "token"]
        with open("output", "a") as output:
            copies[name] = own(subprocess.Popen(command, stdout=output))

    def ask_for_more():
        nonlocal wanted
        wanted += 100
        store.kv.put("runtime", "tasks", str(wanted))

    def all_are_finished():
        return len(store.tasks.list(state=v1.TASK_STATE_FINISHED)) == wanted

    def see_work_from(names):
        before = len(said("finished"))

        def all_have_worked():
            if all_are_finished():
                ask_for_more()
            # The others may take each task as soon as the scheduler has added it.
            scheduler = store.recipes.leader("runtime", "scheduler") or v1.KeyValue()
            workers = {name for name, _ in said("finished")[before:]}
            return workers | {scheduler.value.decode()} >= names

        wait_until(all_have_worked)
        ask_for_more()

    # The first copy becomes the scheduler, and hosts the actor.
    victim, others = f"{first}-0", {"cc-1", "py-1"}
    launch(victim)
    wait_until(lambda: said("ticks"))
    for name in others:
        launch(name)
    see_work_from({victim, *others})

    leader.kill()
    see_work_from({victim, *others})

    proxies[victim].freeze()
    wait_until(lambda: sum(name != victim for name, _ in said("ticks")) >= 5)
    see_work_from(others)
    proxies[victim].thaw()
    assert copies[victim].wait(LIMIT_S) == 1

    def is_taken(token):
        try:
            gcsd.Client(addresses[1], token=token, connect_timeout=LIMIT_S).close()
        except gcsd.Unauthenticated:
            return False
        return True

    allow("old", "new")
    wait_until(lambda: is_taken("new"))
    replace("token", "new")
    allow("new")
    wait_until(lambda: not is_taken("old"))
    see_work_from(others)

    wait_until(all_are_finished)
    accepted = {task.id.decode(): task.result.decode() for task in store.tasks.list()}
    finished = said("finished")
    assert max(Counter(task for _, task in finished).values()) == 1
    assert all(accepted[task] == name for name, task in finished)
    # Each incarnation had one host, and none ticked after the next had begun.
    ticks = [(int(incarnation), name) for name, incarnation in said("ticks")]
    assert ticks == sorted(ticks)
    assert len(set(ticks)) == len(dict(ticks)) == 2
    assert [copies[name].poll() for name in others] == [None, None]
