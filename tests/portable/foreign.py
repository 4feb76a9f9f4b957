"""Another Linux, and the servers that the programs in it talk to."""

import contextlib
import json
import re
import shutil
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

from harness.programs import attempt, run, wait_until


class Host:
    """A root with the archive unpacked on its PATH. Its /mnt is `work` here."""

    def __init__(self, root, own, programs):
        self._root, self._own = root, own
        self.work = own / "work"
        shutil.copytree(root / "etc", own / "etc", symlinks=True, ignore=_unreadable)
        for folder in (self.work, own / "tmp"):
            folder.mkdir()
            folder.chmod(0o1777)
        shutil.copytree(programs, self.work / "gcs/bin")
        self.env = {"PATH": "/mnt/gcs/bin:/usr/bin:/bin"}
        self._started = []
        self.write("/etc/hosts", "127.0.0.1 localhost\n")
        self.write("/etc/resolv.conf", "nameserver 127.0.0.1\n")

    def write(self, path, text):
        file = self._own / re.sub("^/mnt/", "/work/", path).lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text)

    def _enter(self, command, env):
        enter = [sys.executable, Path(__file__).with_name("enter.py"), self._root, self._own]
        return ["unshare", "--mount", *enter, json.dumps(self.env | env), *command]

    def attempt(self, *command, **env):
        return attempt(*self._enter(command, env), timeout=900)

    def run(self, *command, **env):
        return run(*self._enter(command, env), timeout=900)

    def start(self, *command, ready=r"serving .* on [\d.]+:(\d+)", **env):
        """Returns the process once its log has `ready`, and the match."""
        log = self._own / f"log-{len(self._started)}"
        with log.open("w") as output:
            process = subprocess.Popen(self._enter(command, env), stdout=output, stderr=output)
        self._started.append(process)
        wait_until(lambda: re.search(ready, log.read_text()) or process.poll() is not None)
        found = re.search(ready, log.read_text())
        assert found, log.read_text()
        return process, found

    def serve(self, *flags, program="gcsd", store="memory:", **env):
        """Returns the port."""
        return self.start(program, "--listen=127.0.0.1:0", f"--store={store}", *flags, **env)[1][1]

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()


def _unreadable(_folder, names):
    return [name for name in names if re.search("shadow|opasswd|lock", name)]


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


class NameServer(socketserver.UDPServer):
    """On loopback. The one name that it knows has the address 127.0.0.1."""

    def __init__(self, name):
        super().__init__(("127.0.0.1", 53), None)
        labels = [bytes([len(label)]) + label.encode() for label in name.split(".")]
        self._name = b"".join(labels) + b"\0"

    def finish_request(self, request, caller):
        query, socket = request
        end = query.index(b"\0", 12) + 1
        is_known = query[12:end].lower() == self._name
        wants_address = query[end : end + 2] == b"\0\1"
        record = struct.pack(">HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1)
        answers = [record] if is_known and wants_address else []
        header = struct.pack(">5H", 0x8180 if is_known else 0x8183, 1, len(answers), 0, 0)
        socket.sendto(b"".join([query[:2], header, query[12 : end + 4], *answers]), caller)
