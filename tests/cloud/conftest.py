import os
import ssl
import subprocess

import pytest

from harness.emulators import run_gs_emulator, run_moto
from harness.mock import Mock
from harness.programs import Gcsctl


@pytest.fixture
def gcsctl(tmp_path):
    return Gcsctl(tmp_path)


@pytest.fixture
def mock():
    with Mock() as mock:
        yield mock


@pytest.fixture
def tls_mock(tmp_path):
    """Its certificate is the file `certificate` in gcsctl's home."""
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=mock"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Mock(context) as mock:
        yield mock


@pytest.fixture(scope="session")
def s3():
    with run_moto() as env:
        yield env


@pytest.fixture(scope="session")
def gs():
    with run_gs_emulator() as env:
        yield env


@pytest.fixture(params=["file", "gs", "s3"])
def url(request, gcsctl, tmp_path):
    """An empty place of each scheme, which `gcsctl` is set up for."""
    if request.param == "file":
        return f"file://{tmp_path}/remote"
    gcsctl.env |= request.getfixturevalue(request.param)
    return f"{request.param}://bucket/{os.urandom(4).hex()}"
