"""What the archive and the wheel hold."""

import sys
import zipfile

from harness.programs import attempt, run

LINKED = {"abseil", "cpp-httplib", "curl", "glibc", "grpc", "jemalloc", "libisal", "openssl"}
LINKED |= {"prometheus-cpp", "protobuf", "rocksdb", "cli11", "libzstd", "LGPL-2.1"}


def test_the_archive_is_one_folder_of_its_name(archive, unpacked):
    version = run(unpacked / "bin/gcsd", "--version").split()[1]
    assert archive.name == f"{unpacked.name}.tar.gz"
    assert unpacked.name.startswith(f"gcsd-{version}-linux-")
    assert {path.name for path in (unpacked / "bin").iterdir()} == {"gcsd", "gcsctl"}


def test_both_are_under_30_mb(archive, wheel):
    assert max(archive.stat().st_size, wheel.stat().st_size) < 30e6


def test_both_have_the_licences_of_what_is_inside(unpacked, wheel):
    names = {path.name for path in (unpacked / "share/doc/gcsd/licenses").iterdir()}
    assert names >= LINKED
    assert any(name.startswith("gcc-") for name in names)
    in_wheel = [name for name in zipfile.ZipFile(wheel).namelist() if "/licenses/" in name]
    assert {name.rpartition("/")[2] for name in in_wheel} == names


def test_pip_puts_the_same_programs_on_the_path_and_takes_them_away(unpacked, wheel, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "bin/python"]
    run(*pip, "install", "--no-index", wheel)
    for name in ("gcsd", "gcsctl"):
        assert run(tmp_path / "bin" / name, "--version").startswith(f"{name} ")
        assert (tmp_path / "bin" / name).read_bytes() == (unpacked / "bin" / name).read_bytes()
    [package] = tmp_path.glob("lib/*/site-packages/gcsd")
    assert all((package / name).is_file() for name in ("client.py", "py.typed", "v1/kv_pb2.pyi"))
    assert "gcsd[client]" in attempt(tmp_path / "bin/python", "-c", "import gcsd").stderr
    run(*pip, "uninstall", "--yes", "gcsd")
    assert not list(tmp_path.glob("bin/gcs*"))
