"""No entry of Ray's configuration is ignored silently."""

import base64
import json
import re
from pathlib import Path

import pytest
from ray._private import services

from harness.children import Child
from harness.cluster import free_port

pytestmark = [pytest.mark.core, pytest.mark.gcsd_only]

SOURCES = Path(__file__).parents[2] / "server/ray/config"


def names_in(source, pattern):
    return set(re.findall(pattern, (SOURCES / source).read_text()))


def test_each_entry_of_this_release_is_honoured_or_warned_of_or_not_the_servers():
    stock = Path(f"{services.GCS_SERVER_EXECUTABLE}.stock").read_bytes()
    entries = {name.decode() for name in re.findall(rb"(?<=\0RAY_)\w+(?=\0)", stock)}
    honoured = names_in("settings.cc", r'visit\("(\w+)"')
    honoured |= names_in("../../app/ray_log.cc", r'"RAY_(\w+)"') | names_in(
        "token.cc", r'"RAY_(\w+)"'
    )
    warned_of = names_in("unsupported_settings.cc", r'\{"(\w+)"')
    listed = Path(__file__).with_name("settings_of_others.txt").read_text()
    of_others = set(re.sub("#.*", "", listed).split())
    assert len(entries) > 200
    assert entries - honoured - warned_of - of_others == set()
    assert (honoured & warned_of) | (honoured & of_others) | (warned_of & of_others) == set()


def test_each_that_is_not_honoured_gets_one_line():
    config = {
        "scheduler_avoid_gpu_nodes": True,
        "emit_event_to_log_file": False,
        "publish_batch_size": 9,
    }
    flags = [f"--gcs_server_port={free_port()}", "--node-ip-address=127.0.0.1"]
    flags.append(f"--config_list={base64.b64encode(json.dumps(config).encode()).decode()}")
    env = {"RAY_scheduler_avoid_gpu_nodes": "1", "RAY_gcs_resource_broadcast_max_batch_size": "100"}
    with Child([services.GCS_SERVER_EXECUTABLE, *flags], env) as server:
        server.wait_for_output("serving memory")
        warned_of = re.findall(r" W .*\) (\w+) has no effect", server.output())
    assert warned_of == ["scheduler_avoid_gpu_nodes", "RAY_gcs_resource_broadcast_max_batch_size"]
