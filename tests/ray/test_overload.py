"""A server that cannot keep up turns calls away in the one way that Ray's callers retry."""

import os
import signal
from pathlib import Path

import grpc
import pytest

from harness.cluster import Cluster
from harness.server import request_for
from harness.waiting import wait_until

PUT = "InternalKVGcsService.InternalKVPut"
MOST_WAITING = 20_000


@pytest.mark.gcsd_only
def test_calls_past_the_limit_are_unavailable_and_the_rest_are_stored(redis):
    with Cluster(redis=redis) as cluster:
        server = cluster.server
        redis.signal(signal.SIGSTOP)
        try:
            puts = {
                key: server.send(PUT, request_for(PUT, key=key, value=b"v"))
                for key in (b"load-%d" % number for number in range(MOST_WAITING + 100))
            }
            wait_until(lambda: sum(put.done() for put in puts.values()) >= 100)
            refused = {key: put.code() for key, put in puts.items() if put.done()}
            assert set(refused.values()) == {grpc.StatusCode.UNAVAILABLE}
            assert server.cluster_id()
        finally:
            redis.signal(signal.SIGCONT)

        stored = {key for key, put in puts.items() if put.code() == grpc.StatusCode.OK}
        assert len(stored) > MOST_WAITING - 100
        assert server.keys(b"load-") == stored
        assert len(server.live_nodes()) == 1


@pytest.mark.core
@pytest.mark.gcsd_only
def test_a_put_that_timed_out_at_the_quota_never_runs(monkeypatch):
    monkeypatch.setenv("GCS_MEMORY_QUOTA", str(2 * 2**20))
    with Cluster() as cluster:
        server = cluster.server
        for key in (b"ballast-1", b"ballast-2"):
            server.call(PUT, key=key, value=b"x" * 900_000)
        stale = request_for(PUT, key=b"k", value=b"1" * 800_000, overwrite=True)
        assert server.send(PUT, stale, timeout=0.5).code() == grpc.StatusCode.DEADLINE_EXCEEDED
        server.call(PUT, key=b"k", value=b"2", overwrite=True)

        # This one waits too, and would run after the stale one.
        later = server.send(PUT, request_for(PUT, key=b"later", value=b"x" * 800_000))
        server.call("InternalKVGcsService.InternalKVDel", key=b"ballast", del_by_prefix=True)
        later.result()
        assert server.call("InternalKVGcsService.InternalKVGet", key=b"k").value[:8] == b"2"


@pytest.mark.gcsd_only
def test_a_blocked_event_file_holds_up_no_call():
    with Cluster() as cluster:
        events = Path(cluster.head.get_logs_dir_path()) / "events"
        events.mkdir(exist_ok=True)
        os.mkfifo(events / "event_GCS.log")
        cluster.kill_node(cluster.add_node())
        assert len(cluster.server.live_nodes()) == 1
