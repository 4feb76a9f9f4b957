"""The history, through the Python client."""

import random
import signal
from datetime import datetime, timedelta, timezone

import gcsd
import pytest
from gcsd import v1

from harness.programs import wait_until


@pytest.fixture
def archiving(tmp_path):
    return f"--history-to=file://{tmp_path}/history"


def test_a_client_reads_an_instant_and_can_neither_write_nor_watch_it(start, connect, archiving):
    client = connect(start(archiving).address, name="deployer")
    first = client.kv.put("app", "key", "old").revision
    client.kv.put("app", "key", "new")
    past = client.at(first)
    assert past.kv.get("app", "key").value == b"old"
    assert past.admin.history().revision == first
    assert client.at(datetime.now()).kv.get("app", "key").value == b"new"
    events = client.admin.timeline(v1.HistoryFilter(namespace="app", key=b"key"), newest_first=True)
    assert [(one.value, one.client) for one in events] == [
        (b"new", "deployer"),
        (b"old", "deployer"),
    ]
    with pytest.raises(gcsd.FailedPrecondition):
        past.kv.put("app", "key", "rewritten")
    with pytest.raises(gcsd.FailedPrecondition):
        past.kv.watch("app", "key")
    with pytest.raises(gcsd.OutOfRange, match="before the start"):
        client.at(datetime.now(timezone.utc) - timedelta(days=1)).kv.get("app", "key")


def test_each_revision_is_as_it_was_through_crashes_freezes_and_hand_overs(
    join, connect, archiving
):
    dice = random.Random(17)
    servers = dict(reversed(join(archiving)) for _ in range(2))
    keys, expected = {}, {}
    for fault in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM, signal.SIGKILL):
        client = connect(",".join(servers))
        wait_until(lambda client=client: client.admin.status().standbys)
        client.admin.history()
        for _ in range(40):
            key, value = b"%d" % dice.randrange(8), dice.randbytes(4)
            keys[key] = value
            expected[client.kv.put("app", key, value).revision] = dict(keys)
        leader = client.admin.status().leader
        process = servers.pop(leader)
        process.send_signal(fault)
        successor = connect(",".join(servers))
        wait_until(lambda one=successor, old=leader: one.admin.status().leader != old)
        # A replaced leader that wakes up must not spoil its successor's files.
        process.send_signal(signal.SIGCONT)
        process.terminate()
        process.wait()
        servers |= dict([reversed(join(archiving))])

    client = connect(",".join(servers))
    assert [gap for gap in client.admin.history().history.gaps if gap.lacks_changes] == []
    for revision, then in expected.items():
        assert {one.key: one.value for one in client.at(revision).kv.list("app")} == then
    kinds = [event.kind for event in client.admin.timeline()]
    assert kinds.count(v1.HistoryEvent.KIND_KEY) == len(expected)
    assert kinds.count(v1.HistoryEvent.KIND_LEADER) >= 5
