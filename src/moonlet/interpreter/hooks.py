"""Debug hooks. A thread with a hook runs in the interpreter only, but the hook function itself may be compiled.

The interpreter runs a *traced* copy of each function's code, which at first has TRACE for every instruction. Where the
hook turns out to have no interest, the real instruction takes its place.
"""

from __future__ import annotations

from operator import attrgetter

from moonlet.bytecode.waypoints import (
    CALLS,
    ENTERS_LOOP,
    MAY_START_LINE,
    NOTED,
    PREPARES_LOOP,
    RETURNS,
    SECOND_HALF,
    STARTS_LINE,
    find_waypoints,
    starts_line,
)
from moonlet.interpreter import decode
from moonlet.interpreter.decode import PREFIXED, TRACE
from moonlet.runtime.calls.calling import call, through_metamethod
from moonlet.runtime.signals import Call, Retry
from moonlet.runtime.stack.frames import HOOK, Barrier, LuaFrame
from moonlet.runtime.stack.readers import READER, recorded_as
from moonlet.runtime.values import Closure, Hook, Native, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FrameType
    from typing import TypeAlias

    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Frame, Routine, Thread, Value
    from moonlet.runtime.values.shared import Decoded

    Transfer: TypeAlias = tuple[Frame, int, Sequence[Value]]

_EVENT_LETTERS = {"call": "c", "tail call": "c", "return": "r", "tail return": "r", "count": ""}
_WAYPOINTS_BY_LETTER = {"c": CALLS, "r": CALLS | RETURNS, "l": STARTS_LINE | MAY_START_LINE}
_TRACE: Decoded = (TRACE, None, None, None, None)
_MAX_TRACED_FUNCTIONS = 1024


class _Tracer(Hook):
    """A hook, with the waypoints that it `wants` and the code that has been traced for it.

    `interrupted` is the frame that its latest event was about, unless that was a native function's.
    During a call or return event, `transfer` has its frame, the register of the first value passed, and the values.
    """

    __slots__ = ("interrupted", "is_entering_loop", "traced", "transfer", "wants")

    def __init__(self, function: Value, mask: str, count: int) -> None:
        super().__init__(function, mask, count)
        self.interrupted: LuaFrame | None = None
        self.transfer: Transfer | None = None
        self.is_entering_loop = False
        self.wants = NOTED
        for letter in mask:
            self.wants |= _WAYPOINTS_BY_LETTER[letter]
        # By the id of a routine's code: the traced copy, and that code, which keeps the id from being used again.
        self.traced: dict[int, tuple[list[Decoded], list[Decoded]]] = {}

    def forget_code(self) -> None:
        """An interpreter loop may still hold a copy. From now on it stops at every instruction of that one."""
        for copy, _ in self.traced.values():
            copy[:] = [_TRACE] * len(copy)
        self.traced.clear()


# Only `set_hook` sets a thread's hook, so it is always a tracer.
_tracer_of: Callable[[Thread], _Tracer | None] = attrgetter("hook")


def set_hook(thread: Thread, function: Value, mask: str, count: int) -> None:
    if (previous := _tracer_of(thread)) is not None:
        previous.forget_code()
    thread.hook = _Tracer(function, mask, count) if mask or count else None


def progress_of(thread: Thread) -> tuple[Value, str, int, int, int, bool]:
    """For a snapshot: the arguments of `set_hook`, and those of `set_progress` but for the frame."""
    hook = _tracer_of(thread)
    assert hook is not None
    return hook.function, hook.mask, hook.count, hook.countdown, hook.last_pc, hook.is_entering_loop


def set_progress(
    thread: Thread, countdown: int, last_pc: int, is_entering_loop: bool, last_frame: Frame | None
) -> None:
    hook = _tracer_of(thread)
    assert hook is not None
    hook.countdown, hook.last_pc, hook.is_entering_loop, hook.last_frame = (
        countdown,
        last_pc,
        is_entering_loop,
        last_frame,
    )


def is_traced(thread: Thread) -> bool:
    return thread.hook is not None and not thread.hooks_paused


def traced_code(thread: Thread, routine: Routine) -> list[Decoded]:
    """What to run in place of `routine.code`."""
    tracer, code = _tracer_of(thread), routine.code
    if tracer is None:
        return [_TRACE] * len(code)
    if id(code) not in tracer.traced:
        if len(tracer.traced) >= _MAX_TRACED_FUNCTIONS:
            tracer.forget_code()
        tracer.traced[id(code)] = [_TRACE] * len(code), code
    return tracer.traced[id(code)][0]


def notify(state: State, event: str, depth: Depth | None = None, frame: LuaFrame | None = None) -> None:
    """Call the running thread's hook, if it wants this event. `depth` is the room that it may have."""
    hook = _tracer_of(state.thread)
    if hook is not None and _EVENT_LETTERS[event] in hook.mask:
        _call_hook(depth or state.stack.no_room, hook, event, None, frame)


def notify_call(state: State, depth: Depth, frame: Frame, arguments: Sequence[Value]) -> None:
    is_tail_call = type(frame) is LuaFrame and frame.tail_calls and not state.dialect.counts_tail_calls
    _notify_transfer(state, "tail call" if is_tail_call else "call", depth, (frame, 0, arguments))


def notify_return(state: State, depth: Depth, frame: Frame, register: int, results: Sequence[Value]) -> None:
    _notify_transfer(state, "return", depth, (frame, register, results))
    if type(frame) is LuaFrame and state.dialect.counts_tail_calls:
        # Each of these events sees one level fewer.
        while frame.tail_calls and (hook := state.thread.hook) is not None and "r" in hook.mask:
            frame.tail_calls -= 1
            notify(state, "tail return", depth, frame)


def _notify_transfer(state: State, event: str, depth: Depth, transfer: Transfer) -> None:
    if (hook := _tracer_of(state.thread)) is not None:
        hook.transfer = transfer
        try:
            notify(state, event, depth, transfer[0] if type(transfer[0]) is LuaFrame else None)
        finally:
            hook.transfer = None


def transfer_of(thread: Thread, frame: Frame | None) -> tuple[int, Sequence[Value]] | None:
    """What `frame` is being called with or is returning, if a hook is being told so: the first register, and values."""
    hook = _tracer_of(thread)
    return hook.transfer[1:] if hook is not None and hook.transfer and hook.transfer[0] is frame else None


@recorded_as(lambda: Barrier(HOOK))
def _call_hook(depth: Depth, hook: _Tracer, event: str, line: int | None, frame: LuaFrame | None) -> None:
    """`engine.enter`, less what a hook that has room does not need. The stack's readers pass this more quickly too."""
    state = depth.state
    thread = state.thread
    hook.interrupted = frame
    if not depth.room:
        state.engine.enter(state, hook.function, (event, line), HOOK)
    else:
        thread.hooks_paused = True
        try:
            driver = None
            try:
                call(depth, hook.function, event, line)
            except BaseException as caught:
                from moonlet.interpreter.driver import Driver  # It imports this module.

                driver = Driver(depth.inner, thread, Barrier(HOOK))
                signal, results = driver.take_in(caught)
            if driver is not None:
                driver.run(results, signal)
        finally:
            thread.hooks_paused = False
            signal = None  # Its traceback holds this frame.
    # A hook that has replaced itself goes on from the same place.
    if thread.hook is not hook and thread.hook is not None:
        thread.hook.last_frame, thread.hook.last_pc = hook.last_frame, hook.last_pc


def frame_under_hook(thread: Thread, python_frame: FrameType) -> LuaFrame | None:
    """Level 2 of the stack, if `python_frame` is level 1 and is the hook function. None if that is not plain to see."""
    caller = python_frame.f_back and python_frame.f_back.f_back  # `call` is in between.
    if caller is None or caller.f_code is not _call_hook.__code__ or (tracer := _tracer_of(thread)) is None:
        return None
    # A compiled hook may have inlined the function that asks.
    reader = python_frame.f_globals.get(READER)
    top = reader and reader(python_frame, python_frame.f_lasti, True)
    return tracer.interrupted if type(top) is LuaFrame and top.caller is None else None


def before_instruction(depth: Depth, frame: LuaFrame) -> Decoded:
    """Report what is about to happen, and return the instruction to run. `depth` is the room for the hook."""
    state, routine, pc = depth.state, frame.function.routine, frame.pc
    thread, meter, prototype = state.thread, state.meter, routine.prototype
    hook = _tracer_of(thread)
    if hook is None or meter.wants_turn:
        raise Retry
    if next(meter.safepoints):
        meter.poll()
    decoded: Decoded = routine.code[pc]
    if decoded[0] < 0:
        decoded = _without_prefix(frame)
    if not prototype.waypoints:
        prototype.waypoints = find_waypoints(prototype)
    flags = prototype.waypoints[pc]
    if not flags & hook.wants and not hook.count and (copy_and_code := hook.traced.get(id(routine.code))):
        copy_and_code[0][pc] = routine.code[pc]

    if flags & SECOND_HALF:
        hook.last_frame, hook.last_pc = frame, pc - 1
        return decoded
    is_new_frame = hook.last_frame is not frame
    if flags & ENTERS_LOOP and hook.is_entering_loop:
        hook.is_entering_loop = False
        return decoded
    hook.is_entering_loop = bool(flags & PREPARES_LOOP)
    previous = pc - 1 if is_new_frame else hook.last_pc
    hook.last_frame, hook.last_pc = frame, pc
    # Any event may change the hook.
    if is_new_frame and pc == 0 and hook.wants & CALLS:
        notify_call(state, depth, frame, frame.registers[: prototype.parameter_count])
        hook = _tracer_of(thread)
    if hook is not None and hook.count:
        hook.countdown -= 1
        if not hook.countdown:
            hook.countdown = hook.count
            notify(state, "count", depth, frame)
            hook = _tracer_of(thread)
    if not flags or hook is None:
        return decoded
    is_new_line = flags & STARTS_LINE or (flags & MAY_START_LINE and starts_line(prototype, previous, pc))
    if is_new_line and "l" in hook.mask:
        _call_hook(depth, hook, "line", prototype.lines[pc] if prototype.lines else None, frame)
    if flags & RETURNS:
        if (hook := _tracer_of(thread)) is not None and hook.wants & RETURNS:
            notify_return(state, depth, frame, decoded[1], _listed(frame.registers, decoded[1], decoded[2], decoded[4]))
    elif flags & CALLS and (hook := _tracer_of(thread)) is not None and hook.wants & CALLS:
        _leave_native_call_to_driver(state, frame.registers, decoded)
    return decoded


def _without_prefix(frame: LuaFrame) -> Decoded:
    """The frame's current instruction, once it has been decoded and the upvalues are up to date."""
    routine = frame.function.routine
    if not decode.has_run(routine, frame.pc):
        decode.decode_in_place(routine, frame.pc)
    decoded: Decoded = routine.code[frame.pc]
    if decoded[0] == PREFIXED:
        decoded = decoded[2]
        for register, upvalue in (frame.open_upvalues or {}).items():
            upvalue.value = frame.registers[register]
    return decoded


def _listed(registers: list[Value], first: int, count: int, top: Value) -> list[Value]:
    """The values that a call or a return passes. If `count` is negative, they end with the open results at `top`."""
    return registers[first : first + count] if count >= 0 else [*registers[first:top], *spread(registers[top])]


def _leave_native_call_to_driver(state: State, registers: list[Value], decoded: Decoded) -> None:
    """It is the driver that reports the calls and returns of native functions."""
    _, a, count, _, top = decoded
    if type(registers[a]) is not Closure:
        callee, arguments = registers[a], _listed(registers, a + 1, count, top)
        if type(callee) is not Native:
            callee, arguments[:] = through_metamethod(state, callee, arguments, is_operand=True)
        state.charge(1)
        raise Call(callee, arguments)
