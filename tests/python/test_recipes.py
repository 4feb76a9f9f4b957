from concurrent.futures import ThreadPoolExecutor

import gcsd
import pytest
from gcsd import v1

from harness.programs import wait_until


def test_a_lock_has_one_holder_whose_fence_ends_with_it(client):
    with client.recipes.lock("app", "lock", ttl=3600, wait=0) as grant:
        with pytest.raises(gcsd.DeadlineExceeded):
            client.recipes.lock("app", "lock", ttl=3600, wait=0.05)
        fenced = client.with_fence(grant.fence)
        fenced.tasks.add(v1.Task(id=b"in time"))
    assert not grant.is_held
    with pytest.raises(gcsd.FailedPrecondition):
        fenced.tasks.add(v1.Task(id=b"too late"))
    # The one that gave up has left the line.
    assert client.recipes.lock("app", "lock").is_held


def test_a_leader_that_is_cut_off_knows_before_the_next_leads(server, client, connect, proxy_to):
    proxy = proxy_to(server.address)
    first = connect(proxy.address).recipes.election("app", "leader", value="first", ttl=2)
    old_fence = wait_until(lambda: first.fence)
    proxy.freeze()
    second = client.recipes.election("app", "leader", value="second", ttl=3600)
    wait_until(lambda: second.fence)
    assert first.fence is None
    assert client.recipes.leader("app", "leader").value == b"second"
    with pytest.raises(gcsd.FailedPrecondition):
        client.with_fence(old_fence).kv.put("app", "k", "v")
    proxy.cut()
    second.close()
    wait_until(lambda: first.fence)


def test_a_barrier_opens_with_its_last_member(client):
    with ThreadPoolExecutor() as pool:
        early = [pool.submit(client.recipes.barrier, "app", "start", name, 3) for name in "ab"]
        wait_until(lambda: len(client.kv.list("app")) == 2)
        assert not any(member.done() for member in early)
        client.recipes.barrier("app", "start", "c", 3)
        assert [member.result() for member in early] == [None, None]


def test_no_two_callers_get_the_same_step_of_a_counter(client):
    with ThreadPoolExecutor(4) as pool:
        steps = pool.map(lambda _: client.recipes.add_to_counter("app", "n"), range(40))
        assert sorted(steps) == list(range(1, 41))
    client.kv.put("app", "n", "many")
    with pytest.raises(gcsd.FailedPrecondition, match="no number"):
        client.recipes.add_to_counter("app", "n")
