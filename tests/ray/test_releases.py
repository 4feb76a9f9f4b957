"""Other releases than the installed one, made of its files under another number."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import ray
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from ray._private import services

from harness.children import Child
from harness.cluster import free_port
from harness.descriptors import installed_files
from harness.server import Server
from harness.waiting import wait_until

pytestmark = [pytest.mark.core, pytest.mark.gcsd_only]


class Package:
    """As much of Ray's package as gcsctl and gcsd look at."""

    def __init__(self, site, version):
        self._site = site
        self.server = site / "ray/core/src/ray/gcs/gcs_server"
        self.server.parent.mkdir(parents=True)
        self.server.write_text("Ray's own")
        (site / "ray/__init__.py").touch()
        for part in ("core/src/ray/raylet", "core/generated"):
            real = Path(ray.__file__).parent / part
            shutil.copytree(real, site / "ray" / part, copy_function=os.symlink)
        self.renumber(version)

    def renumber(self, version):
        (self._site / "ray/_version.py").write_text(f'version = "{version}"\n')

    def change(self, name, edit):
        """Has `edit` change the descriptor of NAME.proto."""
        (file,) = (one for one in installed_files() if one.name.endswith(f"protobuf/{name}.proto"))
        edit(file)
        module = self._site / f"ray/core/generated/{name}_pb2.py"
        module.unlink()
        module.write_text(f"pool.AddSerializedFile({file.SerializeToString()!r})")

    def enable(self, *flags):
        command = [os.environ["GCSCTL"], "-o", "json", "ray", "enable", "--python", sys.executable]
        env = os.environ | {"PYTHONPATH": str(self._site)}
        return subprocess.run([*command, *flags], env=env, capture_output=True, text=True)

    def start(self, **env):
        shutil.copy(services.GCS_SERVER_EXECUTABLE, self.server)
        self.address = f"127.0.0.1:{(port := free_port())}"
        flags = [f"--gcs_server_port={port}", "--node-ip-address=127.0.0.1"]
        return Child([self.server, *flags], env)


def named(things, name):
    return next(thing for thing in things if thing.name == name)


def field(file, message, name):
    return named(named(file.message_type, message).field, name)


@pytest.mark.ray(since=61)
class TestNewer:
    @pytest.fixture
    def newer(self, tmp_path):
        return Package(tmp_path, "2.99.0")

    def test_it_is_accepted_if_nothing_has_changed(self, newer):
        done = newer.enable()
        assert (done.returncode, done.stderr) == (0, "")
        assert json.loads(done.stdout).items() >= {"server": "gcsd", "tested": False}.items()

    def test_it_is_accepted_with_additions_and_a_new_method_is_named(self, newer):
        def add(file):
            named(file.message_type, "AddJobRequest").field.add(name="extra", number=99)
            named(file.service, "JobInfoGcsService").method.add(name="PauseJob")

        newer.change("gcs_service", add)
        done = newer.enable()
        assert done.returncode == 0
        assert "JobInfoGcsService.PauseJob" in done.stderr

    @pytest.mark.parametrize(
        ("name", "edit", "difference"),
        [
            (
                "pubsub",
                lambda file: setattr(field(file, "PubMessage", "sequence_id"), "number", 40),
                "PubMessage.sequence_id was int64 = 14, and is int64 = 40",
            ),
            (
                "node_manager",
                lambda file: setattr(named(file.service[0].method, "KillLocalActor"), "name", "X"),
                "NodeManagerService.KillLocalActor is gone",
            ),
            (
                "common",
                lambda file: setattr(field(file, "LeaseSpec", "label_selector"), "type_name", "X"),
                "LeaseSpec.label_selector was LabelSelector = 12",
            ),
            (
                "common",
                lambda file: setattr(
                    field(file, "TaskSpec", "tensor_transport"),
                    "type",
                    FieldDescriptorProto.TYPE_INT32,
                ),
                "TaskSpec.tensor_transport is stored as string = 44, and is int32 = 44",
            ),
        ],
    )
    def test_it_is_refused_with_the_difference_unless_forced(self, newer, name, edit, difference):
        newer.change(name, edit)
        refused = newer.enable()
        assert refused.returncode != 0
        assert difference in refused.stderr
        assert newer.server.read_text() == "Ray's own"
        forced = newer.enable("--force")
        assert forced.returncode == 0
        assert difference in forced.stderr


def test_the_server_refuses_an_older_release_by_name(tmp_path):
    with Package(tmp_path, "2.49.2").start() as server:
        assert server.wait() == 1
        assert "Ray 2.49.2 is too old" in server.output()


@pytest.mark.parametrize(
    ("first", "other", "alike"), [("2.51.2", "2.52.1", "2.50.1"), ("2.56.1", "2.53.0", "2.61.0")]
)
def test_a_store_is_refused_by_a_release_that_would_misread_it(tmp_path, first, other, alike):
    package = Package(tmp_path, first)
    env = {"GCS_STORE": f"disk:{tmp_path}/store", "RAY_AUTH_MODE": "disabled"}
    with package.start(**env), Server(package.address, token="") as server:
        server.wait_until_serving()
        server.call("InternalKVGcsService.InternalKVPut", key=b"kept", value=b"1")

    package.renumber(other)
    with package.start(**env) as refused:
        assert refused.wait() == 1
        assert re.search(f"under Ray {first}, and Ray {other} would misread", refused.output())

    package.renumber(alike)
    with package.start(**env), Server(package.address, token="") as server:
        server.wait_until_serving()
        assert server.keys(b"kept") == {b"kept"}


def test_a_head_does_not_stand_by_for_a_leader_that_serves_another_protocol(tmp_path, redis):
    env = {"GCS_STORE": f"redis://{redis.address}", "RAY_AUTH_MODE": "disabled"}
    with Package(tmp_path / "leader", "2.56.1").start(**env) as leader:
        leader.wait_for_output("serving redis")
        with Package(tmp_path / "head", "2.57.0").start(**env) as head:
            assert head.wait() == 1
            assert "the store's leader serves Ray 2.56.1, which Ray 2.57.0" in head.output()


@pytest.mark.parametrize(
    ("version", "mode", "outcome"),
    [
        ("2.51.2", "token", r" W .*RAY_AUTH_MODE has no effect[\s\S]*serving memory"),
        ("2.53.0", "k8s", " E .*RAY_AUTH_MODE=k8s is not supported"),
        ("2.58.2", "tokens", r" W .*RAY_AUTH_MODE is 'tokens'[\s\S]*serving memory"),
    ],
)
def test_a_mode_of_authentication_that_will_not_protect_is_named(tmp_path, version, mode, outcome):
    with Package(tmp_path, version).start(RAY_AUTH_MODE=mode) as server:
        wait_until(lambda: server.process.poll() or "serving memory" in server.output())
        assert re.search(outcome, server.output())
