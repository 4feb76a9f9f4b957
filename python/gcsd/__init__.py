"""The Python client of the Global Control Store.

with gcsd.Client("127.0.0.1:7379") as client:
    client.kv.put("app", "greeting", "hello")
"""

from importlib.util import find_spec

if find_spec("grpc") is None:
    raise ImportError('the client needs gRPC: pip install "gcsd[client]"')

from . import v1
from .accessors.keys import Condition, KeySession, KeyTransaction
from .accessors.tasks import ClaimedTask
from .client import AsyncClient, Client
from .errors import (
    Aborted,
    AlreadyExists,
    Cancelled,
    DeadlineExceeded,
    Error,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    OutOfRange,
    PermissionDenied,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
    Unimplemented,
    Unknown,
)
from .internal.connection import ConnectionState
from .internal.feed import Change, ChangeType
from .internal.stream import Tls
from .node_handler import NodeHandler
from .recipes import Election, Grant
from .term import Term, TermState
from .watch import Cache, Watch

__all__ = [
    "Aborted",
    "AlreadyExists",
    "AsyncClient",
    "Cache",
    "Cancelled",
    "Change",
    "ChangeType",
    "ClaimedTask",
    "Client",
    "Condition",
    "ConnectionState",
    "DeadlineExceeded",
    "Election",
    "Error",
    "FailedPrecondition",
    "Grant",
    "InvalidArgument",
    "KeySession",
    "KeyTransaction",
    "NodeHandler",
    "NotFound",
    "OutOfRange",
    "PermissionDenied",
    "ResourceExhausted",
    "Term",
    "TermState",
    "Tls",
    "Unauthenticated",
    "Unavailable",
    "Unimplemented",
    "Unknown",
    "Watch",
    "v1",
]
