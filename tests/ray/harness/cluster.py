"""A cluster whose processes are children of the test's."""

import contextlib
import itertools
import socket
from pathlib import Path
from unittest import mock

import ray
import ray.cluster_utils
from ray._private import services

from harness.server import Server
from harness.waiting import wait_until

NAMESPACE = "tests"
OBJECT_STORE_BYTES = 100 * 2**20

# A dead node refuses its probes and is found quickly, while a slow one still has the full
# time-out for each.
FAST_DETECTION = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 300,
    "health_check_failure_threshold": 6,
}

# A process sends metrics to the first cluster that it drove, and so would wait out a time-out on
# leaving each later one.
_NO_METRICS = {"enable_metrics_collection": False}

# Below the ports that the kernel hands out, so that none is taken while its server is down.
_ports = itertools.count(21000)


def free_port():
    for port in _ports:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


@contextlib.contextmanager
def stock_server():
    """The servers that this process starts meanwhile are Ray's own."""
    with mock.patch.object(
        services, "GCS_SERVER_EXECUTABLE", f"{services.GCS_SERVER_EXECUTABLE}.stock"
    ):
        yield


def process_of(node, kind):
    return node.all_processes[kind][0].process


class Cluster:
    def __init__(self, *, redis=None, config=None, dashboard=False, **head_options):
        self._nodes = ray.cluster_utils.Cluster(shutdown_at_exit=True)
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self.server = Server(self.address)
        self.head = self.add_node(
            gcs_server_port=port,
            external_addresses=[redis.address] if redis else None,
            include_dashboard=dashboard,
            dashboard_port=free_port(),
            no_monitor=True,
            _system_config=FAST_DETECTION | _NO_METRICS | (config or {}),
            **head_options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.server_errors())
        # A driver cannot leave while its server is down.
        is_down = not self._has_server() or self.server_process.poll() is not None
        if is_down and ray.is_initialized():
            self.restart_server()
        ray.shutdown()
        self.server.close()
        for node in self._nodes.list_all_nodes()[::-1]:
            self._nodes.remove_node(node, allow_graceful=False)
        self._nodes.shutdown()

    def connect(self, **options):
        ray.init(address=self.address, namespace=NAMESPACE, **options)

    def add_node(self, **options):
        node = self._nodes.add_node(
            wait=False,
            object_store_memory=OBJECT_STORE_BYTES,
            dashboard_agent_listen_port=free_port(),
            **options,
        )
        wait_until(lambda: node.node_id in self.server.nodes())
        return node

    def kill_node(self, node):
        """Leaves the server to find out. Returns the node's record once it has."""
        self._nodes.remove_node(node, allow_graceful=False)
        return self.server.wait_for_node(node.node_id, "DEAD")

    def stop_node(self, node):
        if node in self._nodes.worker_nodes:
            self._nodes.remove_node(node, allow_graceful=True)
        self.server.wait_for_node(node.node_id, "DEAD")

    @property
    def server_process(self):
        return process_of(self.head, "gcs_server")

    def kill_server(self):
        """With SIGKILL."""
        if self._has_server():
            process = self.server_process
            self.head.kill_gcs_server(check_alive=False)
            process.wait()

    def launch_server(self):
        """Does not wait for it to serve."""
        self.head.start_gcs_server()

    def start_server(self):
        self.launch_server()
        self.server.wait_until_serving()

    def restart_server(self):
        self.kill_server()
        self.start_server()

    def server_errors(self):
        logs = Path(self.head.get_logs_dir_path()).glob("gcs_server*.err")
        return "".join(log.read_text() for log in logs)

    def _has_server(self):
        return "gcs_server" in self.head.all_processes
