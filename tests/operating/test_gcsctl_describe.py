import pytest

from harness.programs import wait_until


def why(server, table, name):
    return " ".join(server.json(f"{table} describe {name}")["explanation"])


def test_a_dead_actor_is_traced_to_its_worker_by_its_name(server):
    server.ctl("nodes register n")
    server.ctl("workers add w --node n")
    server.ctl("actors register 0x00ff --name trainer --detached --state alive --node n --worker w")
    assert "alive for" in why(server, "actors", "trainer")
    server.ctl("workers fail w --exit-type out-of-memory --detail", "used 31 GiB")
    text = server.ctl("actors describe trainer")
    assert "ran out of memory: worker 'w' exited with OUT_OF_MEMORY: used 31 GiB" in text
    assert "its max_restarts is 0" in text


def test_an_actor_and_its_node_both_tell_of_the_nodes_death(server):
    server.ctl("nodes register n")
    server.ctl("actors register a --detached --max-restarts 1 --state alive --node n")
    server.ctl("nodes drain n --message", "new kernel")
    assert "draining, and gets no new work: new kernel" in why(server, "nodes", "n")
    server.ctl("nodes unregister n --message bye")
    assert "unregistered: bye" in why(server, "nodes", "n")
    assert "restarting for" in why(server, "actors", "a")
    assert "because node 'n' died: bye" in why(server, "actors", "a")


@pytest.mark.parametrize(
    ("wishes", "reason"),
    [
        ("--resource GPU=4", "needs GPU=4, which no live node has. The most on any is GPU=2"),
        ("--select zone=north", "needs a node with the labels zone=north, and none is alive"),
        ("--resource TPU=1", "every node that has that is draining"),
        ("--resource GPU=2", "fits 1 of 2 live nodes, but none has it free"),
        ("--resource GPU=1", "does not answer the server's commands"),
    ],
)
def test_a_pending_actor_and_a_pending_group_tell_what_they_lack(server, wishes, reason):
    server.ctl(f"actors create a --detached {wishes}")
    assert "none is alive" in why(server, "actors", "a")
    server.ctl("nodes register n --resource GPU=2 --label zone=east")
    server.ctl("nodes resources report n --available GPU=1")
    server.ctl("nodes register m --resource TPU=1")
    server.ctl("nodes drain m")
    assert reason in why(server, "actors", "a")
    bundle = wishes.replace("--resource", "--bundle").replace("--select", "--bundle GPU=1 --select")
    server.ctl(f"groups create g --detached {bundle}")
    assert reason in why(server, "groups", "g")


def test_an_actor_that_waits_for_its_group_tells_why_that_waits(server):
    server.ctl("nodes register n --resource CPU=1")
    server.ctl("groups create g --detached --strategy strict-spread --bundle CPU=1 --bundle CPU=1")
    server.ctl("actors create a --detached --group g")
    wait_until(lambda: "would not fit even if the nodes were idle" in why(server, "actors", "a"))
    assert "Each of its 2 bundles needs a node of its own" in why(server, "actors", "a")
    server.ctl("groups remove g")
    assert "on request" in why(server, "groups", "g")
    assert "its placement group 'g' was removed" in why(server, "actors", "a")


def test_a_task_is_explained_from_its_record_or_its_events(server):
    server.ctl("jobs add j")
    server.ctl("tasks add t --job j")
    assert "waits for a node to lease it" in why(server, "tasks", "t")
    server.ctl("jobs finish j")
    assert "ago: its job finished" in why(server, "tasks", "t")
    server.ctl("tasks events add 0x00aa --state failed --detail boom")
    assert "ago: boom" in why(server, "tasks", "0x00a")
    assert server.attempt("tasks describe unknown").returncode == 3


def test_what_is_lacking_is_traced_to_those_who_hold_it(server, actor_node):
    server.ctl("nodes resources update n --set CPU=3")
    server.ctl("actors create first --detached --resource CPU=2")
    wait_until(lambda: "alive for" in why(server, "actors", "first"))
    server.ctl("actors create second --detached --resource CPU=2")
    server.ctl("groups create g --detached --bundle CPU=2")
    for table, name in (("actors", "second"), ("groups", "g")):
        assert "but none has it free" in why(server, table, name)
        assert "Actor 'first' holds CPU=2 on node 'n'" in why(server, table, name)
