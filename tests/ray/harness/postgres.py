import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.cluster import free_port
from harness.waiting import wait_until

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=Path()).parent


class Postgres:
    """Debian's server, which takes anyone within the tests' own network."""

    def __init__(self, host="127.0.0.1"):
        self._host, self._port = host, free_port()
        self.url = f"postgresql://gcs@{host}:{self._port}/postgres"

    def __enter__(self):
        self._directory = tempfile.mkdtemp()
        # It refuses to run as root, so it is another user in a namespace.
        user = ["unshare", "--map-user=65534"] if os.geteuid() == 0 else []
        create = [PROGRAMS / "initdb", "--no-sync", "--username=gcs", self._directory]
        subprocess.run([*user, *create], check=True, stdout=subprocess.DEVNULL)
        Path(self._directory, "pg_hba.conf").write_text("host all all all trust\n")
        flags = ["-D", self._directory, "-h", self._host, "-p", str(self._port), "-k", ""]
        self._process = subprocess.Popen([*user, PROGRAMS / "postgres", *flags])
        ready = [PROGRAMS / "pg_isready", "--quiet", "--dbname", self.url]
        wait_until(lambda: subprocess.run(ready, check=False).returncode == 0)
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        shutil.rmtree(self._directory)
