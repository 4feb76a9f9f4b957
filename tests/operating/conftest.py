"""These tests use the programs as they are installed, from outside the checkout."""

import os
import subprocess

import pytest

from harness.programs import CHECKOUT, Server, attempt, free_port, run, wait_until


@pytest.fixture(scope="session", autouse=True)
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    for part in ("programs", "library"):
        run(CHECKOUT / "packaging/install", part, prefix)
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    return prefix


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start(tmp_path):
    """Starts a server with these flags and variables, which lives until the test ends."""
    started = []

    def start(*flags, **env):
        started.append(Server(tmp_path / f"gcsd-{len(started)}.log", flags, env))
        return started[-1]

    yield start
    for server in started:
        server.process.kill()
        server.process.wait()


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def actor_node(server):
    """The example of a node that hosts actors, with the id `n`."""
    with subprocess.Popen(
        [CHECKOUT / "bazel-bin/examples/actor_node", server.address, "n"]
    ) as node:
        wait_until(lambda: server.attempt("nodes get n").returncode == 0)
        yield
        node.kill()


@pytest.fixture
def guarded(start, tmp_path):
    """A server with the tokens `secret-full` and `secret-read`."""
    for kind in ("full", "read"):
        (tmp_path / kind).write_text(f"secret-{kind}\n")
    server = start("--token-file=full", "--read-token-file=read")
    server.token = "secret-full"
    return server


@pytest.fixture
def redis():
    """The flag for a store in a Redis of its own."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: "PONG" in attempt("redis-cli", "-p", port, "ping").stdout)
        yield f"--store=redis://127.0.0.1:{port}?grace=600ms"
        process.kill()
