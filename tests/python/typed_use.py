"""mypy checks this, and nothing runs it: each method has its type, blocking or awaited."""

import gcsd
from gcsd import v1


def blocking(client: gcsd.Client) -> bytes:
    client.kv.put("app", "key", 7)  # type: ignore[arg-type]
    for change in client.with_timeout(1).tasks.watch():
        return change.record.result
    return client.tasks.claim("node")[0].task.payload


async def awaited(client: gcsd.AsyncClient) -> v1.KeyValue | None:
    client.kv.put("app", "key", "value")  # type: ignore[unused-coroutine]
    async for change in await client.kv.watch("app", "key"):
        return change.record
    return await client.kv.get("app", "key")
