"""The programs ask nothing of the host, and do not trip over what it has."""

import datetime
import shutil
from pathlib import Path

from harness.programs import free_port


def round_trip(host, port, gcsctl="gcsctl", **env):
    server = f"--server=127.0.0.1:{port}"
    host.run(gcsctl, server, "kv", "put", "greeting", "hello", **env)
    return host.run(gcsctl, server, "kv", "get", "greeting", **env).strip()


def test_a_store_on_disk_works_in_a_read_only_root(host):
    refused = host.attempt("gcsd", "--listen=127.0.0.1:0", "--store=disk:/store")
    assert "Read-only file system" in refused.stderr
    port = host.serve("--checkpoint-to=file:///mnt/checkpoints", store="disk:/mnt/store")
    assert round_trip(host, port) == "hello"
    host.run("gcsctl", f"--server=127.0.0.1:{port}", "checkpoint", "create")
    host.close()
    for port in (
        host.serve(store="disk:/mnt/store"),
        host.serve("--restore-from=file:///mnt/checkpoints"),
    ):
        assert host.run("gcsctl", f"--server=127.0.0.1:{port}", "kv", "get", "greeting") == "hello"


def test_they_run_from_a_path_with_a_space_and_through_links(host):
    shutil.move(host.work / "gcs", host.work / "my programs")
    for name in ("gcsd", "gcsctl"):
        (host.work / name).symlink_to(f"my programs/bin/{name}")
    for folder in ("/mnt/my programs/bin", "/mnt"):
        port = host.serve(program=f"{folder}/gcsd")
        assert round_trip(host, port, f"{folder}/gcsctl") == "hello"


def test_the_loaders_variables_are_not_heeded(host):
    """A conda environment has libraries of these names, and Ray preloads its own allocator."""
    for name in ("libc.so.6", "libstdc++.so.6", "libssl.so.3", "libjemalloc.so"):
        host.write(f"/mnt/conda/lib/{name}", "not a library")
    env = {"LD_LIBRARY_PATH": "/mnt/conda/lib", "LD_PRELOAD": "/mnt/conda/lib/libjemalloc.so"}
    assert host.attempt("gcsd", "--version", **env).stderr == ""
    assert round_trip(host, host.serve(**env), **env) == "hello"


def test_as_rays_server_it_has_rays_name_and_needs_no_time_zones(host):
    shutil.copy(host.work / "gcs/bin/gcsd", host.work / "gcs_server")
    flags = [f"--gcs_server_port={free_port()}", "--node-ip-address=127.0.0.1"]
    env = {"TZ": "Asia/Tokyo", "TZDIR": "/nowhere", "RAY_AUTH_MODE": "disabled"}
    process, line = host.start("/mnt/gcs_server", *flags, ready=r"\[([^,]+),.*\) serving", **env)
    logged = datetime.datetime.fromisoformat(f"{line[1]}+00:00")
    assert abs(datetime.datetime.now(datetime.timezone.utc) - logged).total_seconds() < 3600
    assert Path(f"/proc/{process.pid}/comm").read_text() == "gcs_server\n"


def test_a_user_without_a_name_or_a_home_gets_a_clear_error(host):
    host.write("/etc/nsswitch.conf", "passwd: compat systemd\n")
    shutil.copy(host.work / "gcs/bin/gcsd", host.work / "gcs_server")
    refused = host.attempt("/mnt/gcs_server", "--node-ip-address=127.0.0.1", RAY_AUTH_MODE="token")
    assert (refused.returncode, "no token was found" in refused.stderr) == (1, True)
