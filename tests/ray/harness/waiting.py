"""Waits. Their limit only ends a test that has already failed, so it is far above any need."""

import os
import time
from pathlib import Path

import ray

LIMIT_S = 120
_POLL_S = 0.05


def get(refs):
    return ray.get(refs, timeout=LIMIT_S)


def wait_until(probe, accept=bool, *, retry_on=()):
    """Returns the first value of `probe()` that `accept` takes."""
    deadline = time.monotonic() + LIMIT_S
    while True:
        try:
            seen = probe()
        except retry_on as error:
            seen = error
        else:
            if accept(seen):
                return seen
        if time.monotonic() > deadline:
            raise AssertionError(f"still {seen!r} after {LIMIT_S} s")
        time.sleep(_POLL_S)


def wait_for_value(probe, expected, *, retry_on=()):
    wait_until(probe, lambda seen: seen == expected, retry_on=retry_on)


def wait_for_exit(pid):
    def has_exited():
        try:
            stat = Path(f"/proc/{pid}/stat").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True
        return stat.rpartition(")")[2].split()[0] == "Z"

    wait_until(has_exited)


class Gate:
    """Holds other processes at one point. It is made of files, so it needs no server."""

    def __init__(self, directory):
        self._directory = Path(directory)
        self._directory.mkdir()

    def open(self):
        (self._directory / "open").touch()

    def pass_through(self):
        (self._directory / f"{os.getpid()}.pid").touch()
        while not (self._directory / "open").exists():
            time.sleep(_POLL_S)

    def arrivals(self):
        """The ids of the processes that have reached the gate."""
        return [int(path.stem) for path in self._directory.glob("*.pid")]

    def wait_for_arrival(self):
        return wait_until(self.arrivals)[0]
