"""Long loops that share the event loop with people's requests."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

_WORK_SECONDS = 0.002
_PAUSE_SECONDS = 0.001
_LEAST_SHARE = 0.25


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """The items, with a pause whenever the work on them has held the event loop for a while.

    The pause is real. `sleep(0)` would let other tasks run but keep the interpreter busy, and the
    store's threads need it back for every row. On a busy server a pause lasts longer, and so does
    the work after it, so the loop still ends.
    """
    until = time.perf_counter() + _WORK_SECONDS
    for item in items:
        if (paused_at := time.perf_counter()) >= until:
            await asyncio.sleep(_PAUSE_SECONDS)
            now = time.perf_counter()
            until = now + max(_WORK_SECONDS, (now - paused_at) * _LEAST_SHARE)
        yield item
