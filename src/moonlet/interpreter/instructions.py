"""The parts of instructions that the dispatch loop shares with the driver and with compiled code."""

from __future__ import annotations

import math

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.dialects import LUA_53
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import prepare
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER, wrap
from moonlet.runtime.calls.coercions import to_number
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SLOT_SIZE
from moonlet.runtime.signals import OperationError
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.tables.access import raw_set_list
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Results, Value, first, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.prototype import Prototype
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State


def fit_arguments(prototype: Prototype, arguments: list[Value]) -> tuple[Value, ...]:
    """Pad or cut `arguments` to the number of parameters. Returns the values of `...`."""
    count = prototype.parameter_count
    if len(arguments) < count:
        arguments += [None] * (count - len(arguments))
        return ()
    varargs = tuple(arguments[count:]) if prototype.is_vararg else ()
    del arguments[count:]
    return varargs


def new_frame(function: Closure, arguments: Sequence[Value]) -> LuaFrame:
    routine = function.routine
    if not routine.code:
        prepare(routine)
    if len(arguments) == routine.prototype.parameter_count:
        return LuaFrame(function, [*arguments, *routine.shared.blank_registers], ())
    parameters = [*arguments]
    varargs = fit_arguments(routine.prototype, parameters)
    return LuaFrame(function, parameters + routine.shared.blank_registers, varargs)


def store_results(registers: list[Value], start: int, wanted: int, results: Results) -> None:
    if type(results) is not tuple:
        results = (results,)
    if len(results) != wanted:
        results = results[:wanted] + (None,) * (wanted - len(results))
    registers[start : start + wanted] = results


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


def loop_bounds(start: Value, limit: Value, step: Value, dialect: Dialect = LUA_53) -> tuple[Value, Value, Value]:
    """The three hidden variables of a numeric `for`, with the index one step before its first value."""
    last = to_number(limit, dialect)
    if last is None:
        raise OperationError("'for' limit must be a number")
    if type(start) is int and type(step) is int:
        if MIN_INTEGER <= last <= MAX_INTEGER:
            return wrap(start - step), math.ceil(last) if step < 0 else math.floor(last), step
        if (last > 0) == (step < 0):
            start = 0  # The limit is out of range on the near side, so the loop must not run.
        return wrap(start - step), MAX_INTEGER if last > 0 else MIN_INTEGER, step
    step, start = to_number(step, dialect), to_number(start, dialect)
    if step is None:
        raise OperationError("'for' step must be a number")
    if start is None:
        raise OperationError("'for' initial value must be a number")
    return float(start) - float(step), float(last), float(step)


def set_list(state: State, table: Value, start: int, values: Sequence[Value]) -> None:
    if not isinstance(table, Table):
        raise OperationError("bad binary chunk (list stored into a value that is not a table)")
    growth = start + len(values) - len(table.array)
    if growth > 0:
        state.allocate(SLOT_SIZE * min(growth, len(values)))
    elif values and type(table) is Table:  # The constructor has made room.
        table.array[start : start + len(values)] = values
        return
    raw_set_list(table, start, values)
