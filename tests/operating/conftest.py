"""These tests use the programs as they are installed, from outside the checkout."""

import os
import subprocess

import pytest

from harness.programs import CHECKOUT, run, wait_until

pytest_plugins = ["harness.fixtures"]


@pytest.fixture(scope="session", autouse=True)
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    for part in ("programs", "library"):
        run(CHECKOUT / "packaging/install", part, prefix)
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    return prefix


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
