"""These tests use the Python client as it is packaged, against real servers."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import gcsd
import pytest

from harness.programs import LIMIT_S, Server, attempt, free_port, wait_until
from proxy import Proxy


@pytest.fixture(autouse=True)
def _surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for program in ("GCSD", "GCSCTL"):
        monkeypatch.setenv("PATH", str(Path(os.environ[program]).parent), prepend=":")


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
    def start(*flags):
        server = Server(tmp_path / f"gcsd-{len(list(tmp_path.glob('gcsd-*')))}.log", flags, {})
        own(server.process)
        return server

    return start


@pytest.fixture
def join(start, redis):
    """Starts a server on the test's Redis. Returns its process and address once it has its role."""

    def join(*flags):
        address = f"127.0.0.1:{free_port()}"
        server = start(redis, f"--listen={address}", *flags)
        server.await_log("serving|standing by")
        return server.process, address

    return join


@pytest.fixture
def connect(at_end):
    def connect(address, **options):
        patient = {"timeout": LIMIT_S, "connect_timeout": LIMIT_S}
        return at_end.enter_context(gcsd.Client(address, **patient | options))

    return connect


@pytest.fixture
def proxy_to(at_end):
    return lambda *targets: at_end.enter_context(Proxy(targets))


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def client(server, connect):
    return connect(server.address)


@pytest.fixture
def redis(own):
    """The flag for a store in a Redis of its own."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    own(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    wait_until(lambda: "PONG" in attempt("redis-cli", "-p", port, "ping").stdout)
    return f"--store=redis://127.0.0.1:{port}"
