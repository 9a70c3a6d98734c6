"""What generated code calls, and the names under which it finds that."""

from __future__ import annotations

import math
from itertools import chain, islice
from operator import attrgetter
from types import GeneratorType

from moonlet.interpreter.instructions import charge_for_values, loop_bounds, pack_arguments, set_list
from moonlet.numeric import arithmetic
from moonlet.runtime import operators
from moonlet.runtime.calls.calling import through_metamethod
from moonlet.runtime.calls.closing import check_closable, close
from moonlet.runtime.calls.protected import try_to_catch
from moonlet.runtime.calls.resumable import run_resumable
from moonlet.runtime.limits.long_work import LONG_PASS
from moonlet.runtime.signals import GuardFailed, Retry, ScriptError, pass_on_interruption
from moonlet.runtime.tables.access import raw_clear, raw_get, raw_length, raw_next, raw_set
from moonlet.runtime.tables.table import NO_ARRAY, Table
from moonlet.runtime.values import (
    FALSE,
    MANY,
    TRUE,
    TYPE_NAMES,
    Closure,
    Native,
    Results,
    Upvalue,
    Userdata,
    Value,
    first,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.state import Depth, State

_STEPS_BEFORE_SKIPPING = 16


def apply_rule(rule: Callable[[Value, Value], Value], a: Value, b: Value) -> Value:
    try:
        return rule(a, b)
    except ZeroDivisionError as error:
        pass_on_interruption(error)
        raise GuardFailed from None


def to_integer(value: Value) -> int:
    integer = arithmetic.exact_integer(value) if type(value) is float else None
    if integer is None:
        raise GuardFailed
    return integer


def to_text(format_number: Callable[[float], str], value: Value) -> str:
    if type(value) is not int and type(value) is not float:
        raise GuardFailed
    return format_number(value)


class Caught:
    """What a protected call gives in place of results."""

    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value


def caught(state: State, error: ScriptError) -> Caught | None:
    return Caught(error.value) if try_to_catch(state, error) else None


def call_anything(depth: Depth, function: Value, *arguments: Value) -> Results:
    if type(function) is not Closure and type(function) is not Native:
        function, arguments = through_metamethod(depth.state, function, arguments, is_operand=True)
    return function.entries[min(len(arguments), MANY)](function, depth.inner, *arguments)


def entries_after(state: State, table: Value, key: Value) -> Iterable[tuple[Value, Value]]:
    """A traversal that may have begun already. Nil values are for the loop to skip."""
    if type(table) is not Table:
        raise GuardFailed
    if len(table.array) + len(table.hash) > LONG_PASS:
        state.meter.end_batch()  # Skipping takes no steps.
    if key is None:
        return chain(enumerate(table.array), table.hash.items())
    return chain.from_iterable(rest_of_traversal(table, key))


def rest_of_traversal(table: Table, key: Value) -> Iterator[Iterable[tuple[Value, Value]]]:
    if type(key) is int and 0 < key < len(table.array):
        elements = iter(table.array)
        elements.__setstate__(key + 1)  # type: ignore[attr-defined]
        yield enumerate(elements, key + 1)
        yield table.hash.items()
        return
    # Finding a key's place in the dict is a scan, which pays only if the loop goes on for a while.
    for _ in range(_STEPS_BEFORE_SKIPPING + len(table.hash) // _STEPS_BEFORE_SKIPPING):
        if table.hash.get(key) is None and key not in table.hash:
            raise GuardFailed
        entry = raw_next(table, key)
        if entry is None:
            return
        yield (entry,)
        key = entry[0]
    place = next((place for place, each in enumerate(table.hash) if each is key), None)
    if place is None:
        raise GuardFailed
    yield islice(table.hash.items(), place + 1, None)


def frame_upvalue(frame: LuaFrame, register: int) -> Upvalue:
    upvalue = (frame.open_upvalues or {}).get(register)
    if upvalue is None:
        upvalue = Upvalue()
        upvalue.registers = None
    upvalue.value = frame.registers[register]
    return upvalue


def finish_batch(function: Closure | LuaFrame, state: State, refund: int) -> None:
    if state.meter.finish_batch():
        state.meter.refund(refund)
        raise Retry
    must_leave = state.memory.credit < 0  # Only the interpreter runs the collector.
    if type(function) is Closure and function.routine.sharing_left > 0:
        function.routine.sharing_left -= 1
        must_leave |= not function.routine.sharing_left
    if must_leave:
        state.meter.refund(min(refund, 1))  # Deoptimising gives back all steps but this one.
        raise GuardFailed


# The parts of the state that templates name. They are globals of specialised code, and variables of portable code.
STATE_NAMES = {
    "state": "state",
    "meter": "state.meter",
    "ticks": "state.meter.ticks",
    "safepoints": "state.meter.safepoints",
    "memory": "state.memory",
    "stack": "state.stack",
    "no_room": "state.stack.no_room",
}
_PARTS_OF_STATE = {name: attrgetter(path.removeprefix("state.")) for name, path in STATE_NAMES.items() if name != path}


def names_of_state(state: State) -> dict[str, object]:
    return {"state": state} | {name: part_of(state) for name, part_of in _PARTS_OF_STATE.items()}


NAMES: dict[str, object] = {
    "Closure": Closure,
    "FALSE": FALSE,
    "GeneratorType": GeneratorType,
    "NO_ARRAY": NO_ARRAY,
    "TRUE": TRUE,
    "TYPE_NAMES": TYPE_NAMES,
    "Boolean": type(TRUE),
    "Native": Native,
    "Table": Table,
    "Upvalue": Upvalue,
    "Userdata": Userdata,
    "GuardFailed": GuardFailed,
    "Caught": Caught,
    "ScriptError": ScriptError,
    **{
        function.__name__: function
        for function in (
            *(apply_rule, first, call_anything, entries_after, frame_upvalue, finish_batch),
            *(charge_for_values, loop_bounds, set_list, run_resumable, math.ceil, math.floor, math.sqrt),
            *(
                to_integer,
                to_text,
                caught,
                arithmetic.divide,
                arithmetic.shift_right,
            ),
            *(operators.index, operators.store, operators.arithmetic, operators.length, operators.concatenate),
            *(pack_arguments, check_closable, close, math.copysign),
            *(raw_get, raw_set, raw_clear, raw_length),
            *(operators.equal, operators.less, operators.less_equal, operators.inherited),
        )
    },
}
