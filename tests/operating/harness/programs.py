import json
import os
import re
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
# It only ends a test that has already failed.
LIMIT_S = 120


def wait_until(probe):
    deadline = time.monotonic() + LIMIT_S
    while not (seen := probe()):
        assert time.monotonic() < deadline, "it never came to be"
        time.sleep(0.02)
    return seen


def attempt(*command, env=None, timeout=LIMIT_S, **options):
    options.setdefault("input", "")
    return subprocess.run(
        list(map(str, command)),
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )


def run(*command, **options):
    """It must succeed. Returns what it printed."""
    done = attempt(*command, **options)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """A gcsd from PATH, on free ports."""

    def __init__(self, log, flags, env):
        self._log = log
        self.token = None
        self.tls = None
        defaults = {
            "GCS_LISTEN": "127.0.0.1:0",
            "GCS_HTTP": "127.0.0.1:0",
            "GCS_STORE": "memory:",
            "GCS_NODE_TIMEOUT": "1h",
        }
        with log.open("w") as output:
            self.process = subprocess.Popen(
                ["gcsd", *flags], env=os.environ | defaults | env, stderr=output
            )

    @property
    def log(self):
        return self._log.read_text()

    def await_log(self, pattern):
        wait_until(lambda: re.search(pattern, self.log) or self.process.poll() is not None)
        found = re.search(pattern, self.log)
        assert found, self.log
        return found

    @property
    def address(self):
        return self.await_log(r"serving .* on ([\d.:]+)")[1]

    @property
    def url(self):
        return self.await_log(r"status page is at (\w+://[\d.:]+)")[1]

    def get(self, path, token=None, method="GET"):
        """The status and body of an HTTP reply."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = urllib.request.Request(self.url + path, headers=headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=LIMIT_S, context=self.tls) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    @property
    def env(self):
        return {"GCS_SERVER": self.address, "GCS_TOKEN": self.token or ""}

    def attempt(self, line, *more, **options):
        return attempt("gcsctl", "--timeout=2m", *line.split(), *more, env=self.env, **options)

    def ctl(self, line, *more, **options):
        return run("gcsctl", "--timeout=2m", *line.split(), *more, env=self.env, **options)

    def json(self, line, *more):
        return json.loads(self.ctl(line, *more, "-o", "json"))
