"""The instructions that need not be inside the dispatch loop. Each takes its operands and returns the next pc."""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.interpreter import feedback
from moonlet.interpreter.instructions import charge_for_values, loop_bounds, pack_arguments, set_list, store_results
from moonlet.runtime import operators
from moonlet.runtime.calls.closing import check_closable, close
from moonlet.runtime.limits.sizes import FUNCTION_SIZE, UPVALUE_SIZE
from moonlet.runtime.values import FALSE, TRUE, Upvalue, closed_upvalue, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.state import Depth


def _closure(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    state, function = depth.state, frame.function
    if state.memory.credit < 0:
        state.collector.run_if_due(depth)
    routine = function.routine.child(b << 9 | c)
    upvalues = []
    for origin in routine.prototype.upvalues:
        if not origin.in_register:
            upvalues.append(function.upvalues[origin.index])
            continue
        if frame.open_upvalues is None:
            frame.open_upvalues = {}
        upvalue = frame.open_upvalues.get(origin.index)
        if upvalue is None:
            upvalue = frame.open_upvalues[origin.index] = Upvalue()
            upvalue.registers = frame.registers
            upvalue.index = origin.index
            upvalue.value = frame.registers[origin.index]
        upvalues.append(upvalue)
    if state.dialect.has_function_environments:
        upvalues[0] = closed_upvalue(upvalues[0].value)
    state.memory.credit -= FUNCTION_SIZE + UPVALUE_SIZE * len(upvalues)
    frame.registers[a] = routine.instantiate(tuple(upvalues))
    return pc + 1


def _test_and_set(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    value = frame.registers[b]
    if (value is None or value is FALSE) == (c != 0):
        return pc + 2
    frame.registers[a] = value
    return pc + 1


def _prepare_loop(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    registers, routine = frame.registers, frame.function.routine
    target = effects.jump_target(routine.prototype.code, pc)
    start, limit, step = registers[a], registers[a + 1], registers[a + 2]
    if type(start) is int and type(limit) is int and type(step) is int and step:
        routine.seen[pc] |= feedback.ASCENDING if step > 0 else feedback.DESCENDING
        if abs(start) | abs(limit) | abs(step) <= feedback.SMALL:
            registers[a] = start - step
            return target
    routine.seen[pc] |= feedback.OTHER
    registers[a : a + 3] = loop_bounds(start, limit, step, depth.state.dialect)
    return target


def _set_list(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    registers, code = frame.registers, frame.function.routine.prototype.code
    top = a + 1 + b if b else effects.open_register(code, pc)
    values = registers[a + 1 : top]
    if not b:
        values += spread(registers[top])
        registers[top] = None
    set_list(depth.state, registers[a], effects.first_list_key(code, pc), values)
    return pc + 1 if c else pc + 2


def _set_upvalue(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    frame.function.upvalues[b].assign(frame.registers[a])
    return pc + 1


def _not(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    value = frame.registers[b]
    frame.registers[a] = TRUE if value is None or value is FALSE else FALSE
    return pc + 1


def _varargs(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    if b:
        store_results(frame.registers, a, b - 1, frame.varargs)
        return pc + 1
    routine = frame.function.routine
    frame.registers[a] = frame.varargs
    charge_for_values(depth.state, frame.varargs)
    if routine.targets[pc] not in (len(frame.varargs), feedback.POLYMORPHIC):
        feedback.note_target(routine, pc, len(frame.varargs))
    return pc + 1


def _load_nils(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    frame.registers[a : a + b + 1] = [None] * (b + 1)
    return pc + 1


def _get_method(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    """For a key that is not a field's name. `c` has been decoded."""
    registers, routine = frame.registers, frame.function.routine
    key = registers[c] if c >= 0 else routine.constants[c]
    target = registers[a + 1] = registers[b]
    routine.seen[pc] |= feedback.OTHER
    registers[a] = operators.index(depth, target, key)
    return pc + 1


def _pack_arguments(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    frame.registers[a] = pack_arguments(depth.state, frame.varargs)
    return pc + 1


def _mark_closable(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    value = frame.registers[a] = frame.registers[b]
    if value is not None:
        routine = frame.function.routine
        routine.seen[pc] |= feedback.OTHER
        check_closable(depth.state, value, routine.prototype, pc)
    return pc + 1


def _close(depth: Depth, frame: LuaFrame, pc: int, a: int, b: int, c: int) -> int:
    if (value := frame.registers[b]) is not None:
        frame.function.routine.seen[pc] |= feedback.OTHER
        close(depth, value)
    return pc + 1


BY_OPCODE: dict[int, Callable[[Depth, LuaFrame, int, int, int, int], int]] = {
    op.CLOSURE: _closure,
    op.TESTSET: _test_and_set,
    op.FORPREP: _prepare_loop,
    op.SETLIST: _set_list,
    op.SETUPVAL: _set_upvalue,
    op.NOT: _not,
    op.VARARG: _varargs,
    op.LOADNIL: _load_nils,
    op.SELF: _get_method,
    op.PACKARGS: _pack_arguments,
    op.TBC: _mark_closable,
    op.CLOSE: _close,
}
