"""A server that cannot keep up turns calls away in the one way that Ray's callers retry."""

import signal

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
