import json
import os
import subprocess
from pathlib import Path

import pytest

from harness.programs import CHECKOUT, LIMIT_S, attempt, wait_until


def write(**tokens):
    identities = {
        team: {"tokens": own, "quota": "10kB", "rights": [{"namespaces": team, "write": "*"}]}
        for team, own in tokens.items()
    }
    Path("next").write_text(json.dumps(identities))
    Path("next").replace("identities")


def put(server, token, namespace, value="v"):
    server.token = token
    return server.attempt(f"kv -n {namespace} put k", value)


@pytest.fixture
def shared(start):
    write(red=["red-1"], blue=["blue-1"])
    Path("root").write_text("root")
    return start("--identities-file=identities", "--token-file=root")


def test_a_team_keeps_to_its_namespace_and_quota_and_refusals_are_counted(shared):
    assert put(shared, "red-1", "red").returncode == 0
    assert "may not" in put(shared, "red-1", "blue").stderr
    assert "quota" in put(shared, "red-1", "red", "x" * 20_000).stderr
    assert put(shared, "blue-1", "blue").returncode == 0
    assert shared.attempt("kv -n red get k").returncode != 0
    assert [one["namespace"] for one in shared.json("kv namespaces")] == ["blue"]
    assert put(shared, "root", "red", "x" * 20_000).returncode == 0
    shared.await_log("refused .*'red'")
    assert shared.get("/metrics", token="blue-1")[0] == 401
    metrics = shared.get("/metrics", token="root")[1]
    for reason in ("rights", "quota"):
        assert f'gcs_refusals_total{{identity="red",reason="{reason}"}} 1' in metrics


def test_tokens_overlap_and_a_watch_on_the_old_one_ends_with_an_error(shared):
    put(shared, "red-1", "red")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = ["gcsctl", "kv", "-n", "red", "watch"]
    with subprocess.Popen(command, env=os.environ | shared.env, **pipes) as watch:
        try:
            assert watch.stdout.readline()
            write(red=["red-1", "red-2"])
            wait_until(lambda: put(shared, "red-2", "red").returncode == 0)
            assert put(shared, "red-1", "red").returncode == 0
            write(red=["red-2"])
            assert "token" in watch.communicate(timeout=LIMIT_S)[1]
            assert watch.returncode == put(shared, "red-1", "red").returncode != 0
        finally:
            watch.kill()
    assert "red-1" not in shared.log


def test_a_damaged_file_stops_a_start_but_not_a_running_server(shared):
    assert put(shared, "red-1", "red").returncode == 0
    Path("identities").write_text('{"red": {"token": "red-1"}}')
    shared.await_log("no field 'token'")
    assert put(shared, "red-1", "red").returncode == 0
    refusal = attempt("gcsd", "--store=memory:", "--listen=:0", "--identities-file=identities")
    assert refusal.returncode != 0
    assert "no field 'token'" in refusal.stderr


def test_the_file_of_the_manual_is_taken(start):
    text = (CHECKOUT / "docs/how-to/share-a-server.md").read_text()
    Path("identities").write_text(text.split("```json\n")[1].split("```")[0])
    assert put(start("--identities-file=identities"), "vision-2024", "vision").returncode == 0
