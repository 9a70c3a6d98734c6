"""The instructions, and the parts of instructions, that need not be inside the dispatch loop."""

from __future__ import annotations

import math

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import prepare
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER, wrap
from moonlet.runtime import operators
from moonlet.runtime.calls.coercions import to_number
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, FUNCTION_SIZE, SLOT_SIZE, UPVALUE_SIZE
from moonlet.runtime.signals import OperationError
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.tables.access import raw_set_list
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Closure, Results, Upvalue, Value, first, is_true, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.runtime.state import Depth, State


def new_frame(function: Closure, arguments: Sequence[Value]) -> LuaFrame:
    routine = function.routine
    if not routine.code:
        prepare(routine)
    count = routine.prototype.parameter_count
    registers = [*arguments[:count], *routine.shared.blank_registers]
    if len(arguments) < count:
        registers += [None] * (count - len(arguments))
    return LuaFrame(function, registers, tuple(arguments[count:]) if routine.prototype.is_vararg else ())


def store_results(registers: list[Value], start: int, wanted: int, results: Results) -> None:
    values = spread(results)
    registers[start : start + wanted] = values[:wanted] + (None,) * (wanted - len(values))


def finish_instruction(frame: LuaFrame, results: Results) -> None:
    """Complete the instruction that was waiting for `results`, and step past it."""
    routine = frame.function.routine
    opcode, a, _, c = op.decode(routine.prototype.code[frame.pc])
    if opcode == op.TAILCALL or (opcode == op.CALL and not c):
        frame.registers[a] = results
        if type(results) is tuple:
            routine.seen[frame.pc] |= feedback.NOT_ONE_RESULT
    elif opcode == op.CALL:
        store_results(frame.registers, a, c - 1, results)
    elif opcode == op.TFORCALL:
        store_results(frame.registers, a + 3, c, results)
    elif opcode in effects.TESTS:
        frame.pc += is_true(first(results)) != bool(a)
    elif opcode not in (op.SETTABLE, op.SETTABUP):
        frame.registers[a] = first(results)
    frame.pc += 1


def charge_for_values(state: State, results: Results) -> None:
    """Passing on a long list of values is work, however few instructions it takes."""
    if type(results) is tuple and len(results) >= BYTES_PER_STEP:
        state.charge(len(results) // BYTES_PER_STEP, len(results) * 8)


def loop_bounds(start: Value, limit: Value, step: Value) -> tuple[Value, Value, Value]:
    """The three hidden variables of a numeric `for`, with the index one step before its first value."""
    last = to_number(limit)
    if last is None:
        raise OperationError("'for' limit must be a number")
    if type(start) is int and type(step) is int:
        if MIN_INTEGER <= last <= MAX_INTEGER:
            return wrap(start - step), math.ceil(last) if step < 0 else math.floor(last), step
        if (last > 0) == (step < 0):
            start = 0  # The limit is out of range on the near side, so the loop must not run.
        return wrap(start - step), MAX_INTEGER if last > 0 else MIN_INTEGER, step
    step, start = to_number(step), to_number(start)
    if step is None:
        raise OperationError("'for' step must be a number")
    if start is None:
        raise OperationError("'for' initial value must be a number")
    return float(start) - float(step), float(last), float(step)


def _prepare_loop(frame: LuaFrame, pc: int, a: int) -> None:
    registers, seen = frame.registers, frame.function.routine.seen
    start, limit, step = registers[a : a + 3]
    if type(start) is int and type(limit) is int and type(step) is int and step:
        size = max(abs(start), abs(limit), abs(step))
        seen[pc] |= feedback.ASCENDING if step > 0 else feedback.DESCENDING
        if size <= feedback.SMALL:
            registers[a] = start - step
            return
    seen[pc] |= feedback.OTHER
    registers[a : a + 3] = loop_bounds(start, limit, step)


def _make_closure(state: State, frame: LuaFrame, index: int) -> Closure:
    routine = frame.function.routine.child(index)
    upvalues = []
    for origin in routine.prototype.upvalues:
        if not origin.in_register:
            upvalues.append(frame.function.upvalues[origin.index])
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
    state.memory.credit -= FUNCTION_SIZE + UPVALUE_SIZE * len(upvalues)
    return routine.instantiate(tuple(upvalues))


def set_list(state: State, table: Value, start: int, values: Sequence[Value]) -> None:
    if not isinstance(table, Table):
        raise OperationError("bad binary chunk (list stored into a value that is not a table)")
    state.allocate(SLOT_SIZE * max(min(start + len(values) - len(table.array), len(values)), 0))
    raw_set_list(table, start, values)


def run_rare(depth: Depth, frame: LuaFrame, pc: int, opcode: int, a: int, b: int, c: int) -> int:
    """Run an instruction and return the next pc."""
    registers, routine = frame.registers, frame.function.routine
    code = routine.prototype.code
    match opcode:
        case op.CLOSURE:
            if depth.state.memory.credit < 0:
                depth.state.collector.run_if_due(depth)
            registers[a] = _make_closure(depth.state, frame, op.bx(code[pc]))
        case op.TESTSET:
            if is_true(registers[b]) != bool(c):
                return pc + 2
            registers[a] = registers[b]
        case op.FORPREP:
            _prepare_loop(frame, pc, a)
            return effects.jump_target(code, pc)
        case op.SETLIST:
            top = a + 1 + b if b else effects.open_register(code, pc)
            values = registers[a + 1 : top]
            if not b:
                values += spread(registers[top])
                registers[top] = None
            set_list(depth.state, registers[a], effects.first_list_key(code, pc), values)
            return pc + 1 if c else pc + 2
        case op.SETUPVAL:
            frame.function.upvalues[b].assign(registers[a])
        case op.NOT:
            registers[a] = FALSE if is_true(registers[b]) else TRUE
        case op.VARARG if b:
            store_results(registers, a, b - 1, frame.varargs)
        case op.VARARG:
            registers[a] = frame.varargs
            charge_for_values(depth.state, frame.varargs)
            if routine.targets[pc] not in (len(frame.varargs), feedback.POLYMORPHIC):
                feedback.note_target(routine, pc, len(frame.varargs))
        case op.LOADNIL:
            store_results(registers, a, b + 1, ())
        case _:
            assert opcode == op.SELF
            key = routine.shared.constant(c - op.CONSTANT_BIT) if c & op.CONSTANT_BIT else registers[c]
            target = registers[a + 1] = registers[b]
            routine.seen[pc] |= feedback.OTHER
            registers[a] = operators.index(depth, target, key)
    return pc + 1
