import gc
import os
import queue
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gcsd
import pytest
from gcsd import ChangeType, ConnectionState, TermState, v1

from harness.programs import LIMIT_S, free_port, run, wait_until


def until_synced(watch):
    seen = []
    while (change := watch.poll(LIMIT_S)).type is not ChangeType.SYNCED:
        seen.append((change.type.name, change.record.key.decode()))
    return seen


def test_a_bad_address_or_an_absent_server_is_named():
    with pytest.raises(gcsd.InvalidArgument, match="not HOST:PORT"):
        gcsd.Client("http://127.0.0.1:7379")
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(gcsd.Unavailable, match=address):
        gcsd.Client(address, connect_timeout=0.1)


def test_a_frozen_server_is_passed_over(start, connect):
    frozen, other = start(), start()
    addresses = f"{frozen.address},{other.address}"
    frozen.process.send_signal(signal.SIGSTOP)
    connect(addresses).kv.put("", "k", "v")
    assert other.ctl("kv get k").strip() == "v"


def test_a_write_whose_reply_is_lost_applies_once(server, client, connect, proxy_to):
    proxy = proxy_to(server.address)
    far = connect(proxy.address)
    proxy.freeze("replies")
    with ThreadPoolExecutor() as pool:
        put = pool.submit(far.kv.put, "", "k", "v", condition=gcsd.Condition.absent())
        written = wait_until(lambda: client.kv.get("", "k"))
        proxy.cut()
        assert put.result().revision == written.revision


def test_a_call_keeps_its_deadline_and_closing_ends_it(server, connect, proxy_to):
    proxy = proxy_to(server.address)
    far = connect(proxy.address)
    proxy.freeze()
    with pytest.raises(gcsd.DeadlineExceeded):
        far.with_timeout(0.05).kv.get("", "k")
    far.close()
    with pytest.raises(gcsd.Cancelled):
        far.kv.get("", "k")


def test_a_watch_makes_good_what_it_missed_over_a_restart(start, connect, proxy_to):
    old = start("--store=disk:data")
    proxy = proxy_to(old.address)
    far = connect(proxy.address)
    for key in ("gone", "stays"):
        far.kv.put("", key, "")
    watch, cache = far.kv.watch_prefix(""), gcsd.Cache(far.kv.watch_prefix(""))
    assert until_synced(watch) == [("PUT", "gone"), ("PUT", "stays")]
    proxy.freeze()
    old.ctl("kv del gone")
    old.process.kill()
    old.process.wait()
    proxy.targets = [start("--store=disk:data").address]
    proxy.cut()
    assert until_synced(watch) == [("GAP", ""), ("PUT", "stays"), ("DELETE", "gone")]
    wait_until(lambda: list(cache) == [b"stays"])


def test_a_refused_token_is_told_and_a_new_one_is_taken_up(start, connect, proxy_to):
    for name in ("old", "new"):
        Path(name).write_text(name)
    Path("token").write_text("\ufeff old \r\n")
    old, new = start("--token-file=old"), start("--token-file=new")
    with pytest.raises(gcsd.Unauthenticated):
        connect(old.address, token="new")
    states = queue.Queue()
    proxy = proxy_to(old.address, new.address)
    client = connect(proxy.address, token_file="token", on_state=lambda it, _: states.put(it))
    watch = client.kv.watch_prefix("")
    until_synced(watch)
    old.process.kill()
    while states.get(timeout=LIMIT_S) is not ConnectionState.REFUSED:
        pass
    with pytest.raises(gcsd.Unauthenticated):
        client.kv.put("", "k", "v")
    assert watch.poll(LIMIT_S).type is ChangeType.GAP
    with pytest.raises(gcsd.Unauthenticated):
        watch.poll(LIMIT_S)
    new.await_log("refused")

    Path("token").write_text("new")
    assert states.get(timeout=LIMIT_S) is ConnectionState.CONNECTED
    assert until_synced(watch) == []
    client.kv.put("", "k", "v")
    assert watch.poll(LIMIT_S).record.key == b"k"


def test_each_term_lapses_before_the_server_ends_it(server, client, connect, proxy_to):
    proxy = proxy_to(server.address)
    far = connect(proxy.address)
    client.tasks.add(v1.Task(id=b"t"))
    client.nodes.register(v1.Node(id=b"other"))
    life = far.nodes.register_self(v1.Node(id=b"n", timeout_ms=2000))
    [claimed] = far.tasks.claim("other", term=2)
    session = far.kv.open_session("", ttl=2)
    far.kv.put("", "k", "", session=session)
    told = queue.Queue()
    life.on_change(told.put)
    proxy.freeze()
    ends = {
        life: lambda: client.nodes.get("n").state == v1.NODE_STATE_DEAD,
        claimed.term: lambda: client.tasks.get("t").state == v1.TASK_STATE_PENDING,
        session.term: lambda: client.kv.get("", "k") is None,
    }

    def have_all_ended():
        ended = [term for term, has_ended in ends.items() if has_ended()]
        assert not any(term.is_held for term in ended)
        return len(ended) == len(ends)

    wait_until(have_all_ended)
    assert told.get(timeout=LIMIT_S) is TermState.LAPSED
    proxy.cut()
    wait_until(lambda: all(term.state is TermState.ENDED for term in ends))


def test_a_claimed_task_is_held_no_longer_than_its_node_or_until_it_is_given_back(
    server, client, connect, proxy_to
):
    proxy = proxy_to(server.address)
    far = connect(proxy.address)
    far.tasks.add(v1.Task(id=b"t"))
    far.nodes.register_self(v1.Node(id=b"n", timeout_ms=2000))
    [claimed] = far.tasks.claim("n", term=3600)
    far.tasks.release_lease("t", claimed.lease_token)
    assert claimed.term.state is TermState.ENDED
    [claimed] = far.tasks.claim("n", term=3600)
    told = queue.Queue()
    claimed.term.on_change(told.put)
    proxy.freeze()
    wait_until(lambda: client.tasks.get("t").state == v1.TASK_STATE_PENDING)
    assert not claimed.term.is_held
    assert told.get(timeout=LIMIT_S) is TermState.LAPSED
    proxy.cut()
    assert told.get(timeout=LIMIT_S) is TermState.ENDED


def test_what_is_dropped_is_closed_and_what_is_closed_says_so(server, client):
    before = set(threading.enumerate())
    cache = gcsd.Cache(gcsd.Client(server.address, connect_timeout=LIMIT_S).kv.watch_prefix(""))
    gc.collect()
    client.kv.put("", "k", "v")
    wait_until(lambda: cache.get("k"))
    del cache
    wait_until(lambda: gc.collect() >= 0 and set(threading.enumerate()) <= before)

    cache = gcsd.Cache(client.kv.watch_prefix(""))
    assert cache.is_synced
    client.close()
    assert not cache.is_synced


def test_a_call_after_a_fork_is_an_error(client):
    if (child := os.fork()) == 0:
        try:
            client.kv.get("", "k")
        except gcsd.FailedPrecondition:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert client.kv.get("", "k") is None


def test_tls_with_certificates_on_both_sides(start, connect):
    run(
        *[
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-keyout",
            "key",
            "-out",
            "cert",
            "-subj",
            "/CN=gcs",
        ],
        *("-addext", "subjectAltName=IP:127.0.0.1"),
    )
    server = start("--tls-cert=cert", "--tls-key=key", "--tls-client-ca=cert")
    client = connect(server.address, tls=gcsd.Tls(ca="cert", certificate="cert", key="key"))
    assert client.kv.put("", "k", "v").revision > 0
    with pytest.raises(gcsd.Unavailable):
        connect(server.address, tls=gcsd.Tls(ca="cert"), connect_timeout=0.3)
