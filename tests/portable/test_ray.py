"""From the wheel to a running cluster, as an ordinary user in a root that has only a Python."""

import json
import os
import shlex
import shutil
import urllib.request
from pathlib import Path

import pytest

from harness.programs import CHECKOUT, LIMIT_S, wait_until

pytestmark = pytest.mark.skipif(not os.environ["GCS_FOREIGN_ROOT"], reason="./dev test-foreign")

TOKEN = "the-token-of-this-cluster"
DRIVER = """
import ray

@ray.remote
class Greeter:
    def greet(self):
        return "hello from an actor"

ray.init(address="127.0.0.1:6379")
print(ray.get(Greeter.remote().greet.remote()))
"""


@pytest.fixture
def shell(host, wheel):
    """Runs a line as one who has activated a new environment, with conda's libraries first."""
    (host.work / "dist").mkdir()
    shutil.copy(wheel, host.work / "dist")
    shutil.rmtree(host.work / "gcs")
    # What tools/isolated has arranged, so that Ray asks no outside address.
    shutil.copy(Path.home() / "ray_bootstrap_config.yaml", host.work)
    host.env = {name: os.environ[name] for name in os.environ if name.startswith("RAY_")} | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "HOME": "/mnt",
        "PATH": "/mnt/venv/bin:/usr/bin:/bin",
        "LD_LIBRARY_PATH": "/opt/python/lib",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": "/opt/wheels",
        "RAY_AUTH_TOKEN": TOKEN,
        "RAY_raylet_start_wait_time_s": "120",
    }
    host.run("/opt/python/bin/python", "-m", "venv", "venv")

    def shell(line, **env):
        # Ray's daemons would hold a pipe open.
        return host.run("sh", "-c", f"({line}) >out 2>&1; code=$?; cat out; exit $code", **env)

    yield shell
    host.attempt("ray", "stop", "--force")


def server_pid(shell):
    return int(shell("gcsctl --server=127.0.0.1:6379 kv get gcs_pid", GCS_TOKEN=TOKEN))


def dashboard(path):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    request = urllib.request.Request(f"http://127.0.0.1:8265{path}", headers=headers)
    with urllib.request.urlopen(request, timeout=LIMIT_S) as reply:
        return json.load(reply)["data"]


def test_the_wheel_puts_ray_on_gcsd_and_may_then_be_removed(shell):
    shell('pip install "ray[default]" dist/gcsd-*.whl && gcsctl ray enable && ray start --head')
    drive = f"python -c {shlex.quote(DRIVER)}"
    assert "hello from an actor" in shell(drive)
    assert "Greeter" in shell("gcsctl --server=127.0.0.1:6379 actors list", GCS_TOKEN=TOKEN)

    pid = server_pid(shell)
    assert b"jemalloc" in Path(f"/proc/{pid}/environ").read_bytes().partition(b"LD_PRELOAD=")[2]
    (head,) = wait_until(
        lambda: [n for n in dashboard("/nodes?view=summary")["summary"] if n.get("gcs")]
    )
    assert head["gcs"]["pid"] == pid
    shell("ray stop")
    wait_until(lambda: not Path(f"/proc/{pid}/exe").exists())

    # The commands of the example for Ray's image.
    shell("gcsctl ray disable && pip uninstall --yes gcsd && cp dist/gcsd-*.whl /tmp/")
    shell((CHECKOUT / "packaging/ray.Containerfile").read_text().partition("RUN ")[2].strip())

    shell("pip uninstall --yes gcsd && ray start --head")
    assert "hello from an actor" in shell(drive)
    assert "this is gcsd" in shell("cat /tmp/ray/session_latest/logs/gcs_server.out")
