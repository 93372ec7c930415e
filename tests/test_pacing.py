import asyncio
import time

from banksman.pacing import paced


async def test_other_tasks_run_during_a_long_loop_that_never_awaits():
    other = asyncio.create_task(asyncio.sleep(0))
    seen = []
    async for number in paced(range(3)):
        seen.append((number, other.done()))
        time.sleep(0.005)
    await other

    assert [number for number, _ in seen] == [0, 1, 2]
    assert seen[-1] == (2, True)
