import os
import re
import shutil
from pathlib import Path

import pytest

from harness.programs import CHECKOUT, run

BUILD_LIMIT_S = 1800


def from_the_manual(language, containing):
    """The first such block of code."""
    pages = ("README.md", "docs/how-to/link-a-cpp-program.md")
    text = "".join((CHECKOUT / page).read_text() for page in pages)
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if containing in block)


@pytest.fixture
def hello():
    return Path(shutil.copy(CHECKOUT / "examples/hello.cc", "."))


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    paths = run(CHECKOUT / "packaging/make_debs", tmp_path_factory.mktemp("debs")).split()
    return {Path(path).name.split("_")[0]: path for path in paths}


def test_a_program_builds_with_cmake(prefix, server, hello):
    Path("CMakeLists.txt").write_text(from_the_manual("cmake", "find_package"))
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build", timeout=BUILD_LIMIT_S)
    assert run("build/hello", server.address) == "hello\n"


def test_every_header_of_the_package_builds_with_pkg_config(debs, server, hello):
    run("dpkg-deb", "--extract", debs["libgcs-dev"], "root")
    include = Path("root/usr/include/gcs")
    headers = {str(path.relative_to(include)) for path in include.rglob("*.h")}
    assert headers >= {f"accessors/{path.name}" for path in CHECKOUT.glob("accessors/*.h")}
    released = ["environment", "executor", "files", "limits", "mutex", "pem_files", "status", "tls"]
    assert headers >= {f"base/{name}.h" for name in released}
    assert Path("root/usr/share/gcs/proto/gcs/v1/kv.proto").is_file()
    hello.write_text("".join(f'#include "{name}"\n' for name in headers) + hello.read_text())
    flags = run(
        "pkg-config", "--cflags", "--libs", "gcs", env={"PKG_CONFIG_PATH": "root/usr/lib/pkgconfig"}
    )
    run("g++", "-std=c++20", hello, *flags.split(), timeout=BUILD_LIMIT_S)
    assert run("./a.out", server.address) == "hello\n"


def test_a_unit_test_builds_beside_headers_of_the_same_names(prefix):
    for name in ("base/mutex.h", "base/status.h", "accessors/callbacks.h", "client/options.h"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("#error the application's own\n")
    headers = [path.relative_to(prefix / "include") for path in prefix.glob("include/gcs/**/*.h")]
    includes = "".join(f'#include "{name}"\n' for name in headers)
    Path("unit_test.cc").write_text(includes + (CHECKOUT / "examples/unit_test.cc").read_text())
    Path("CMakeLists.txt").write_text(from_the_manual("cmake", "gcs::testing"))
    run(
        "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS=-I{Path.cwd()}"
    )
    run("cmake", "--build", "build", timeout=BUILD_LIMIT_S)
    run("build/unit_test")
    env = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = run("pkg-config", "--libs", "gcs-testing", env=env).split()
    run("g++", *Path("build").rglob("unit_test.cc.o"), *flags, timeout=BUILD_LIMIT_S)
    run("./a.out")


def test_the_installed_protos_compile_for_go(prefix):
    protos = prefix / "share/gcs/proto"
    run("protoc", f"-I{protos}", "--go_out=.", *protos.glob("gcs/v1/*.proto"))
    assert "\npackage gcsv1\n" in next(Path().rglob("kv.pb.go")).read_text()


def test_the_cmake_build_from_source_has_the_sources_of_the_library(prefix):
    text = (CHECKOUT / "CMakeLists.txt").read_text()
    folders = re.findall(r"(\w+)/\*\.cc", text)
    listed = {path.stem for folder in folders for path in (CHECKOUT / folder).rglob("*.cc")}
    listed |= set(re.findall(r"proto/(\w+)\.cc", text))
    members = run("ar", "t", prefix / "lib/libgcs.a").split()
    built = {name.split(".")[0] for name in members if ".pb." not in name}
    assert listed - {"command_line"} == built


def test_a_bazel_workspace_takes_the_repository_by_its_git_url(tmp_path, server, hello):
    repository = tmp_path / "repository"
    unwanted = shutil.ignore_patterns(".git", "bazel-*", "dist", "gcs-data")
    shutil.copytree(CHECKOUT, repository, ignore=unwanted)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", "--all")
    run(*git, "commit", "--message=All")

    workspace = tmp_path / "workspace"
    workspace.mkdir()
    shutil.move(hello, workspace)
    (workspace / "WORKSPACE").write_text(
        from_the_manual("starlark", "git_repository").replace("/path/to/gcs", str(repository))
    )
    (workspace / "BUILD").write_text(from_the_manual("starlark", "cc_binary"))
    bazel = ["bazel", "--batch", f"--output_user_root={tmp_path}/bazel"]
    cache = f"--disk_cache={os.environ['GCS_BAZEL_CACHE']}"
    run(
        *bazel, "build", "--cxxopt=-std=c++20", cache, "hello", cwd=workspace, timeout=BUILD_LIMIT_S
    )
    assert run(workspace / "bazel-bin/hello", server.address) == "hello\n"


def test_the_package_has_the_programs_and_names_their_libraries(debs):
    run("dpkg-deb", "--extract", debs["gcsd"], "root")
    version = run("dpkg-deb", "--field", debs["gcsd"], "Version")
    for program in ("gcsd", "gcsctl"):
        assert run(f"root/usr/bin/{program}", "--version") == f"{program} {version}"
    needs = run("dpkg-deb", "--field", debs["gcsd"], "Depends")
    assert all(name in needs for name in ("ca-certificates", "libpq5", "librocksdb"))
    assert "ExecStart=/usr/bin/gcsd\n" in Path("root/lib/systemd/system/gcsd.service").read_text()
    assert run("dpkg-deb", "--info", debs["gcsd"], "conffiles") == "/etc/default/gcsd\n"


def test_every_variable_that_the_service_names_is_a_flag():
    text = "".join(path.read_text() for path in CHECKOUT.glob("packaging/gcsd.*"))
    flags = {name.lower().replace("_", "-") for name in re.findall(r"GCS_(\w+)=", text)}
    assert len(flags) > 5
    assert flags <= set(re.findall(r"--([\w-]+)", run("gcsd", "--help")))


def test_systemd_takes_the_unit_and_finds_it_hardened(prefix):
    unit = prefix / "lib/systemd/system/gcsd.service"
    # By default, five failed starts in ten seconds are the last.
    assert "\nStartLimitIntervalSec=0\n" in unit.read_text().partition("[Service]")[0]
    systemd = Path(os.environ["GCS_SYSTEMD"])
    env = {
        "LD_LIBRARY_PATH": str(next(systemd.rglob("libsystemd-core*")).parent),
        "SYSTEMD_UNIT_PATH": str(next(systemd.rglob("systemd/system/sysinit.target")).parent),
    }
    analyze = systemd / "usr/bin/systemd-analyze"
    assert run("sh", "-c", f"{analyze} verify --man=no {unit} 2>&1", env=env) == ""
    # Its scale of exposure goes up to 100.
    run(analyze, "security", "--offline=true", "--threshold=20", unit, env=env)
