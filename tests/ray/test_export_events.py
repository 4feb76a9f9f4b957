"""Export events, field by field beside those of Ray's own server."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness.cluster import Cluster, stock_server
from harness.eventful import run_eventfully
from harness.release import MINOR
from harness.waiting import wait_until

pytestmark = pytest.mark.gcsd_only

KINDS = ["NODE", "ACTOR", "DRIVER_JOB", "WORKER"]
# These differ from run to run, so only whether they are set counts.
VARYING = re.compile(
    r"(.*(id|pid|port|timestamp|time|timems)|sessionname|.*memory.*|.*exception.*)"
)


@contextlib.contextmanager
def sink(monkeypatch):
    """Yields the list of the server's events that have come through the head's aggregator."""
    events = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            events.extend(event for event in batch if event["sourceType"] == "GCS")
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        types = [f"{kind}_{part}_EVENT" for kind in KINDS for part in ("DEFINITION", "LIFECYCLE")]
        prefix = "RAY_DASHBOARD_AGGREGATOR_AGENT_"
        monkeypatch.setenv("RAY_enable_ray_event", "true")
        monkeypatch.setenv(f"{prefix}EVENTS_EXPORT_ADDR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv(f"{prefix}EXPOSABLE_EVENT_TYPES", ",".join(types))
        threading.Thread(target=server.serve_forever).start()
        try:
            yield events
        finally:
            server.shutdown()


def steady(value, name=""):
    """Without what differs between two runs."""
    if isinstance(value, dict):
        return {steady(key): steady(part, key) for key, part in value.items()}
    if isinstance(value, list):
        return [steady(part, name) for part in value]
    if VARYING.fullmatch(name.replace("_", "").lower()):
        return value not in ("", "0", 0)
    return re.sub(r"[0-9a-f]{32,}|0x\w+|pid=\d+", "?", value) if isinstance(value, str) else value


def split(event):
    """Ray's server joins the transitions that it sends at once."""
    (kind,) = (key for key in event if key.endswith("Event"))
    for transition in event[kind].get("stateTransitions", []):
        part = event[kind] | {"stateTransitions": transition}
        # A starting worker has no job, unless its end is joined to it.
        if kind == "workerLifecycleEvent" and transition["state"] == "ALIVE":
            part["jobId"] = ""
        # That release declares these two, and its server leaves them empty.
        if kind == "actorLifecycleEvent" and MINOR == 54:
            part["stateTransitions"] = transition | {"pid": 0, "port": 0}
        yield event | {kind: part}
    if "stateTransitions" not in event[kind]:
        yield event


def distinct(events):
    """Ray's server repeats some."""
    return {json.dumps(steady(event), sort_keys=True) for event in events}


def run(read_events):
    def has_last(events):
        return any("NODE_DIED" in json.dumps(event) for event in events)

    with Cluster(num_cpus=0, dashboard=True) as cluster:
        node = run_eventfully(cluster)
        if MINOR > 50:
            wait_until(lambda: read_events(cluster), has_drain)
        cluster.kill_node(node)
        return wait_until(lambda: read_events(cluster), has_last)


def has_drain(events):
    nodes = [event for event in events if event.get("source_type") == "EXPORT_NODE"]
    return len(nodes) > 2 or "DRAINING" in json.dumps(events)


def through_aggregator(monkeypatch):
    with sink(monkeypatch) as events:
        return run(lambda _: [one for event in events[:] for one in split(event)])


def from_files(monkeypatch):
    def read(cluster):
        folder = Path(cluster.head.get_logs_dir_path()) / "export_events"
        paths = [folder / f"event_EXPORT_{kind}.log" for kind in KINDS[:3]]
        lines = [line for path in paths for line in path.read_text().splitlines(keepends=True)]
        return [json.loads(line) for line in lines if line.endswith("\n")]

    monkeypatch.setenv("RAY_enable_export_api_write", "true")
    return run(read)


def is_of_lost_worker(event):
    """Ray's server says nothing of the workers that die with their node."""
    return re.search(r'"exitDetail": "node .* died"', event)


@pytest.mark.parametrize(
    "collect", [pytest.param(through_aggregator, marks=pytest.mark.core), from_files]
)
def test_they_are_those_of_rays_own_server(collect, monkeypatch):
    ours = {event for event in distinct(collect(monkeypatch)) if not is_of_lost_worker(event)}
    with stock_server():
        theirs = distinct(collect(monkeypatch))
    assert len(theirs) > 15
    print("only ours:", *sorted(ours - theirs), "only theirs:", *sorted(theirs - ours), sep="\n")
    assert ours == theirs
