import subprocess

from harness.cluster import free_port
from harness.waiting import LIMIT_S, wait_for_value


class Redis:
    def __init__(self, directory, *options, config=None):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        settings = [config] if config else ["--save", ""]
        self._process = subprocess.Popen(
            ["redis-server", *settings, "--bind", "127.0.0.1", "--port", str(self.port), *options],
            cwd=directory,
            stdout=subprocess.DEVNULL,
        )

    def __enter__(self):
        wait_for_value(lambda: self.run("PING"), ["PONG"], retry_on=subprocess.CalledProcessError)
        return self

    def __exit__(self, *_):
        self.kill()

    def signal(self, number):
        self._process.send_signal(number)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def run(self, *command, form="--raw"):
        """Returns the lines of the reply."""
        reply = subprocess.run(
            ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), form, *command],
            capture_output=True,
            check=True,
            text=True,
            timeout=LIMIT_S,
        )
        return [line for line in reply.stdout.splitlines() if line]

    def keys(self):
        return set(self.run("KEYS", "*"))

    def content(self, key):
        """A hash or a string, in a form that is only good for comparing."""
        if self.run("TYPE", key) != ["hash"]:
            return self.run("GET", key, form="--no-raw")
        items = [line.partition(") ")[2] for line in self.run("HGETALL", key, form="--no-raw")]
        return dict(zip(items[::2], items[1::2], strict=True))
