"""The same behaviour on every scheme, against servers that others wrote."""

import os
import pty
import shutil

import pytest


@pytest.mark.parametrize("scheme", ["gs", "s3"])
def test_the_contract_holds(scheme, gcsctl, request):
    gcsctl.env |= request.getfixturevalue(scheme) | {"GCS_TEST_BLOB_URL": f"{scheme}://bucket"}
    done = gcsctl.run(program=os.environ["GCS_BLOB_CONTRACT"])
    assert done.returncode == 0, done.stdout


def test_a_cluster_comes_back_from_its_checkpoint_alone(url, gcsctl, tmp_path):
    store = f"--store=disk:{tmp_path}/store"
    large = os.urandom(9 * 2**20)
    with gcsctl.server(store, f"--checkpoint-to={url}", "--keep-checkpoints=2") as server:
        gcsctl(server, "kv", "put", "large", "--file", gcsctl.write("large", large))
        names = []
        for value in "abc":
            gcsctl(server, "kv", "put", "key", value)
            names.append(gcsctl(server, "checkpoint", "create")["name"])
        gcsctl(server, "kv", "put", "key", "late")
        assert gcsctl(server, "status")["checkpoints"]["last"]["name"] == names[-1]
    shutil.rmtree(tmp_path / "store")

    for command in ("list", "verify"):
        assert [one["name"] for one in gcsctl("checkpoint", command, url)] == names[:0:-1]
    with gcsctl.server(store, f"--restore-from={url}") as server:
        assert gcsctl.run(server, "kv", "get", "key").stdout == "c"
        with (tmp_path / "copy").open("wb") as copy:
            gcsctl.run(server, "kv", "get", "large", stdout=copy)
        assert (tmp_path / "copy").read_bytes() == large


def test_the_past_is_read_and_restored_from_its_history_alone(url, gcsctl):
    with gcsctl.server("--store=memory:", f"--history-to={url}") as server:
        for value in "abc":
            gcsctl(server, "kv", "put", "key", value)
        at = gcsctl(server, "kv", "history", "key")[1]["revision"]
    assert gcsctl.run(f"--history={url}", f"--at={at}", "kv", "get", "key").stdout == "b"
    with gcsctl.server("--store=memory:", f"--restore-from={url}") as server:
        assert gcsctl.run(server, "kv", "get", "key").stdout == "c"


def test_the_commands_move_a_folder(url, gcsctl, tmp_path):
    gcsctl.write("d/a b", "1")
    gcsctl.write("d/sub/c", "22")
    assert gcsctl("blob", "upload", "d", url) == {"objects": 2, "bytes": 3}
    assert gcsctl("blob", "list", url) == [
        {"name": "a b", "size": 1, "url": f"{url}/a b"},
        {"name": "sub/c", "size": 2, "url": f"{url}/sub/c"},
    ]
    gcsctl("blob", "download", url, "copy")
    assert (tmp_path / "copy/sub/c").read_text() == "22"
    assert gcsctl("blob", "delete", url)["objects"] == 2
    assert gcsctl("blob", "list", url) == []
    assert "nothing at" in gcsctl.refusal("blob", "download", url, "copy", code=3)
    assert "no checkpoint" in gcsctl.refusal("checkpoint", "verify", url, code=3)


@pytest.mark.parametrize("scheme", ["gs", "s3"])
def test_a_missing_bucket_is_not_taken_for_an_empty_one(scheme, gcsctl, request):
    gcsctl.env |= request.getfixturevalue(scheme)
    url = f"{scheme}://absent/x"
    assert "no such bucket" in gcsctl.refusal("blob", "list", url)
    assert "no such bucket" in gcsctl.refusal("blob", "upload", gcsctl.write("f", "1"), url)
    flags = ["--listen=127.0.0.1:0", "--store=memory:", f"--restore-from={url}"]
    done = gcsctl.run(*flags, program=os.environ["GCSD"])
    assert done.returncode == 1
    assert "no such bucket" in done.stderr
    assert "--yes" in gcsctl.refusal("blob", "delete", f"{scheme}://bucket/", code=2)


def test_moto_refuses_a_wrong_signature(s3, gcsctl):
    gcsctl.env |= s3 | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    assert "SignatureDoesNotMatch" in gcsctl.refusal("blob", "list", "s3://bucket")


def test_a_terminal_gets_a_progress_bar(gcsctl, tmp_path):
    screen, terminal = pty.openpty()
    gcsctl.run("blob", "upload", gcsctl.write("f", "123"), f"file://{tmp_path}/g", stderr=terminal)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert "[####################] 100%  3 B of 3 B  1 of 1" in shown
