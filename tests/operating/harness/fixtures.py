"""The fixtures that tests/operating and tests/python share."""

import subprocess
from contextlib import ExitStack

import pytest

from harness.programs import Server, attempt, free_port, wait_until


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def at_end():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def own(at_end):
    """Kills a process when the test ends."""

    def own(process):
        at_end.callback(process.wait)
        at_end.callback(process.kill)
        return process

    return own


@pytest.fixture
def start(tmp_path, own):
    """Starts a server with these flags and variables, which lives until the test ends."""
    started = []

    def start(*flags, **env):
        started.append(Server(tmp_path / f"gcsd-{len(started)}.log", flags, env))
        own(started[-1].process)
        return started[-1]

    return start


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def redis(own):
    """The flag for a store in a Redis of its own."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    own(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    wait_until(lambda: "PONG" in attempt("redis-cli", "-p", port, "ping").stdout)
    return f"--store=redis://127.0.0.1:{port}?grace=600ms"
