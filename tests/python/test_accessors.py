import asyncio
import queue
import random
import re

import gcsd
import pytest
from gcsd import ChangeType, Condition, v1

from harness.programs import CHECKOUT, LIMIT_S, wait_until


def puts(watch, count):
    """The next records that it reports."""
    with watch:
        changes = (change for change in watch if change.type is ChangeType.PUT)
        return [next(changes).record for _ in range(count)]


def keys(entries):
    return [entry.key.decode() for entry in entries]


def test_it_has_a_call_for_each_method_of_the_protocol():
    protos = [path for path in CHECKOUT.glob("proto/gcs/v1/*.proto") if path.stem != "session"]
    requests = {name for path in protos for name in re.findall(r"rpc \w+\((\w+)", path.read_text())}
    source = "".join(path.read_text() for path in CHECKOUT.glob("python/gcsd/**/*.py"))
    assert len(requests) > 70
    assert requests - set(re.findall(r"v1\.(\w+)\(", source)) == set()


def test_keys(client):
    kv = client.kv
    first = kv.put("app", "a", "1").revision
    assert kv.get("app", "a").value == b"1"
    assert kv.get("other", "a") is None
    with pytest.raises(gcsd.AlreadyExists):
        kv.put("app", "a", "2", condition=Condition.absent())
    with pytest.raises(gcsd.Aborted):
        kv.put("app", "a", "2", condition=Condition.value("0"))
    kv.put("app", "a", "2", condition=Condition.revision(first), ttl=3600)
    kv.put("app", "a", "3", condition=Condition.created_at(first), keep_lifetime=True)
    kv.renew("app", "a")
    assert kv.get("app", "a").lifetime.ttl_ms == 3600_000

    both = gcsd.KeyTransaction().check("app", "a", Condition.exists()).delete("app", "a")
    kv.transact(both.put("app", "b", "").put("app", "c", "").put("app", "d", ""))
    assert keys(kv.multi_get("app", ["a", "c"])) == ["c"]
    assert keys(kv.list("app", start="c", reverse=True)) == ["d", "c"]
    assert keys(kv.list("app", end="d", limit=1)) == ["b"]
    assert [(usage.namespace, usage.keys) for usage in kv.namespaces()] == [("app", 3)]
    assert (kv.delete("app", "b"), kv.delete("app", "b")) == (True, False)
    assert kv.delete_prefix("app", "") == 2


def test_a_large_binary_value_and_a_long_listing_come_back_whole(client):
    value = random.Random(1).randbytes(5 << 20)
    client.kv.put("", b"\xff\x00", value)
    assert client.kv.get("", b"\xff\x00").value == value
    names = [f"{number:04}" for number in range(2500)]
    for start in range(0, len(names), 100):
        transaction = gcsd.KeyTransaction()
        for name in names[start : start + 100]:
            transaction.put("many", name, "x" * 1000)
        client.kv.transact(transaction)
    assert keys(client.kv.list("many")) == names


def test_the_keys_of_a_session_end_with_it(client):
    session = client.kv.open_session("app", ttl=3600)
    for key in "ab":
        client.kv.put("app", key, "", session=session)
    assert session.term.is_held
    client.kv.close_session(session)
    assert client.kv.list("app") == []
    assert session.term.state is gcsd.TermState.ENDED


def test_nodes(client):
    nodes = client.nodes
    life = nodes.register_self(v1.Node(id=b"n", total_resources={"CPU": 4}))
    nodes.register(v1.Node(id=b"m"))
    nodes.heartbeat("m")
    nodes.update_labels("n", {"zone": "east"})
    assert [node.id for node in nodes.list(labels={"zone": "east"})] == [b"n"]
    nodes.drain("n")
    assert nodes.get("n").HasField("drain")
    nodes.undrain("n")
    assert not puts(nodes.watch("n"), 1)[0].HasField("drain")
    nodes.update_resources("n", {"GPU": 1})
    nodes.report_resources("n", {"CPU": 3})
    assert nodes.get_resources("n").available["CPU"] == 3
    assert len(nodes.list_resources()) == len(puts(nodes.watch_resources(), 2))
    nodes.unregister("n")
    assert life.state is gcsd.TermState.ENDED
    with pytest.raises(gcsd.NotFound):
        nodes.get("unknown")


def test_jobs_workers_and_objects(client):
    job = client.jobs.next_id()
    client.jobs.add(v1.Job(id=job))
    client.nodes.register(v1.Node(id=b"n"))
    client.workers.add(v1.Worker(id=b"w", job_id=job, node_id=b"n"))
    client.workers.report_failure("w", "boom")
    assert client.workers.get("w").exit_detail == "boom"
    assert client.workers.list(job_id=job) == puts(client.workers.watch("w"), 1)
    client.objects.add_location("o", "n", size=7)
    assert client.objects.get_locations("o").size == 7
    assert client.objects.list(node_id="n") == puts(client.objects.watch(), 1)
    assert client.objects.remove_location("o", "n")
    client.jobs.mark_finished(job)
    assert client.jobs.get(job).state == v1.JOB_STATE_FINISHED
    assert client.jobs.list() == puts(client.jobs.watch(), 1)


def test_tasks_are_claimed_by_priority(client):
    tasks = client.tasks
    client.nodes.register(v1.Node(id=b"n"))
    assert tasks.claim("n", wait=0) == []
    for name, priority in ((b"low", 0), (b"high", 5)):
        tasks.add(v1.Task(id=name, queue="q", priority=priority))
    high, low = tasks.claim("n", queue="q", limit=5, term=3600)
    assert (high.task.id, high.term.is_held) == (b"high", True)
    tasks.finish(high, "42")
    tasks.finish(low, error="boom")
    assert tasks.get("high").result == b"42"
    assert tasks.list(state=v1.TASK_STATE_FAILED) == puts(tasks.watch("low"), 1)
    assert tasks.delete(["high", "low", "unknown"]) == 2


def test_a_task_is_leased_by_its_id(client):
    tasks = client.tasks
    client.nodes.register(v1.Node(id=b"n"))
    tasks.add(v1.Task(id=b"t"))
    token = tasks.add_lease("t", "n", 3600).token
    tasks.renew_lease("t", token)
    assert tasks.get_lease("t").token == puts(tasks.watch_leases(), 1)[0].token == token
    tasks.release_lease("t", token)
    tasks.update("t", state=v1.TASK_STATE_FAILED)
    tasks.attempt_reconstruction("t", 1)
    assert tasks.get("t").state == v1.TASK_STATE_PENDING
    tasks.add_events([v1.TaskEvents(task_id=b"t")])
    assert [events.task_id for events in tasks.list_events()] == [b"t"]


def test_an_actor_that_its_owner_places(client):
    actors = client.actors
    client.nodes.register(v1.Node(id=b"n"))
    actors.register(v1.Actor(id=b"a", name="trainer", detached=True))
    actors.update("a", state=v1.ACTOR_STATE_PENDING_CREATION)
    actors.update("a", state=v1.ACTOR_STATE_ALIVE, address=v1.Address(node_id=b"n"))
    assert actors.get_by_name("", "trainer") == actors.get("a") == puts(actors.watch(), 1)[0]
    checkpoint = actors.add_checkpoint("a", "state")
    assert actors.get_checkpoint("a", checkpoint).data == b"state"
    assert len(actors.list_checkpoints("a")) == len(actors.list(node_id="n")) == 1
    actors.kill("a", "enough")
    with pytest.raises(gcsd.FailedPrecondition, match="enough"):
        actors.wait_until_alive("a")


class Host(gcsd.NodeHandler):
    def __init__(self):
        self.stopped = queue.Queue()

    def lease_worker(self, request):
        address = v1.Address(worker_id=request.lease_id)
        return v1.LeaseResult(grant=v1.LeaseResult.Grant(address=address))

    def start_actor(self, actor):
        if actor.id == b"bad":
            raise ValueError("no such class")

    def stop_worker(self, request):
        self.stopped.put(request.worker_id)

    def reconcile(self, known):
        pass


def test_a_served_node_hosts_groups_and_actors(client):
    host = Host()
    with pytest.raises(gcsd.NotFound):
        client.nodes.serve("n", host)
    bundles = [v1.Bundle(resources={"CPU": 1})]
    client.groups.create(v1.PlacementGroup(id=b"g", name="g", detached=True, bundles=bundles))
    client.actors.create(v1.Actor(id=b"a", detached=True))
    assert client.groups.explain("g")[0].kind == client.actors.explain("a")[0].kind
    client.nodes.register_self(v1.Node(id=b"n", total_resources={"CPU": 1}))
    client.nodes.serve("n", host)
    group = client.groups.wait_until_ready("g")
    assert [group] == client.groups.list() == puts(client.groups.watch("g"), 1)
    assert group == client.groups.get_by_name("", "g")
    worker = client.actors.wait_until_alive("a").address.worker_id
    client.actors.kill("a")
    assert host.stopped.get(timeout=LIMIT_S) == worker
    client.actors.create(v1.Actor(id=b"bad", detached=True))
    with pytest.raises(gcsd.FailedPrecondition, match="no such class"):
        client.actors.wait_until_alive("bad")
    client.groups.remove("g")
    assert client.groups.get("g").state == v1.PLACEMENT_GROUP_STATE_REMOVED


def test_messages(client):
    news, errors = client.channels.watch("news"), client.errors.watch()
    client.channels.publish("news", "hello")
    client.errors.report(v1.JobError(message="boom"))
    assert (puts(news, 1)[0].payload, puts(errors, 1)[0].message) == (b"hello", "boom")


def test_the_server_itself(start, connect, tmp_path):
    client = connect(start(f"--checkpoint-to=file://{tmp_path}/checkpoints").address)
    client.tasks.add(v1.Task(id=b"train"))
    assert client.admin.find_ids("tasks", "tr") == [b"train"]
    assert client.admin.create_checkpoint().revision > 0
    with pytest.raises(gcsd.FailedPrecondition):
        client.admin.hand_over(client.admin.status())


def test_asyncio_has_the_same_calls_and_runs_them_at_once(server):
    async def use():
        async with gcsd.AsyncClient(server.address, connect_timeout=LIMIT_S) as client:
            await client.nodes.register(v1.Node(id=b"n"))
            waiting = asyncio.ensure_future(client.tasks.claim("n"))
            watch = await client.kv.watch_prefix("app")
            await asyncio.gather(*(client.kv.put("app", f"{n:03}", "") for n in range(500)))
            seen = []
            async for change in watch:
                if change.type is ChangeType.PUT:
                    seen.append(int(change.record.key))
                if len(seen) == 500:
                    watch.close()
            assert seen == list(range(500))
            await client.tasks.add(v1.Task(id=b"t"))
            assert (await waiting)[0].task.id == b"t"
            async with await client.recipes.lock("app", "lock") as grant:
                assert grant.is_held

    asyncio.run(use())


def test_a_watch_that_is_not_read_holds_up_no_other_and_loses_nothing(client):
    unread = client.kv.watch_prefix("app")
    cache = gcsd.Cache(client.kv.watch_prefix("app"))
    names = [f"{number:03}" for number in range(120)]
    for name in names:
        client.kv.put("app", name, "x" * 100_000)
    wait_until(lambda: len(cache) == len(names))
    assert keys(puts(unread, len(names))) == names
