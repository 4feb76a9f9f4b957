"""Writes keys and follows them, with nothing but gRPC and stubs made from proto/gcs/v1.

pip install grpcio-tools
python -m grpc_tools.protoc -Iproto --python_out=. --grpc_python_out=. proto/gcs/v1/*.proto
PYTHONPATH=. python examples/watch_keys.py [HOST:PORT]
"""

import os
import sys

import grpc
from gcs.v1 import common_pb2, kv_pb2, kv_pb2_grpc


def main(address: str = "127.0.0.1:7379") -> None:
    keys = kv_pb2_grpc.KeyValueServiceStub(grpc.insecure_channel(address))
    token = os.environ.get("GCS_TOKEN")
    metadata = [("authorization", f"Bearer {token}")] if token else []

    def put(key: bytes, value: bytes) -> None:
        keys.Put(kv_pb2.PutKeyRequest(namespace="demo", key=key, value=value), metadata=metadata)

    put(b"color/sky", b"blue")
    # A watch brings what exists, then SYNCED, and then each change. To go on after a lost
    # connection, pass the last `info.cursor` as `resume_from`.
    request = kv_pb2.WatchKeysRequest(namespace="demo", key=b"color/", prefix=True)
    is_synced = False
    for change in keys.Watch(request, metadata=metadata):
        if change.info.type == common_pb2.CHANGE_TYPE_SYNCED:
            is_synced = True
            put(b"color/grass", b"green")
        elif change.info.type == common_pb2.CHANGE_TYPE_PUT:
            print(change.record.key.decode(), "is", change.record.value.decode())
            if is_synced:
                return


if __name__ == "__main__":
    main(*sys.argv[1:])
