"""These tests use the Python client as it is packaged, against real servers."""

import os
from pathlib import Path

import gcsd
import pytest

from harness.programs import LIMIT_S, free_port
from proxy import Proxy

pytest_plugins = ["harness.fixtures"]


@pytest.fixture(autouse=True)
def _programs(monkeypatch):
    for program in ("GCSD", "GCSCTL"):
        monkeypatch.setenv("PATH", str(Path(os.environ[program]).parent), prepend=":")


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
def client(server, connect):
    return connect(server.address)
