"""What tests of async calls share."""

import asyncio
import contextlib
import functools
import threading

# A passing test never waits this long. It turns a deadlock into a failure.
SECONDS_UNTIL_STUCK = 60


def in_event_loop(test):
    @functools.wraps(test)
    def run(*arguments, **options):
        asyncio.run(test(*arguments, **options))

    return run


async def forever():
    await asyncio.Event().wait()


async def turns():
    """Let every task that is ready run until it waits for something else."""
    for _ in range(10):
        await asyncio.sleep(0)


def run_beside(lua, source, at_each_turn=lambda: None):
    """The script's results, and how many turns the event loop had meanwhile."""

    async def main():
        call = asyncio.ensure_future(lua.execute_async(source))
        count = 0
        await asyncio.sleep(0)
        while not call.done():
            count += 1
            at_each_turn()
            await asyncio.sleep(0)
        return call.result(), count

    return asyncio.run(main())


@contextlib.contextmanager
def held_by_another_thread(lua):
    entered, released, in_time = threading.Event(), threading.Event(), []

    def hold():
        entered.set()
        in_time.append(released.wait(SECONDS_UNTIL_STUCK))

    holder = threading.Thread(target=lua.execute, args=("(...)()", hold))
    holder.start()
    entered.wait()
    try:
        yield
    finally:
        released.set()
        holder.join()
    assert in_time == [True], "the event loop waited for the other thread"
