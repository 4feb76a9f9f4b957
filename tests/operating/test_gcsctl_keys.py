import base64
import json
import random
from pathlib import Path

import pytest

VALUES = {
    "text": "gr\u00fc\u00df\n".encode(),
    "empty": b"",
    "like hex": b"0x00ff",
    "binary": bytes(range(256)),
    "with a zero": b"a\0b",
    "large": random.Random(1).randbytes(3 << 20),
}


def exported(server):
    return [json.loads(line) for line in server.ctl("kv export").splitlines()]


def test_an_export_brings_each_value_to_another_server_unchanged(server, start):
    for key, value in VALUES.items():
        Path("value").write_bytes(value)
        server.ctl("kv -n app put --file value", key)
    server.ctl("kv -n other put 0xff00 v --ttl 1h")
    other = start()
    assert other.ctl("kv import -o json", input=server.ctl("kv export")).count("7") == 1
    *lines, last = exported(other)
    assert {
        line["key"]: line.get("value", "").encode() + base64.b64decode(line.get("value_base64", ""))
        for line in lines
    } == VALUES
    assert last == {"namespace": "other", "key_base64": "/wA=", "value": "v", "ttl_ms": 3600_000}
    usage = other.json("kv namespaces")
    assert [(one["namespace"], int(one["keys"])) for one in usage] == [("app", 6), ("other", 1)]
    assert int(usage[0]["bytes"]) > 3 << 20


def test_an_import_takes_a_file_as_editors_save_it_and_into_another_namespace(server):
    lines = '\ufeff{"namespace": "old", "key": "a", "value": "1"}\r\n\r\n{"key": "b", "value": "2"}'
    server.ctl("kv -n new import", input=lines)
    assert [(line["namespace"], line["value"]) for line in exported(server)] == [
        ("new", "1"),
        ("new", "2"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"key": "b", "val', "not a JSON object"),
        ('{"key": "b"}', "needs either value or value_base64"),
        ('{"key": "b", "value": "", "revision": "7"}', "no field 'revision'"),
        ('{"key": "b", "value_base64": "?"}', "not Base64"),
        ('{"key": "a", "value": "2"}', "written twice"),
    ],
)
def test_a_damaged_import_changes_nothing(server, line, cause):
    refusal = server.attempt("kv import", input='{"key": "a", "value": "1"}\n' + line)
    assert refusal.returncode == 2
    assert "line 2" in refusal.stderr
    assert cause in refusal.stderr
    assert exported(server) == []


def test_a_range_is_listed_in_both_directions(server):
    for key in "abcd":
        server.ctl(f"kv put {key} v")
    for flags, keys in (("--from b --before d", "bc"), ("--before d --reverse", "cba")):
        assert "".join(entry["key"] for entry in server.json(f"kv list {flags}")) == keys
