"""The checks of tests/faults, on what Python clients did and were told."""

import itertools
import json
import os
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import gcsd
from gcsd import ChangeType, Condition

from harness.programs import attempt, wait_until

KEYS = "abcd"


class Traffic:
    def __init__(self):
        self.operations = []
        self.notifications = []
        self.heard = {}
        self.stop = threading.Event()
        self._clock = itertools.count(1)

    def work(self, name, kv):
        chance, known = random.Random(name), {}
        while not self.stop.is_set():
            kind, key = chance.choice(["read", "write", "swap"]), chance.choice(KEYS)
            called = next(self._clock)
            line = {"type": kind, "client": name, "key": key, "outcome": "done", "revision": 0}
            if kind == "read":
                entry = kv.get("", key)
                line["value"] = entry.value.decode() if entry else None
            else:
                line["value"], condition = f"v{called}", None
                if kind == "swap":
                    line["expected"] = expected = known.get(key)
                    condition = Condition.value(expected) if expected else Condition.absent()
                try:
                    line["revision"] = kv.put("", key, line["value"], condition=condition).revision
                except (gcsd.Aborted, gcsd.AlreadyExists):
                    line["outcome"] = "refused"
            known[key] = line["value"]
            self.operations.append(line | {"called": called, "returned": next(self._clock)})

    def follow(self, name, watch):
        is_synced = False
        for change in watch:
            line = {"client": name, "key": change.record.key.decode(), "revision": change.revision}
            if change.type in (ChangeType.GAP, ChangeType.SYNCED):
                is_synced = change.type is ChangeType.SYNCED
                line["type"] = change.type.name.lower()
                line["revision"] = change.cursor.revision - 1 if is_synced else 0
            else:
                line["type"] = "change" if is_synced else "restated"
                line["value"] = change.record.value.decode()
            self.notifications.append(line | {"time": next(self._clock)})
            if is_synced:
                self.heard[name] = line["revision"]


def check(lines):
    text = "".join(json.dumps(line) + "\n" for line in lines)
    return attempt(f"{os.environ['GCS_BUILT']}/tests/faults/check_history", input=text)


def test_the_history_is_linearizable_and_watches_miss_nothing(join, connect, proxy_to):
    leader, address = join()
    names = ["first", "second", "third"]
    proxies = [proxy_to(address) for _ in names]
    clients = [connect(proxy.address) for proxy in proxies]
    watches = [client.kv.watch_prefix("") for client in clients]
    traffic = Traffic()

    def go_on():
        goal = len(traffic.operations) + 150
        wait_until(lambda: len(traffic.operations) > goal or any(one.done() for one in workers))

    with ThreadPoolExecutor(2 * len(names)) as pool:
        workers = [pool.submit(traffic.work, n, c.kv) for n, c in zip(names, clients, strict=True)]
        followers = [pool.submit(traffic.follow, *it) for it in zip(names, watches, strict=True)]
        try:
            for fault in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM, signal.SIGKILL):
                for proxy, direction in zip(proxies, ("replies", "requests"), strict=False):
                    proxy.freeze(direction)
                    go_on()
                    proxy.cut()
                standby, address = join()
                for proxy in proxies:
                    proxy.targets = [address]
                leader.send_signal(fault)
                go_on()
                leader.kill()
                leader = standby
            traffic.stop.set()
            for worker in workers:
                worker.result()
            last = max(line["revision"] for line in traffic.operations)
            wait_until(lambda: all(traffic.heard.get(name, 0) >= last for name in names))
        finally:
            traffic.stop.set()
            for watch in watches:
                watch.close()
    for follower in followers:
        follower.result()

    verdict = check(traffic.operations + traffic.notifications)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
    # The checks do notice a change that went missing.
    traffic.notifications.remove(next(it for it in traffic.notifications if it["type"] == "change"))
    assert check(traffic.operations + traffic.notifications).returncode == 1
