"""A small job runtime. Each copy is a node that works through tasks and hosts an actor. One of them
is elected scheduler, and adds as many tasks as the key `tasks` in the namespace `runtime` asks for.

    python runtime.py SERVER NAME [TOKEN_FILE]
"""

import contextlib
import sys
import threading
import time

import gcsd
from gcsd import v1


def say(line: str) -> None:
    print(line + "\n", end="", flush=True)


class Host(gcsd.NodeHandler):
    """Hosts one actor, whose work is to tick."""

    incarnation: int | None = None

    def lease_worker(self, request: v1.LeaseWorker) -> v1.LeaseResult:
        address = v1.Address(worker_id=request.lease_id)
        return v1.LeaseResult(grant=v1.LeaseResult.Grant(address=address))

    def start_actor(self, actor: v1.Actor) -> None:
        self.incarnation = actor.num_restarts

    def stop_worker(self, request: v1.StopWorker) -> None:
        self.incarnation = None

    def reconcile(self, known: v1.Reconcile) -> None:
        if not known.worker_ids:
            self.incarnation = None

    def tick(self, name: str, life: gcsd.Term) -> None:
        while True:
            if (incarnation := self.incarnation) is not None and life.is_held:
                say(f"{name} ticks {incarnation}")
            time.sleep(0.2)


def schedule(fenced: gcsd.Client, wanted: int, added: int) -> int:
    """Its writes are fenced. A new leader begins at 0, and finds that most exist already."""
    if added == 0:
        with contextlib.suppress(gcsd.AlreadyExists):
            fenced.actors.create(v1.Actor(id=b"clock", detached=True, max_restarts=-1))
    for number in range(added, wanted):
        with contextlib.suppress(gcsd.AlreadyExists):
            fenced.tasks.add(v1.Task(id=b"task-%d" % number))
    return max(added, wanted)


def main(server: str, name: str, token_file: str | None = None) -> None:
    store = gcsd.Client(server, token_file=token_file)
    life = store.nodes.register_self(v1.Node(id=name.encode(), timeout_ms=3000))
    host = Host()
    store.nodes.serve(name, host)
    threading.Thread(target=host.tick, args=(name, life), daemon=True).start()
    scheduler = store.recipes.election("runtime", "scheduler", value=name, ttl=3)
    config = gcsd.Cache(store.kv.watch("runtime", "tasks"))
    added = 0
    while life.state is not gcsd.TermState.ENDED:
        with contextlib.suppress(gcsd.Error):
            if fence := scheduler.fence:
                wanted = config.get(b"tasks", v1.KeyValue(value=b"0"))
                added = schedule(store.with_fence(fence), int(wanted.value), added)
            for claimed in store.tasks.claim(name, wait=0.2):
                store.tasks.finish(claimed, name)
                say(f"{name} finished {claimed.task.id.decode()}")
    sys.exit("this node was declared dead")


if __name__ == "__main__":
    main(*sys.argv[1:])
