"""The parts of instructions that the dispatch loop shares with the driver and with compiled code."""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import prepare
from moonlet.runtime.calls.coercions import to_number
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SLOT_SIZE
from moonlet.runtime.signals import OperationError
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.tables.access import raw_set, raw_set_list
from moonlet.runtime.tables.metatables import described_type
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Results, Value, first, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.prototype import Prototype
    from moonlet.dialects import Dialect
    from moonlet.numeric.loops import Bounds
    from moonlet.runtime.state import State

_ZERO_STEP = "'for' step is zero"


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
        results = (results, None) if wanted == 2 else (results,)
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
    elif opcode not in (op.SETTABLE, op.SETTABUP, op.CLOSE):
        frame.registers[a] = first(results)
    frame.pc += 1


def charge_for_values(state: State, results: Results) -> None:
    """Passing on a long list of values is work, however few instructions it takes."""
    if type(results) is tuple and len(results) >= BYTES_PER_STEP:
        state.charge(len(results) // BYTES_PER_STEP, len(results) * 8)


def loop_bounds(start: Value, limit: Value, step: Value, dialect: Dialect) -> Bounds:
    """The three hidden variables of a numeric `for`."""
    if type(start) is int and type(step) is int and not step and not dialect.allows_zero_step:
        raise OperationError(_ZERO_STEP)
    given = {"initial value": start, "limit": limit, "step": step}
    for what in dialect.loop_checks:
        number = to_number(value := given[what], dialect)
        if number is None:
            raise OperationError(dialect.bad_loop_value.format(what=what, type=described_type(value, dialect)))
        given[what] = float(number) if type(value) is str and what != "limit" else number
    if not given["step"] and not dialect.allows_zero_step:
        raise OperationError(_ZERO_STEP)
    return dialect.numbers.prepare_loop(*given.values())


def next_index(index: Value, limit: Value, step: Value, dialect: Dialect) -> tuple[Value, bool]:
    """For hidden variables that are not all of one type: the next index, and whether the loop goes on."""
    if type(index) is tuple:
        return index[0], True
    if dialect.has_integers or not {type(index), type(limit), type(step)} <= {int, float}:
        raise OperationError("'for' control variable was changed to something else")
    index = dialect.numbers.operators["__add"](index, step)
    return index, index <= limit if step > 0 else limit <= index


def pack_arguments(state: State, values: tuple[Value, ...]) -> Table:
    """5.1's `arg`."""
    charge_for_values(state, values)
    table = state.new_list(values, 1)
    raw_set(table, "n", len(values))
    return table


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
