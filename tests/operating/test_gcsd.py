import json
import re
from pathlib import Path

from harness.programs import attempt, run, wait_until


def test_a_variable_sets_a_flag_unless_that_is_given(start):
    assert start(GCS_MEMORY_QUOTA="12345678").json("status")["memory_quota"] == 12345678
    server = start("--memory-quota=7654321", GCS_MEMORY_QUOTA="nonsense")
    assert server.json("status")["memory_quota"] == 7654321


def test_every_flag_has_a_variable():
    flags = set(re.findall(r"^  --([\w-]+)", run("gcsd", "--help"), re.MULTILINE)) - {"version"}
    assert len(flags) > 25
    takes_any_text = {"tls-cert", "tls-key", "tls-ca", "tls-client-ca", "secrets-dir"}
    for flag in flags - takes_any_text:
        name = "GCS_" + flag.upper().replace("-", "_")
        done = attempt("gcsd", env={name: "no:such:thing"})
        assert (done.returncode, done.stderr.startswith(f"gcsd: {name}")) == (2, True), done


def test_a_json_log_has_a_line_for_each_event_whatever_users_call_things(start):
    server = start(GCS_LOG_FORMAT="json")
    server.ctl("nodes register", 'odd"\u202e', "--node-timeout=100ms")
    server.await_log("is dead")
    events = [json.loads(line) for line in server.log.splitlines()]
    assert {tuple(event) for event in events} == {("time", "level", "message")}
    assert events[-1]["level"] == "warning"
    assert "\u202e" not in events[-1]["message"]


def test_no_secret_is_in_the_log_the_status_or_the_metrics(start, redis):
    port = re.search(r":(\d+)", redis)[1]
    run("redis-cli", "-p", port, "config", "set", "requirepass", "secret-password")
    Path("token").write_text("secret-token")
    server = start(redis, "--token-file=token", GCS_REDIS_PASSWORD="secret-password")
    server.token = "secret-wrong"
    refused = server.attempt("status")
    assert refused.returncode == 6
    server.token = "secret-token"
    pages = [server.get(path, server.token) for path in ("/metrics", "/page/overview")]
    assert [status for status, _ in pages] == [200, 200]
    assert "secret" not in server.log + server.ctl("status") + str(pages) + refused.stderr


def test_the_status_page_is_not_opened_to_everyone_by_accident():
    done = attempt("gcsd", "--store=memory:", "--listen=127.0.0.1:0", "--http=0.0.0.0:0")
    assert done.returncode == 2
    assert "--allow-unauthenticated" in done.stderr


def test_leadership_is_handed_over_and_back(start, redis):
    first = start(redis)
    first.ctl("kv put k v")
    refused = first.attempt("hand-over")
    assert (refused.returncode, "no standby" in refused.stderr) == (4, True)
    second = start(redis)
    for old, new in [(first, second), (second, first)]:
        wait_until(lambda old=old: old.json("status")["standbys"])
        result = old.json("hand-over")
        assert result == {"old_leader": old.address, "leader": new.address}
        assert new.json("status")["role"] == "LEADER"
        assert old.ctl("kv get k") == "v"
