"""These tests run the archive's and the wheel's programs where there is nothing else of ours."""

import os
from pathlib import Path

import pytest

from foreign import Host
from harness.programs import run


@pytest.fixture(scope="session")
def archive():
    (path,) = Path(os.environ["GCS_DIST"]).glob("gcsd-*-linux-*.tar.gz")
    return path


@pytest.fixture(scope="session")
def wheel():
    (path,) = Path(os.environ["GCS_DIST"]).glob("gcsd-*manylinux*.whl")
    return path


@pytest.fixture(scope="session")
def unpacked(archive, tmp_path_factory):
    parent = tmp_path_factory.mktemp("unpacked")
    run("tar", "-C", parent, "-xf", archive)
    (folder,) = parent.iterdir()
    return folder


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """The one that `./dev test-foreign` has made, or else one without a single file."""
    if os.environ.get("GCS_TEST_OWN_PROCESS_TABLE") != "1":
        pytest.skip("entering another root needs namespaces")
    if os.environ["GCS_FOREIGN_ROOT"]:
        return Path(os.environ["GCS_FOREIGN_ROOT"])
    empty = tmp_path_factory.mktemp("root")
    empty.chmod(0o755)
    for folder in ("dev", "etc", "mnt", "proc", "sys", "tmp"):
        (empty / folder).mkdir()
    return empty


@pytest.fixture
def host(root, unpacked, tmp_path):
    host = Host(root, tmp_path, unpacked / "bin")
    yield host
    host.close()
