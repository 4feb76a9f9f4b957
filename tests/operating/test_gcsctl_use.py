import os
import pty
import re
import subprocess

import pytest

LONG_A = "0x00112233445566778899aabbccddeeff"
LONG_B = "0x00112233445566778800000000000000"


def in_terminal(server, line, *more, typed=b""):
    """The exit code, and all that reached the terminal."""
    ours, theirs = pty.openpty()
    command = ["gcsctl", *line.split(), *more]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(command, env=os.environ | server.env, **streams) as process:
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:
            pass
    os.close(ours)
    return process.returncode, shown.decode().replace("\r\n", "\n")


def test_the_start_of_an_id_is_enough_if_only_one_starts_so(server):
    for name in (LONG_A, LONG_B, "train", "trainer", "worker-12"):
        server.ctl(f"tasks add {name}")
    for typed, meant in [
        ("0x0011223344556677889", LONG_A),
        ("0011223344556677880", LONG_B),
        ("train", "train"),
        ("traine", "trainer"),
        ("wor", "worker-12"),
    ]:
        assert server.json(f"tasks get {typed}")["id"] == meant
    ambiguous = server.attempt("tasks del 0x0011")
    assert ambiguous.returncode == 2
    assert f"{LONG_B}, {LONG_A}" in ambiguous.stderr
    assert server.attempt("tasks get worker-1").returncode == 3
    assert server.attempt("tasks get traine --exact-ids").returncode == 3
    assert server.json("tasks del traine")["deleted"] == 0


def test_a_table_has_ages_and_ids_that_are_short_but_of_use(server):
    server.ctl(f"jobs add {LONG_A}")
    assert re.search(r"\n0x001122334455  RUNNING .* \d+s ", server.ctl("jobs list"))
    server.ctl(f"jobs add {LONG_B}")
    shown = [line.split()[0] for line in server.ctl("jobs list").splitlines()[1:]]
    assert [server.json(f"jobs get {short}")["id"] for short in shown] == [LONG_B, LONG_A]
    assert LONG_A not in shown
    assert LONG_A in server.ctl("jobs list -o wide")
    server.ctl(f"nodes register n --resource memory={3 * 2**29} --resource slots=1234567")
    assert "memory=1.5GiB,slots=1234567" in server.ctl("nodes list")


def test_any_field_filters_a_listing(server):
    server.ctl("nodes register a --label ray.io/zone=east --resource CPU=2")
    server.ctl("nodes register b --host there")
    server.ctl("nodes register c")
    server.ctl("nodes unregister c")
    for options, ids in [
        ("--where labels.ray.io/zone=east", "a"),
        ("--where total_resources.CPU=2", "a"),
        ("--where host!=", "b"),
        ("--where death.reason=expected", "c"),
        ("--where state!=dead --where id!=a", "b"),
        ("--limit 2", "ab"),
    ]:
        assert [node["id"] for node in server.json(f"nodes list {options}")] == list(ids)
    for condition, cause in [
        ("colour=red", "'colour' is not one of id, revision"),
        ("state=bored", "not one of alive, dead"),
        ("labels=x", "needs a key"),
        ("host.name=x", "has no parts"),
        ("host", "FIELD=VALUE"),
    ]:
        done = server.attempt(f"nodes list --where {condition}")
        assert (done.returncode, cause in done.stderr) == (2, True), done


def test_a_bulk_deletion_needs_a_yes(server):
    server.ctl("kv put a1 v")
    refused = server.attempt("kv del --prefix a", input="y\n")
    assert (refused.returncode, "--yes" in refused.stderr) == (2, True)
    assert in_terminal(server, "kv del --prefix a", typed=b"\n")[0] == 1
    assert server.ctl("kv get a1") == "v"
    assert in_terminal(server, "kv del --prefix a", typed=b"y\n")[0] == 0
    assert server.json("kv list") == []


def test_a_payload_comes_from_standard_input(server):
    server.ctl("tasks add t --payload-file -", input="from a pipe")
    assert server.json("tasks get t")["payload"] == "from a pipe"
    assert server.attempt("tasks update t --payload a --payload-file -").returncode == 2


@pytest.mark.parametrize("form", ["table", "json"])
def test_no_control_character_reaches_the_terminal(server, form):
    nasty = "a\x1b[2J\x07\x7f\x9b\u202ez"
    server.ctl("kv put k", nasty)
    server.ctl("nodes register n --label", f"{nasty}={nasty}")
    server.ctl("actors register a --detached --class", nasty)
    server.ctl("actors kill a --message", nasty)
    lines = ["kv get k", "kv list", "nodes list", "nodes watch --count 1", "actors describe a"]
    shown = [in_terminal(server, f"-o {form} {line}")[1] for line in lines]
    shown.append(in_terminal(server, "kv put k --file", nasty)[1])
    for text in shown:
        assert text.replace("\n", "").isprintable()
        assert "u001b" in text or "0x611b" in text
    assert server.ctl("kv get k") == nasty


def test_a_node_claims_again_once_it_is_undrained(server):
    server.ctl("nodes register n")
    server.ctl("tasks add later --queue q --priority=-1")
    server.ctl("tasks add sooner --queue q")
    server.ctl("nodes drain n")
    assert "draining" in server.attempt("tasks claim --node n --queue q").stderr
    server.ctl("nodes undrain n")
    assert server.json("tasks claim --node n --queue q")["task_id"] == "sooner"
    assert server.attempt("tasks claim --node n").returncode == 3
