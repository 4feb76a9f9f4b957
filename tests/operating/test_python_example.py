import sys

from harness.programs import CHECKOUT, run


def test_it_writes_and_subscribes_with_stubs_from_the_installed_files(prefix, guarded):
    protos = prefix / "share/gcs/proto"
    outputs = ["--python_out=.", "--grpc_python_out=."]
    run(
        sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs, *protos.rglob("*.proto")
    )
    example = CHECKOUT / "examples/watch_keys.py"
    printed = run(sys.executable, example, guarded.address, env=guarded.env | {"PYTHONPATH": "."})
    assert printed == "color/sky is blue\ncolor/grass is green\n"
    assert guarded.ctl("kv get -n demo color/grass") == "green"
