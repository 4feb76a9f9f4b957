"""Servers that others wrote. Each has a bucket named `bucket`, and yields the variables for it."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time

import boto3

from harness.programs import LIMIT_S

# As `python -m`, with room for more connections than the five that Python's servers queue.
_RUN_MODULE = """
import runpy, socketserver, sys
socketserver.TCPServer.request_queue_size = 128
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__")
"""


@contextlib.contextmanager
def _serve(*arguments, env=None):
    with socket.socket() as reservation, tempfile.TemporaryDirectory() as directory:
        reservation.bind(("127.0.0.1", 0))
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        address = reservation.getsockname()
        command = [
            sys.executable,
            "-c",
            _RUN_MODULE,
            *arguments,
            "--host=127.0.0.1",
            f"--port={address[1]}",
        ]
        with subprocess.Popen(
            command, cwd=directory, env=os.environ | (env or {}), stderr=subprocess.DEVNULL
        ) as process:
            try:
                deadline = time.monotonic() + LIMIT_S
                while not _accepts(address):
                    assert process.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{address[1]}"
            finally:
                process.kill()


def _accepts(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@contextlib.contextmanager
def run_moto():
    """It checks the signature of every request after the three that make a user."""
    with _serve("moto.server", env={"INITIAL_NO_AUTH_ACTION_COUNT": "3"}) as url:
        place = {"endpoint_url": url, "region_name": "us-east-1"}
        iam = boto3.client("iam", aws_access_key_id="x", aws_secret_access_key="x", **place)
        iam.create_user(UserName="user")
        allowed = {"Effect": "Allow", "Action": "*", "Resource": "*"}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [allowed]})
        iam.put_user_policy(UserName="user", PolicyName="all", PolicyDocument=policy)
        key = iam.create_access_key(UserName="user")["AccessKey"]
        keys = {
            "aws_access_key_id": key["AccessKeyId"],
            "aws_secret_access_key": key["SecretAccessKey"],
        }
        boto3.client("s3", **keys, **place).create_bucket(Bucket="bucket")
        yield {"AWS_ENDPOINT_URL": url} | {name.upper(): value for name, value in keys.items()}


@contextlib.contextmanager
def run_gs_emulator():
    with _serve("gcp_storage_emulator", "start", "-q", "-M", "--default-bucket=bucket") as url:
        yield {"STORAGE_EMULATOR_HOST": url}
