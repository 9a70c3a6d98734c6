"""Coroutines and tasks in a snapshot."""

from __future__ import annotations

from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING

from moonlet.embed.snapshots.data import Datum, datum_for, value_of
from moonlet.embed.snapshots.fields import are_values, arguments_for, require
from moonlet.embed.snapshots.frames import check_waiting
from moonlet.embed.snapshots.graph import Schema, Weak
from moonlet.embed.snapshots.names import field_as_text, text_as_field
from moonlet.embed.tasks import TaskCall
from moonlet.interpreter import hooks
from moonlet.interpreter.driver import Driver
from moonlet.interpreter.records import Records, deoptimise_coroutine
from moonlet.runtime.gc.roots import with_resumers
from moonlet.runtime.signals import Call, LimitReached, Retry, ScriptError
from moonlet.runtime.stack.frames import HOST, MAX_NATIVE_DEPTH, Barrier, CoroutineBase, HandlingError, LuaFrame
from moonlet.runtime.stack.suspendable import chain_frames
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import DEAD, NORMAL, RUNNING, SUSPENDED, Frame, Thread, Value, is_function, spread
from moonlet.stdlib.restarting import Count

if TYPE_CHECKING:
    from moonlet.embed.slices import Resumption
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer
    from moonlet.runtime.calls.arguments import Function

schema = Schema()

# The runtime compares phases by identity.
_PHASES = {phase: phase for phase in (SUSPENDED, RUNNING, NORMAL, DEAD)}
# A real stack can pass the native limit before that is noticed, but not this. Returning through them takes no steps.
_MOST_CONTINUATIONS = 8 * MAX_NATIVE_DEPTH


@schema.describes(Thread)
def _describe_thread(writer: Writer, thread: Thread) -> Description:
    hook = thread.hook and [*hooks.progress_of(thread), Weak(thread.hook.last_frame)]
    if thread is writer.state.main_thread:
        return "main thread", (thread.globals, hook)
    deoptimise_coroutine(writer.state, thread)
    frames = [*chain_frames(thread.top_frame)][::-1]
    return "thread", (thread.globals, hook, thread.phase, thread.error, thread in writer.watched_coroutines, *frames)


@schema.fills("main thread", lambda reader: reader.state.main_thread)
def _fill_main_thread(thread: Thread, reader: Reader, globals_: Table | None, hook: list[object] | None) -> None:
    thread.globals = globals_
    if hook is not None:
        _set_hook(thread, *arguments_for(_set_hook, reader, hook, skipped=1))


def _set_hook(
    thread: Thread,
    reader: Reader,
    function: Function,
    mask: str,
    count: Count,
    countdown: Count,
    last_pc: Count,
    is_entering_loop: bool,
    last_frame: LuaFrame | None,
) -> None:
    reader.require_trust("a debug hook")
    require({*mask} <= {*"crl"} and (mask or count), "a hook has no events")
    require(
        last_frame is None or last_pc < len(last_frame.function.routine.prototype.code), "a hook is at no instruction"
    )
    hooks.set_hook(thread, function, mask, count)
    hooks.set_progress(thread, countdown, last_pc, is_entering_loop, last_frame)


@schema.fills("thread", Thread)
def _fill_thread(
    thread: Thread,
    reader: Reader,
    globals_: Table | None,
    hook: list[object] | None,
    phase: str,
    error: Value,
    is_watched: bool,
    *frames: Frame,
) -> None:
    """One that is running or normal must be claimed by a task."""
    Thread.__init__(thread, None, _PHASES[phase])
    thread.error = error
    _fill_main_thread(thread, reader, globals_, hook)
    if is_watched:
        reader.state.collector.coroutines.append(thread)
    if thread.phase in (RUNNING, NORMAL):
        reader.unclaimed[thread] = frames[0] if frames else None
    if not frames:
        require(thread.phase is DEAD, "it has no frames")
        return
    _check_stack(reader, thread, frames)
    thread.top_frame = frames[0]
    records = Records(reader.state, thread)
    for frame in frames[1:]:
        records.push(frame)
    records.put_away()
    require(thread.native_depth <= _MOST_CONTINUATIONS, "its calls nest too deeply")


def _check_stack(reader: Reader, thread: Thread, frames: tuple[Frame, ...]) -> None:
    base, stacked = frames[0], reader.memos["stacked"]
    count = len(stacked) + len(frames)
    stacked.update(dict.fromkeys(frames))
    require(len(stacked) == count, "a frame comes twice")
    require({Barrier, CoroutineBase}.isdisjoint(map(type, frames[1:])), "a base is not at the bottom")
    if type(base) is CoroutineBase:
        require((base.body is not None) == (thread.phase is SUSPENDED and len(frames) == 1), "its body is misplaced")
    else:
        require(type(base) is Barrier and thread.phase in (RUNNING, NORMAL), "it has no base")
    if thread.phase is not DEAD:
        for frame, above in pairwise(frames):
            if type(above) is not HandlingError:
                check_waiting(frame)
    if thread.phase in (SUSPENDED, NORMAL):
        check_waiting(frames[-1])


@schema.describes(TaskCall)
def _describe_task(writer: Writer, task: TaskCall) -> Description:
    """It goes on in one of several ways, each with a list of details."""
    results, signal = task.resumption
    way: tuple[str, object]
    if task.status == "waiting":
        way = "waiting", [datum_for(writer, task.request)]
    elif signal is None:
        way = "results", [*spread(results)]
    elif type(signal) is Call:
        way = "call", [signal.args[0], *signal.args[1]]
    elif isinstance(signal, ScriptError):
        way = "error", [signal.value]
    else:
        way = ("limit", [signal.limit]) if isinstance(signal, LimitReached) else ("retry", [])
    name = task.name and text_as_field(task.name)
    return "task", (name, [*with_resumers(task.thread)][::-1], task.allowance.steps, task.seconds, *way)


@schema.fills("task", TaskCall)
def _fill_task(
    task: TaskCall,
    reader: Reader,
    name: str | None,
    threads: list[Thread],
    steps: Count,
    seconds: float,
    way: str,
    details: list[object],
) -> None:
    """`threads` are its own, and then each coroutine that the one before has resumed."""
    require(0 < len(threads) <= MAX_NATIVE_DEPTH + 1 and 0 <= seconds < inf, "it is out of range")
    TaskCall.__init__(task, reader.host)  # Only now, when its threads have paid for the room that this takes.
    for depth, thread in enumerate(threads):
        base = reader.unclaimed.pop(thread, None)
        require(type(base) is (CoroutineBase if depth else Barrier), "it has a thread that is not its own")
        require(thread.phase is (RUNNING if thread is threads[-1] else NORMAL), "a thread has the wrong status")
        thread.resumer, thread.resume_depth = threads[depth - 1] if depth else None, depth
    driver = Driver(reader.state.stack.entry, threads[0], Barrier(HOST), task.waits_for)
    driver.records.thread, driver.records.top = threads[-1], None
    task.enrol(driver)
    task.name, task.allowance.steps, task.seconds = name and field_as_text(reader, name), steps, seconds
    top = threads[-1].top_frame
    assert top is not None
    if way == "waiting":
        require([*map(type, details)] == [Datum])
        task.status, task.request = "waiting", value_of(reader, details[0])  # type: ignore[arg-type]
    else:
        require(are_values(details))
        task.resumption = _resumption(way, details, top)
    if way in ("waiting", "results", "call"):
        check_waiting(top)


def _resumption(way: str, details: list[Value], top: Frame) -> Resumption:
    match way, details:
        case "results", _:
            return tuple(details), None
        case "call", [function, *arguments] if is_function(function):
            return None, Call(function, tuple(arguments))
        case "retry", [] if type(top) is LuaFrame:
            return None, Retry()
        case "error", [value]:
            return None, ScriptError(value)
        case "limit", ["steps" | "seconds" | "memory" as limit]:
            return None, LimitReached(limit)
    raise ValueError("it has no way to go on")
