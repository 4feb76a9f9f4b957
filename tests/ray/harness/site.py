"""Two heads and two workers, each on a machine of its own, behind the HAProxy that we ship."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ray
import requests
from ray import serve
from ray.job_submission import JobSubmissionClient

from harness.children import Child, Driver
from harness.gcsctl import heads
from harness.machines import BRIDGE, Machine, bridge
from harness.programs import Counter
from harness.redis import Redis
from harness.server import Server
from harness.waiting import LIMIT_S, get, wait_for_value, wait_until

ADDRESS = f"{BRIDGE}:6379"
DASHBOARD = f"http://{BRIDGE}:8265"
HAPROXY = Path(__file__).parents[3] / "deploy/haproxy.cfg"
ON_WORKER = {"resources": {"worker": 0.01}}


def count_for_ever(path):
    """Each round needs the server, and writes its number to the file."""
    counter = Counter.options(name=Path(path).name, **ON_WORKER).remote()
    while True:
        assert ray.util.list_named_actors()
        count = get(counter.add.remote())
        Path(f"{path}.new").write_text(str(count))
        os.replace(f"{path}.new", path)
        time.sleep(0.1)


def deploy():
    @serve.deployment(num_replicas=2, max_replicas_per_node=1, ray_actor_options=ON_WORKER)
    def greet():
        return "hello"

    serve.start(http_options={"host": "0.0.0.0"})
    serve.run(greet.bind())


class Visitor(threading.Thread):
    """Keeps sending requests to the workers' proxies."""

    def __init__(self, workers):
        super().__init__(daemon=True)
        self.urls = [f"http://{worker.ip}:8000" for worker in workers]
        self.answers, self.failures = 0, []
        self.done = threading.Event()

    def run(self):
        while not self.done.wait(0.05):
            try:
                assert requests.get(self.urls[self.answers % 2], timeout=LIMIT_S).text == "hello"
                self.answers += 1
            except (AssertionError, requests.RequestException) as failure:
                self.failures.append(failure)


def ask_dashboard(path, method="GET", **body):
    headers = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
    reply = requests.request(method, DASHBOARD + path, headers=headers, timeout=2, **body)
    reply.raise_for_status()
    return reply.json()


class Site:
    def __init__(self, stack, directory, balancer_config=HAPROXY, env=None):
        stack.enter_context(bridge())
        self.heads = [stack.enter_context(Machine(number)) for number in (11, 12)]
        self.workers = [stack.enter_context(Machine(number)) for number in (21, 22)]
        self._env = env or {}
        self.redis = stack.enter_context(
            Redis(directory, "--bind", "0.0.0.0", "--protected-mode", "no")
        )
        self.head_env = self._env | {
            "RAY_REDIS_ADDRESS": f"{BRIDGE}:{self.redis.port}",
            "RAY_ENABLE_GCS_LEADER_ELECTION": "1",
            "GCS_HTTP": "0.0.0.0:7380",
        }
        names = {"HEAD_1": self.heads[0].ip, "HEAD_2": self.heads[1].ip}
        self.balancer = stack.enter_context(Child(["haproxy", "-db", "-f", balancer_config], names))
        self.counts = [directory / "driver", directory / "job"]
        self.visitor = Visitor(self.workers)
        stack.callback(self.visitor.done.set)
        self._stack = stack

    def start_head(self, machine):
        flags = ["--head", "--num-cpus=0", "--dashboard-host=0.0.0.0"]
        assert machine.ray_start(*flags, env=self.head_env).wait() == 0

    def start_spare(self, machine):
        self.start_head(machine)
        assert [spare["host"] for spare in heads(ADDRESS)["spares"]] == [machine.ip]
        spare_dashboard = f"http://{machine.ip}:8265/api/gcs_healthz"
        wait_until(lambda: requests.get(spare_dashboard, timeout=LIMIT_S).ok, retry_on=OSError)

    def drive(self, function, *args):
        worker = self.workers[0]
        driver = Driver(
            ADDRESS, function, *args, env=self._env, within=worker.enter, _node_ip_address=worker.ip
        )
        return self._stack.enter_context(driver)

    def start(self):
        self.start_head(self.heads[0])
        self.start_spare(self.heads[1])
        flags = [f"--address={ADDRESS}", "--num-cpus=2", '--resources={"worker": 1}']
        for joining in [worker.ray_start(*flags, env=self._env) for worker in self.workers]:
            assert joining.wait() == 0
        self.drive(count_for_ever, str(self.counts[0]))
        program = (
            f"import ray, {__name__} as site; ray.init(); site.count_for_ever('{self.counts[1]}')"
        )
        self.job = JobSubmissionClient(DASHBOARD).submit_job(
            entrypoint=f'{sys.executable} -c "{program}"',
            entrypoint_resources=ON_WORKER["resources"],
        )
        self.drive(deploy).result()
        for url in self.visitor.urls:
            wait_until(lambda url=url: requests.get(url, timeout=LIMIT_S).ok, retry_on=OSError)
        wait_until(lambda: all(path.exists() for path in self.counts))
        self.visitor.start()

    def wait_for_head(self, machine, since):
        """Waits until everything works, and prints how long each part took."""
        active = wait_until(
            lambda: heads(f"{machine.ip}:6379")["active"],
            lambda head: head["host"] == machine.ip,
            retry_on=(AssertionError, KeyError),
        )
        took = {"promotion": time.monotonic() - since}
        head_id = active["node_id"].removeprefix("0x")
        counts = [int(path.read_text()) for path in self.counts]
        answers = self.visitor.answers
        server = self._stack.enter_context(Server(f"{machine.ip}:6379"))

        def key(name, namespace=b""):
            method = "InternalKVGcsService.InternalKVGet"
            return server.call(method, namespace=namespace, key=name).value.decode()

        def has_dashboard():
            nodes = ask_dashboard("/nodes?view=summary")["data"]["summary"]
            return any(node["raylet"]["nodeId"] == head_id for node in nodes)

        def has_controller():
            details = ask_dashboard("/api/serve/applications/")
            return details["controller_info"]["node_id"] == head_id and details["applications"]

        signs = {
            "driver": lambda: int(self.counts[0].read_text()) > counts[0] + 1,
            "job": lambda: int(self.counts[1].read_text()) > counts[1] + 1,
            "requests": lambda: self.visitor.answers > answers + 1,
            "dashboard": has_dashboard,
            "its address": lambda: machine.ip in key(b"dashboard", b"dashboard"),
            "autoscaler": lambda: f"node:{machine.ip}" in key(b"__autoscaling_status"),
            "submission": lambda: JobSubmissionClient(DASHBOARD).submit_job(entrypoint="true"),
            "controller": has_controller,
        }
        seen = {}

        def await_sign(name):
            seen[name] = wait_until(signs[name], retry_on=Exception)
            took[name] = time.monotonic() - since

        with ThreadPoolExecutor(len(signs)) as pool:
            waits = {name: pool.submit(await_sign, name) for name in signs}
        print("seconds until:", ", ".join(f"{name} {at:.1f}" for name, at in took.items()))
        assert {name: wait.exception() for name, wait in waits.items() if wait.exception()} == {}

        jobs = JobSubmissionClient(DASHBOARD)
        wait_for_value(lambda: jobs.get_job_status(seen["submission"]), "SUCCEEDED")
        assert jobs.get_job_status(self.job) == "RUNNING"
        assert self.visitor.failures == []
        live = {node.node_manager_address for node in server.live_nodes().values()}
        assert live == {machine.ip, *(worker.ip for worker in self.workers)}
