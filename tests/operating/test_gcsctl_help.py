import re
import shlex

import pytest

from harness.programs import CHECKOUT, attempt, run, wait_until

EXAMPLES = re.findall(r'^    "(.*)",$', (CHECKOUT / "cli/examples.h").read_text(), re.MULTILINE)


def commands(*words):
    below = run("gcsctl", "__complete", *words, "").split()
    return [leaf for word in below for leaf in commands(*words, word)] if below else [words]


def test_every_command_has_an_example_in_its_help():
    every = commands()
    assert len(every) > 80
    for words in every:
        examples = run("gcsctl", *words, "--help").partition("Examples:")[2]
        assert " ".join(["gcsctl", *words]) in examples


def test_every_example_works(start, redis, tmp_path):
    flags = [
        redis,
        f"--checkpoint-to=file://{tmp_path}/checkpoints",
        f"--history-to=file://{tmp_path}/history",
    ]
    server = start(*flags)
    server.ctl("status")
    start(*flags)
    wait_until(lambda: server.json("status")["standbys"])
    # These wait for messages, or need a Ray. Other tests run them.
    left_out = ("gcsctl errors watch", "gcsctl channels watch", "gcsctl ray")
    script = "\n".join(line for line in EXAMPLES if not line.startswith(left_out))
    assert script.count("\n") > 80
    run("bash", "-exo", "pipefail", "-c", script, env=server.env)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("act", "actors"),
        ("actors de", "describe"),
        ("-o json tasks lease re", "release renew"),
        ("kv del --pre", "--prefix"),
        ("kv get --names", "--namespace"),
    ],
)
def test_the_shells_complete_commands_and_options(prefix, typed, offered):
    words = shlex.join(["gcsctl", *typed.split()])
    in_bash = f"""
        source {prefix}/share/bash-completion/completions/gcsctl
        COMP_WORDS=({words}) COMP_CWORD={len(typed.split())}
        _gcsctl gcsctl
        echo "${{COMPREPLY[@]}}"
    """
    assert run("bash", "-c", in_bash).split() == offered.split()


def test_without_a_server_it_says_where_it_looked():
    done = attempt("gcsctl", "actors", "list", env={"GCS_SERVER": "127.0.0.1:1,127.0.0.1:2"})
    assert done.returncode == 5
    assert "127.0.0.1:1" in done.stderr
    assert "127.0.0.1:2" in done.stderr
