"""Our programs, in an environment in which no chain of credentials leads off this machine."""

import contextlib
import json
import os
import re
import subprocess

LIMIT_S = 300


class Gcsctl:
    def __init__(self, home):
        self.home = home
        self.env = {
            "HOME": str(home),
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "GCS_BLOB_ATTEMPTS": "4",
        }

    def run(self, *arguments, program=None, **options):
        return subprocess.run(
            [program or os.environ["GCSCTL"], *map(str, arguments)],
            env=self.env,
            cwd=self.home,
            text=True,
            timeout=LIMIT_S,
            check=False,
            **(options or {"capture_output": True}),
        )

    def __call__(self, *arguments):
        """It must succeed. Returns its JSON."""
        done = self.run("-o", "json", *arguments)
        assert (done.returncode, done.stderr) == (0, ""), done
        return json.loads(done.stdout)

    def refusal(self, *arguments, code=None):
        """It must fail. Returns what it said."""
        done = self.run(*arguments)
        assert done.returncode == code if code else done.returncode > 0, done
        return done.stderr

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    @contextlib.contextmanager
    def server(self, *flags):
        """Yields the flag that leads to a gcsd, which is killed afterwards."""
        command = [os.environ["GCSD"], "--listen=127.0.0.1:0", *flags]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True) as process:
            try:
                log = ""
                for line in process.stderr:
                    log += line
                    if found := re.search(r"serving .* on (\S+)", line):
                        break
                assert found, log
                yield f"--server={found[1]}"
            finally:
                process.kill()
