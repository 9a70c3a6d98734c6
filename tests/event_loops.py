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
