"""Debug hooks. A thread with a hook runs in the interpreter only, and calls natives through its driver."""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.interpreter import decode
from moonlet.runtime.calls.calling import call_handler
from moonlet.runtime.signals import Call, Retry
from moonlet.runtime.stack.frames import HOOK, LuaFrame
from moonlet.runtime.values import Closure, Native, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Thread
    from moonlet.runtime.values.shared import Decoded

_EVENT_LETTERS = {"call": "c", "tail call": "c", "return": "r", "line": "l", "count": ""}


def is_traced(thread: Thread) -> bool:
    return thread.hook is not None and not thread.hooks_paused


def notify(state: State, event: str, line: int | None = None) -> None:
    """Call the running thread's hook, if it wants this event."""
    hook = state.thread.hook
    if hook is not None and _EVENT_LETTERS[event] in hook.mask:
        state.engine.enter(state, hook.function, (event, line), HOOK)
        # A hook that has replaced itself goes on from the same place.
        if (successor := state.thread.hook) is not None:
            successor.last_frame, successor.last_pc = hook.last_frame, hook.last_pc


def before_instruction(depth: Depth, frame: LuaFrame) -> Decoded:
    """Report what is about to happen, and return the instruction to run."""
    state, routine, pc = depth.state, frame.function.routine, frame.pc
    if state.thread.hook is None or state.meter.wants_turn:
        raise Retry
    if next(state.meter.safepoints):
        state.meter.poll()
    if not decode.has_run(routine, pc):
        decode.decode_in_place(routine, pc)
    decoded: Decoded = routine.code[pc]
    if decoded[0] == decode.PREFIXED:
        decoded = decoded[2]
        for register, upvalue in (frame.open_upvalues or {}).items():
            upvalue.value = frame.registers[register]
    _report_progress(state, frame)
    action, a, count, _, top = decoded
    if action == decode.RETURN:
        notify(state, "return")
    elif action in (decode.CALL, decode.TAIL_CALL, decode.ITERATE) and type(frame.registers[a]) is not Closure:
        registers = frame.registers
        arguments = registers[a : a + 1 + count] if count >= 0 else [*registers[a:top], *spread(registers[top])]
        callee = arguments.pop(0) if type(arguments[0]) is Native else call_handler(state, arguments[0], True)
        state.charge(1)
        raise Call(callee, arguments)
    return decoded


def _report_progress(state: State, frame: LuaFrame) -> None:
    hook, prototype, pc = state.thread.hook, frame.function.routine.prototype, frame.pc
    assert hook is not None
    is_new_frame = hook.last_frame is not frame
    previous = pc - 1 if is_new_frame else hook.last_pc
    opcode = prototype.code[pc] & 63
    # lua5.3 runs each of these as part of the instruction before it.
    is_second_half = opcode == op.TFORLOOP or (opcode == op.JMP and prototype.code[pc - 1] & 63 in effects.TESTS)
    hook.last_frame, hook.last_pc = frame, previous if is_second_half else pc
    if is_second_half:
        return
    if is_new_frame and pc == 0:
        notify(state, "tail call" if frame.is_tail_call else "call")
    if (hook := state.thread.hook) is not None and hook.count:
        hook.countdown -= 1
        if not hook.countdown:
            hook.countdown = hook.count
            notify(state, "count")
    line = prototype.line_at(pc)
    if pc == 0 or pc <= previous or line != prototype.line_at(previous):
        notify(state, "line", line if line >= 0 else None)
