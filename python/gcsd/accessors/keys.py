"""Keys and values, in namespaces."""

from __future__ import annotations

import builtins
import time
from collections.abc import Iterable
from dataclasses import dataclass

from .. import errors, v1
from ..internal.stub import Accessor, Bytes, Mode, Stub, method, to_bytes, to_ms
from ..term import Term
from ..watch import Watch


class Condition:
    """Tests of one key. A failed one raises Aborted, or AlreadyExists for a put if absent."""

    @staticmethod
    def absent() -> v1.KeyCondition:
        return v1.KeyCondition(exists=False)

    @staticmethod
    def exists() -> v1.KeyCondition:
        return v1.KeyCondition(exists=True)

    @staticmethod
    def revision(revision: int) -> v1.KeyCondition:
        """Zero stands for a key that does not exist."""
        return v1.KeyCondition(revision=revision)

    @staticmethod
    def created_at(revision: int) -> v1.KeyCondition:
        return v1.KeyCondition(create_revision=revision)

    @staticmethod
    def value(value: Bytes) -> v1.KeyCondition:
        return v1.KeyCondition(value=to_bytes(value))


@dataclass(frozen=True)
class KeySession:
    """One time to live for any number of keys. It is renewed for as long as this object exists."""

    id: bytes
    term: Term


def _needs_api_2(put: v1.PutKeyRequest) -> bool:
    return put.keep_lifetime or bool(put.lifetime.session_id)


def _lifetime(
    ttl: float, node_id: Bytes, job_id: Bytes, session: KeySession | None
) -> v1.KeyLifetime | None:
    lifetime = v1.KeyLifetime(
        ttl_ms=to_ms(ttl),
        node_id=to_bytes(node_id),
        job_id=to_bytes(job_id),
        session_id=session.id if session else b"",
    )
    return lifetime if lifetime.ByteSize() else None


class KeyTransaction:
    """Writes that all happen, at one revision, if every check holds, and otherwise none.

    KeyTransaction().check("app", "a", Condition.absent()).put("app", "b", "1")
    """

    def __init__(self) -> None:
        self.request = v1.TransactRequest()

    def check(self, namespace: str, key: Bytes, condition: v1.KeyCondition) -> KeyTransaction:
        self.request.checks.add(namespace=namespace, key=to_bytes(key), condition=condition)
        return self

    def put(
        self,
        namespace: str,
        key: Bytes,
        value: Bytes,
        *,
        ttl: float = 0,
        node_id: Bytes = b"",
        job_id: Bytes = b"",
        session: KeySession | None = None,
        keep_lifetime: bool = False,
    ) -> KeyTransaction:
        put = v1.PutKeyRequest(
            namespace=namespace,
            key=to_bytes(key),
            value=to_bytes(value),
            lifetime=_lifetime(ttl, node_id, job_id, session),
            keep_lifetime=keep_lifetime,
        )
        self.request.operations.add(put=put)
        return self

    def delete(self, namespace: str, key: Bytes) -> KeyTransaction:
        self.request.operations.add(
            erase=v1.DeleteKeyRequest(namespace=namespace, key=to_bytes(key))
        )
        return self


async def open_session(stub: Stub, namespace: str, ttl: float) -> KeySession:
    start = time.monotonic()
    request = v1.OpenKeySessionRequest(namespace=namespace, ttl_ms=to_ms(ttl))
    session_id = (await stub.send(request, v1.OpenKeySessionReply)).session.id
    renewal = v1.RenewKeySessionRequest(session_id=session_id)
    return KeySession(session_id, Term(stub, f"session {session_id.hex()}", renewal, ttl, start))


async def close_session(stub: Stub, session: KeySession) -> None:
    session.term._end()
    await stub.send(v1.CloseKeySessionRequest(session_id=session.id), v1.CloseKeySessionReply)


async def find_key(stub: Stub, namespace: str, key: Bytes) -> v1.KeyValue | None:
    try:
        return (
            await stub.send(
                v1.GetKeyRequest(namespace=namespace, key=to_bytes(key)), v1.GetKeyReply
            )
        ).entry
    except errors.NotFound:
        return None


class Keys(Accessor[Mode]):
    """Listings and watches leave out a value over 1 MiB, and give only its `value_size`."""

    @method
    async def get(self, namespace: str, key: Bytes) -> v1.KeyValue | None:
        return await find_key(self._stub, namespace, key)

    @method
    async def multi_get(self, namespace: str, keys: Iterable[Bytes]) -> builtins.list[v1.KeyValue]:
        """Reads up to 1,024 keys at one instant, and returns those that exist."""
        request = v1.MultiGetKeysRequest(namespace=namespace, keys=map(to_bytes, keys))
        return [*(await self._stub.send(request, v1.MultiGetKeysReply)).entries]

    @method
    async def put(
        self,
        namespace: str,
        key: Bytes,
        value: Bytes,
        *,
        condition: v1.KeyCondition | None = None,
        ttl: float = 0,
        node_id: Bytes = b"",
        job_id: Bytes = b"",
        session: KeySession | None = None,
        keep_lifetime: bool = False,
    ) -> v1.PutKeyReply:
        """The key is deleted as soon as its time to live, node, job or session ends. Each put
        replaces all four, so one that names none makes the key permanent, unless it has
        `keep_lifetime`."""
        request = v1.PutKeyRequest(
            namespace=namespace,
            key=to_bytes(key),
            value=to_bytes(value),
            condition=condition,
            lifetime=_lifetime(ttl, node_id, job_id, session),
            keep_lifetime=keep_lifetime,
        )
        return await self._stub.send(request, v1.PutKeyReply, needs_api_2=_needs_api_2(request))

    @method
    async def renew(self, namespace: str, key: Bytes, *, if_revision: int = 0) -> None:
        """Starts the key's time to live again."""
        request = v1.RenewKeyRequest(
            namespace=namespace, key=to_bytes(key), if_revision=if_revision
        )
        await self._stub.send(request, v1.RenewKeyReply)

    @method
    async def delete(
        self, namespace: str, key: Bytes, *, condition: v1.KeyCondition | None = None
    ) -> bool:
        """Returns whether the key existed."""
        request = v1.DeleteKeyRequest(namespace=namespace, key=to_bytes(key), condition=condition)
        return (await self._stub.send(request, v1.DeleteKeyReply)).deleted

    @method
    async def delete_prefix(self, namespace: str, prefix: Bytes) -> int:
        """Deletes any number of keys at one instant, and returns how many."""
        request = v1.DeletePrefixRequest(namespace=namespace, prefix=to_bytes(prefix))
        return (await self._stub.send(request, v1.DeletePrefixReply)).deleted

    @method
    async def transact(self, transaction: KeyTransaction) -> int:
        """Returns the revision of its changes, or zero if it made none."""
        request = transaction.request
        needs_api_2 = any(_needs_api_2(operation.put) for operation in request.operations)
        return (await self._stub.send(request, v1.TransactReply, needs_api_2=needs_api_2)).revision

    @method
    async def list(
        self,
        namespace: str,
        prefix: Bytes = b"",
        *,
        start: Bytes = b"",
        end: Bytes = b"",
        reverse: bool = False,
        keys_only: bool = False,
        limit: int | None = None,
    ) -> builtins.list[v1.KeyValue]:
        """The keys with the prefix, from `start` on and before `end`."""
        request = v1.ListKeysRequest(
            namespace=namespace,
            prefix=to_bytes(prefix),
            start=to_bytes(start),
            end=to_bytes(end),
            reverse=reverse,
            keys_only=keys_only,
        )
        return await self._stub.collect(
            request, v1.ListKeysReply, limit, needs_api_2=bool(start or end or reverse)
        )

    @method
    async def namespaces(self) -> builtins.list[v1.NamespaceUsage]:
        return await self._stub.collect(v1.ListNamespacesRequest(), v1.ListNamespacesReply)

    @method
    async def open_session(self, namespace: str, ttl: float = 10) -> KeySession:
        return await open_session(self._stub, namespace, ttl)

    @method
    async def close_session(self, session: KeySession) -> None:
        """Deletes its keys at one instant."""
        await close_session(self._stub, session)

    @method
    async def watch(
        self, namespace: str, key: Bytes, *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.KeyValue]:
        request = v1.WatchKeysRequest(
            namespace=namespace, key=to_bytes(key), resume_from=resume_from
        )
        return await Watch._open(self._stub, request, v1.KeyValue)

    @method
    async def watch_prefix(
        self, namespace: str, prefix: Bytes = b"", *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.KeyValue]:
        request = v1.WatchKeysRequest(
            namespace=namespace, key=to_bytes(prefix), prefix=True, resume_from=resume_from
        )
        return await Watch._open(self._stub, request, v1.KeyValue)
