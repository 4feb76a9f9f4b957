import json
import os
import subprocess

from harness.waiting import LIMIT_S


def run_gcsctl(address, *arguments, token=None):
    """The token is by default the suite's; an empty one is not passed."""
    token = os.environ["RAY_AUTH_TOKEN"] if token is None else token
    env = {name: value for name, value in os.environ.items() if name != "GCS_TOKEN"}
    return subprocess.run(
        [os.environ["GCSCTL"], f"--server={address}", *arguments],
        env=env | ({"GCS_TOKEN": token} if token else {}),
        capture_output=True,
        timeout=LIMIT_S,
    )


def gcsctl(address, *arguments):
    """Runs gcsctl to success, and returns what it printed."""
    result = run_gcsctl(address, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def heads(address):
    """Ray's active head and its spares, as the leader has them."""
    status = json.loads(gcsctl(address, "--timeout=1s", "-o", "json", "status"))
    if status["role"] != "LEADER":
        status = json.loads(gcsctl(status["leader"], "--timeout=1s", "-o", "json", "status"))
    return status.get("ray_heads", {})


def records(address, table):
    """A table's records by their ids in hex."""
    listing = json.loads(gcsctl(address, "-o", "json", table, "list"))
    return {to_hex(record["id"]): record for record in listing}


def to_hex(shown):
    """Bytes that happen to be text are shown as text."""
    return shown.removeprefix("0x") if shown.startswith("0x") else shown.encode().hex()
