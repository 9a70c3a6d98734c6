"""A cancelled task ends its call whatever the awaited tool does about it, and nothing else is taken for that."""

import asyncio

import pytest
from event_loops import forever, held_by_another_thread, in_event_loop, turns

from moonlet import Cancelled, LimitExceeded, Limits

SCRIPT = "co = coroutine.create(pcall) pcall(coroutine.resume, co, ...) went_on = true"


async def fails_in_cleanup():
    try:
        await forever()
    finally:
        raise OSError("cleanup")


async def swallows():
    try:
        await forever()
    except asyncio.CancelledError:
        return "swallowed"


async def child_fails_in_cleanup():
    async with asyncio.TaskGroup() as group:
        group.create_task(fails_in_cleanup())


async def fail():
    raise OSError("child")


async def times_out():
    async with asyncio.timeout(0):
        await forever()


async def group_fails_at_its_end():
    async with asyncio.TaskGroup() as group:
        group.create_task(fail())
        group.create_task(forever())


async def group_fails_in_its_body():
    async with asyncio.TaskGroup() as group:
        group.create_task(fail())
        await forever()


async def group_fails_and_then_swallows():
    with pytest.raises(ExceptionGroup):
        await group_fails_at_its_end()
    await swallows()


STUBBORN = [forever, fails_in_cleanup, swallows, child_fails_in_cleanup, group_fails_and_then_swallows]


async def started(call):
    task = asyncio.create_task(call)
    for _ in range(3):
        await turns()
    return task


def assert_ended(lua):
    assert lua.eval("went_on, coroutine.status(co)") == (None, "dead")


@pytest.mark.parametrize("tool", STUBBORN)
@in_event_loop
async def test_a_cancellation_passes_through_pcall(lua, tool):
    task = await started(lua.execute_async(SCRIPT, tool))
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert_ended(lua)


@in_event_loop
async def test_a_cancellation_counts_while_a_failed_group_waits_for_its_children(lua):
    children = []

    async def slow_to_end():
        children.append(asyncio.current_task())
        await swallows()
        await forever()

    async def tool():
        async with asyncio.TaskGroup() as group:
            group.create_task(slow_to_end())
            group.create_task(fail())

    task = await started(lua.execute_async(SCRIPT, tool))
    task.cancel()
    await turns()
    children[0].cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert_ended(lua)


@in_event_loop
async def test_a_failed_cleanup_is_the_context_of_the_cancellation(lua):
    async def call():
        with pytest.raises(asyncio.CancelledError) as caught:
            await lua.execute_async(SCRIPT, fails_in_cleanup)
        return caught.value.__context__

    task = await started(call())
    task.cancel()
    assert repr(await task) == "OSError('cleanup')"


@pytest.mark.parametrize("tool", STUBBORN)
@in_event_loop
async def test_the_hosts_timeout_ends_the_call(lua, tool):
    timeout = asyncio.timeout(None)

    async def call():
        async with timeout:
            await lua.execute_async(SCRIPT, tool)

    task = await started(call())
    timeout.reschedule(0)
    with pytest.raises(TimeoutError):
        await task
    assert_ended(lua)


@pytest.mark.parametrize("tool", [times_out, group_fails_at_its_end, group_fails_in_its_body])
@pytest.mark.parametrize("is_nested", [False, True])
@in_event_loop
async def test_a_tools_own_timeout_or_group_is_an_ordinary_error(lua, tool, is_nested):
    called = (lambda: lua.execute_async("(...)()", tool)) if is_nested else tool
    assert await lua.execute_async("return (pcall(...)), (pcall(...))", called) == (False, False)
    assert asyncio.current_task().cancelling() == 0


async def in_cleanup(job):
    """A task whose `job` has begun after the task was cancelled."""

    async def cancelled():
        await swallows()
        return await job()

    task = await started(cancelled())
    task.cancel()
    await turns()
    return task


@in_event_loop
async def test_cleanup_code_can_make_calls(lua):
    task = await in_cleanup(lambda: lua.execute_async("local f, g = ... f() return pcall(g)", turns, fail))
    assert await task == (False, "OSError: child")


@in_event_loop
async def test_a_call_in_cleanup_code_can_be_cancelled_in_turn(lua):
    task = await in_cleanup(lambda: lua.execute_async(SCRIPT, swallows))
    await turns()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert_ended(lua)


@pytest.mark.parametrize("tool", [forever, fails_in_cleanup, swallows])
@in_event_loop
async def test_the_time_limit_holds_in_cleanup_code(lua, tool):
    lua.limits = Limits(seconds=0.01)
    task = await in_cleanup(lambda: lua.execute_async(SCRIPT, tool))
    with pytest.raises(LimitExceeded):
        await task
    assert task.cancelling() == 1


@pytest.mark.parametrize("tool", STUBBORN)
@in_event_loop
async def test_cancelling_the_state_leaves_the_task_uncancelled(lua, tool):
    task = await started(lua.execute_async(SCRIPT, tool))
    lua.cancel()
    with pytest.raises(Cancelled):
        await task
    assert task.cancelling() == 0
    assert_ended(lua)


@pytest.mark.parametrize("is_ready", [False, True])
@in_event_loop
async def test_cancelling_never_blocks_the_loop_on_another_thread(lua, is_ready):
    ready = asyncio.Event()
    task = await started(lua.execute_async(SCRIPT, ready.wait))
    with held_by_another_thread(lua):
        if is_ready:
            ready.set()
            await turns()
        for _ in range(3):
            task.cancel()
            await turns()
    await asyncio.wait([task])
    assert task.cancelled()
    assert_ended(lua)


@in_event_loop
async def test_a_call_that_is_dropped_while_it_waits_for_the_state_does_not_block(lua):
    call = lua.execute_async(SCRIPT, lambda: asyncio.sleep(0))
    while "co" not in lua.globals:
        call.send(None)
    with held_by_another_thread(lua):
        call.send(None)
        call.close()
    assert "went_on" not in lua.globals
