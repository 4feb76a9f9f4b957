import os
import secrets
from pathlib import Path

import pytest

from harness.release import MINOR

if os.environ.get("GCS_TEST_ISOLATED") != "1":
    raise pytest.UsageError("Ray contacts cloud metadata addresses: run this with tools/isolated")

# Ray reads some of these when it is imported. Authentication stays as each release has it by
# default; where that is on, this is the token.
os.environ.update(
    PYTHONPATH=str(Path(__file__).parent),
    RAY_AUTH_TOKEN=secrets.token_hex(16),
    RAY_DEDUP_LOGS="0",
    # Ray forks to start its processes, while this one has gRPC channels open.
    GRPC_ENABLE_FORK_SUPPORT="0",
    # A busy machine must not look like a failure.
    RAY_raylet_start_wait_time_s="120",
    RAY_worker_register_timeout_seconds="180",
    RAY_gcs_rpc_server_reconnect_timeout_s="180",
    RAY_memory_monitor_refresh_ms="0",
)
# There a head that finds a token asks for it, but those who join present it only if they are told.
if MINOR in (59, 60):
    os.environ["RAY_AUTH_MODE"] = "token"

import ray
from ray._private import services

from harness.cluster import Cluster
from harness.postgres import Postgres
from harness.redis import Redis
from harness.waiting import Gate


def pytest_addoption(parser):
    parser.addoption(
        "--server",
        choices=["gcsd", "stock"],
        default="gcsd",
        help="the gcs_server that this Ray installation is expected to hold",
    )


def pytest_configure(config):
    installed = "gcsd" if Path(f"{services.GCS_SERVER_EXECUTABLE}.stock").exists() else "stock"
    if config.getoption("server") != installed:
        raise pytest.UsageError(
            f"this Ray runs the {installed} server: "
            f"pass --server={installed}, or switch with `gcsctl ray enable|disable`"
        )


def pytest_report_header(config):
    return f"Ray {ray.__version__} on the {config.getoption('server')} server"


def pytest_collection_modifyitems(config, items):
    unmet = {
        "gcsd_only": config.getoption("server") != "gcsd",
        "ray_stop": os.environ.get("GCS_TEST_OWN_PROCESS_TABLE") != "1",
        "namespaces": os.environ.get("GCS_TEST_OWN_PROCESS_TABLE") != "1",
        "kubernetes": "KUBERAY_SOURCE" not in os.environ,
        "upgrade": "GCS_RELEASED" not in os.environ,
    }
    for item in items:
        for marker in item.iter_markers():
            first, last = marker.kwargs.get("since", 0), marker.kwargs.get("until", MINOR)
            if unmet.get(marker.name) or (marker.name == "ray" and not first <= MINOR <= last):
                item.add_marker(pytest.mark.skip(reason=marker.name))
                break


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Shows a failure at once: Ray ends a driver whose cluster is gone, before any summary."""
    report = yield
    if report.failed:
        item.config.get_terminal_writer().line(f"\n{item.nodeid}\n{report.longreprtext[-1500:]}")
    return report


@pytest.fixture(scope="module")
def cluster():
    """A head node with this process as its driver. A process drives one cluster at a time, so a
    module either shares this one or starts its own."""
    with Cluster(num_cpus=2) as cluster:
        cluster.connect()
        yield cluster


@pytest.fixture
def server(cluster):
    return cluster.server


@pytest.fixture
def add_node(cluster):
    """Adds a node to `cluster` until the test ends."""
    added = []

    def add(**options):
        added.append(cluster.add_node(**options))
        return added[-1]

    yield add
    for node in added:
        cluster.stop_node(node)


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as redis:
        yield redis


@pytest.fixture
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path / "gate")
    yield gate
    gate.open()
