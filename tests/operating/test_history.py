"""The history, as an operator uses it."""

import json
import resource
import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.programs import attempt, run, wait_until

# A reading command of each kind.
READS = """
    kv get key | kv multi-get key other | kv list | kv namespaces | kv export
    nodes list | nodes get n | nodes resources list | nodes resources get n | jobs list | jobs get j
    workers list | workers get w | actors list | actors get a | actors get-by-name a
    actors checkpoints list a | actors checkpoints get a | groups list | groups get g
    tasks list | tasks get t | tasks lease get t | tasks events list | objects list | objects get o
"""


@pytest.fixture
def url(tmp_path):
    return f"file://{tmp_path}/history"


@pytest.fixture
def server(start, url):
    return start(f"--history-to={url}")


def offline(url, line, *more):
    return attempt("gcsctl", f"--history={url}", *line.split(), *more)


def revision(server):
    return server.json("status")["revision"]


def stop(server):
    server.process.terminate()
    assert server.process.wait() == 0


def fill(server):
    for line in (
        "kv put key secret-value",
        "nodes register n --resource CPU=2",
        "nodes resources report n --available CPU=1",
        "jobs add j",
        "workers add w --node n --job j",
        "actors register a --name a --job j --state alive --node n --worker w",
        "groups create g --job j --bundle GPU=1",
        "tasks add t --job j --payload secret-payload",
        "tasks lease add t --node n --term 1h",
        "tasks events add t --state running",
        "objects add o --node n --size 1",
    ):
        server.ctl(line)
    server.ctl("actors checkpoints add a --file -", input="secret-state")


def test_every_reading_command_shows_an_instant_with_and_without_a_server(server, url):
    fill(server)
    # A node's reports are archived once a second, or when somebody asks.
    server.ctl("history")
    server.ctl("kv put other value")
    reads = [line for row in READS.strip().splitlines() for line in row.split("|")]
    then = {line: server.ctl(line, "-o", "json") for line in reads}
    at = f"--at={revision(server)}"
    for line in ("kv del key", "nodes unregister n", "jobs finish j", "tasks del t"):
        server.ctl(line)
    assert {line: server.ctl(line, at, "-o", "json") for line in reads} == then
    stop(server)
    assert {line: offline(url, line, at, "-o", "json").stdout for line in reads} == then
    assert "has been alive" in offline(url, "actors describe a", at).stdout
    assert "The node died" in offline(url, "nodes describe n").stdout
    assert offline(url, "kv get key").returncode == 3


def test_the_timeline_tells_what_followed_a_death_and_pages_both_ways(server):
    fill(server)
    server.ctl("nodes register bystander")
    server.ctl("nodes unregister n")
    events = server.json("timeline")
    told = [(one["kind"], one["id"], one["change"]) for one in events]
    assert told[0] == ("LEADER", server.address, "LEADS")
    assert ("WORKER", "w", "DEAD") in told[told.index(("NODE", "n", "DEAD")) :]
    assert server.json("timeline --reverse") == events[::-1]
    assert "bystander" not in server.ctl("timeline n") + server.ctl("timeline --job j")
    assert {one["kind"] for one in server.json("timeline --kind job")} == {"JOB"}
    assert server.json("timeline --until", "1h ago") == []
    server.ctl("bench put --count 2500")
    for order in ([], ["--reverse"]):
        puts = [one["revision"] for one in server.json("timeline --kind key", *order)]
        assert len(puts) > 2500
        assert puts == sorted(puts, reverse=bool(order))


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("kv put key new --at now", 4, "can only be read"),
        ("kv watch --at now", 4, "cannot be watched"),
        ("kv list --at 2020-01-01", 3, "before the start of the history"),
        ("kv list --at 1000000", 3, "after the end of the history"),
        ("kv list --at teatime", 2, "10m ago"),
        ("blob list file:///tmp --at now", 2, "neither --at nor --history"),
        ("kv list --history file:///nowhere", 3, "there is no history at"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_cause(server, line, code, cause):
    done = server.attempt(line)
    assert (done.returncode, cause in done.stderr) == (code, True), done.stderr


def test_a_server_without_a_history_does_not_pass_the_present_off_as_the_past(start):
    assert "--history-to" in start().attempt("kv list --at now").stderr


def test_a_key_has_its_writers_and_only_those_who_may_read_it_see_them(start, url):
    teams = {
        team: {"tokens": [team], "rights": [{"namespaces": team, "write": "*"}]}
        for team in ("red", "blue")
    }
    Path("identities").write_text(json.dumps(teams))
    server = start(f"--history-to={url}", "--identities-file=identities")
    server.token = "red"
    for line in ("put plan one", "put plan two", "del plan", "put kept three"):
        server.ctl(f"kv -n red {line}")
    changes = server.json("kv -n red history plan")
    assert [(one["change"], one["value"], one["identity"]) for one in changes] == [
        ("ADDED", "one", "red"),
        ("CHANGED", "two", "red"),
        ("DELETED", "", "red"),
    ]
    assert changes[0]["client_address"].startswith("127.0.0.1:")
    server.token = "blue"
    for line in ("kv -n red history plan", "kv -n red get kept --at now"):
        assert "may not" in server.attempt(line).stderr
    assert "plan" not in server.ctl("timeline --all")
    assert server.json("kv namespaces --at now") == []


def test_values_can_be_left_out(start, url):
    server = start(f"--history-to={url}", "--history-without-values")
    fill(server)
    stop(server)
    plain = subprocess.run(["zstdcat", *Path("history").iterdir()], capture_output=True, check=True)
    assert b"key" in plain.stdout
    assert b"secret" not in plain.stdout
    assert "(12 bytes)" in offline(url, "kv history key").stdout
    assert "without values" in offline(url, "kv list").stderr
    for line in ("kv get key", "kv export"):
        assert "--history-without-values" in offline(url, line).stderr
    refusal = attempt("gcsd", "--store=memory:", "--listen=127.0.0.1:0", f"--restore-from={url}")
    assert "without values" in refusal.stderr


def test_what_waits_to_be_archived_is_a_gap_and_not_the_old_state(server):
    server.ctl("kv put key old")
    server.ctl("history")
    # Listings go on, but a file that may not grow cannot be written.
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (5000, limits[1]))
    server.ctl("kv put key", secrets.token_hex(20_000))
    assert "that is in a gap" in server.attempt("kv get key --at now").stderr
    wait_until(lambda: "gcs_history_failing 1" in server.get("/metrics")[1])
    assert "cannot write" in server.ctl("status")
    for line in ("history", "timeline", "timeline --reverse", "kv history key"):
        assert "could not be written" in server.ctl(line)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    wait_until(lambda: server.json("history")["gaps"] == [])
    assert len(server.ctl("kv get key --at now")) == 40_000


def test_another_clusters_records_are_not_shown_as_this_ones_past(server, start, url):
    server.ctl("history")
    start(f"--history-to={url}").ctl("history")
    assert "another cluster has taken over" in server.attempt("kv list --at now").stderr


def test_every_reader_shows_a_gap(start, url):
    flags = ["--store=disk:store", f"--history-to={url}"]
    server = start(*flags)
    server.ctl("kv put key archived")
    server.ctl("history")
    shutil.copytree("history", "early")
    server.ctl("kv put key missing")
    within = revision(server)
    server.ctl("kv put key last")
    server.process.kill()
    server.process.wait()
    shutil.rmtree("history")
    Path("early").rename("history")
    server = start(*flags)
    done = server.attempt(f"kv get key --at {within}")
    assert (done.stdout, "that is in a gap" in done.stderr) == ("archived", True)
    assert "has a gap" in server.attempt("kv get key --at now").stderr
    for line in ("history", "timeline", "kv history key"):
        assert "before it had archived its last changes" in server.ctl(line)


def test_a_damaged_file_is_named_and_the_rest_is_read(server, url):
    server.ctl("kv put key early")
    early = revision(server)
    server.ctl("history")
    server.ctl("kv put key late")
    stop(server)
    last = max(Path("history").glob("*changes*"))
    last.write_bytes(last.read_bytes()[:-1])
    assert last.name in offline(url, "kv get key").stderr
    assert "GAP" in offline(url, "timeline").stdout
    assert "before the damage is revision " in offline(url, "kv get key").stderr
    assert offline(url, f"kv get key --at {early}").stdout == "early"


def test_a_cluster_that_is_gone_is_served_read_only(server, start, url):
    fill(server)
    stop(server)
    files = sorted(Path("history").iterdir())
    reader = start(f"--history-from={url}", GCS_STORE="")
    assert reader.json("status")["role"] == "HISTORY"
    assert reader.json("nodes get n")["state"] == "ALIVE"
    assert reader.ctl("kv get key") == "secret-value"
    assert "can only be read" in reader.attempt("kv put key new").stderr
    assert reader.get("/readyz")[0] == 200
    assert sorted(Path("history").iterdir()) == files


def test_a_disaster_and_a_mistaken_delete_are_undone(server, start, url):
    server.ctl("kv put precious 1")
    server.ctl("kv del precious")
    server.ctl("kv put later 2")
    wait_until(lambda: offline(url, "kv get later").returncode == 0)
    server.process.kill()
    assert start(f"--restore-from={url}").ctl("kv get later") == "2"
    put = json.loads(run("gcsctl", f"--history={url}", "kv", "history", "precious", "-o", "json"))[
        0
    ]
    restored = start(
        f"--restore-from={url}", f"--restore-at={put['revision']}", f"--history-to={url}"
    )
    assert [one["key"] for one in restored.json("kv list")] == ["precious"]
    assert "later" in restored.ctl("timeline")
    assert "future" in attempt("gcsd", f"--restore-from={url}", "--restore-at=2999-01-01").stderr


def test_a_job_is_described_by_its_end_and_its_tasks(start):
    server = start()
    server.ctl("nodes register n")
    server.ctl("jobs add j")
    for name in ("good", "bad", "waiting"):
        server.ctl(f"tasks add {name} --job j --name {name}")
    server.ctl("tasks update good --state running")
    server.ctl("tasks update good --state finished")
    server.ctl(
        "tasks update bad --state failed --error", "Traceback\n\x1b[31mValueError\x1b[0m: no"
    )
    server.ctl("jobs finish j --message", "all done")
    told = server.ctl("jobs describe j")
    for part in (
        "marked finished: all done",
        "1 finished",
        "1 failed",
        "% of their time was waiting",
    ):
        assert part in told
    assert "bad: ValueError: no\n" in told
    assert "31m" not in server.ctl("tasks describe bad") + server.ctl("tasks list -o wide")
    assert {"WAITED", "RAN"} <= set(server.ctl("tasks list").split())
