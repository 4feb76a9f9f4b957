"""Working directories, which Ray keeps as packages in the server's key-value store."""

import ray

from harness.programs import Counter
from harness.waiting import get

# A driver's environment in which an upload is kept only by the jobs and actors that use it.
UNPINNED = {"RAY_RUNTIME_ENV_TEMPORARY_REFERENCE_EXPIRATION_S": "0"}


def make_directory(parent):
    """Its note.txt holds the parent's path, which makes the package unlike any other."""
    directory = parent / "project"
    directory.mkdir()
    (directory / "note.txt").write_text(str(parent))
    return str(directory)


def has_package(server, uri):
    return server.call("InternalKVGcsService.InternalKVExists", key=uri.encode()).exists


def create_reader():
    """A job that leaves the detached actor `reader` behind. Returns its id and its package."""
    get(Counter.options(name="reader", lifetime="detached").remote().add.remote())
    context = ray.get_runtime_context()
    return context.get_job_id(), context.runtime_env["working_dir"]
