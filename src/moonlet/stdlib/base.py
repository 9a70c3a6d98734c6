"""The basic library. Loading code is in loading.py."""

from __future__ import annotations

from moonlet.numeric.arithmetic import wrap
from moonlet.numeric.numerals import WHITESPACE
from moonlet.runtime import operators
from moonlet.runtime.calls.arguments import (
    ABSENT,
    check_function,
    check_integer,
    check_present,
    small_integer,
    wrong_type,
)
from moonlet.runtime.calls.coercions import to_number
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.protected import protected_call
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.gc.collector import SLOWEST_STEP_MULTIPLIER
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, DeoptimiseAll, GuardFailed, LibraryError, ScriptError
from moonlet.runtime.tables.access import raw_get, raw_length, raw_next
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import (
    FALSE,
    Intrinsic,
    Native,
    Realm,
    Results,
    Value,
    boolean,
    first,
    raw_equal,
    spread,
    type_name,
)
from moonlet.stdlib.requests import INDEX, set_new_fields
from moonlet.stdlib.restarting import restartable
from moonlet.stdlib.text import plain_text, stringify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import Depth, State

library = Library("_G")

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
DIGITS_BY_BASE = {base: _DIGITS[:base] + _DIGITS[10:base].upper() for base in range(2, len(_DIGITS) + 1)}
_DIGITS_THAT_FIT = 12  # In any base.


def open_library(state: State, realm: Realm, functions: Mapping[str, Native] = library.functions) -> None:
    set_new_fields(realm.globals, {**functions, "_G": realm.globals, "_VERSION": f"Lua {state.dialect.version}"})


def after_deoptimising(results: Results) -> Resumable:
    """Return `results` once no compiled frame is left running."""
    yield DeoptimiseAll()
    return results


@library.intrinsic(Intrinsic.ASSERT)
def assert_(condition: Value, *rest: Value) -> Results:
    if condition is not None and condition is not FALSE:
        return (condition, *rest) if rest else condition
    return error(rest[0] if rest else "assertion failed!")


@library.intrinsic(Intrinsic.ERROR)
def error(value: Value = None, level: int = 1) -> Results:
    level = small_integer(level)
    raise LibraryError(value, level) if type(value) is str and level > 0 else ScriptError(value)


@library.intrinsic(Intrinsic.PROTECTED_CALL)
def pcall(depth: Depth, function: Value, *arguments: Value) -> Results:
    return protected_call(depth, None, function, arguments)


@library.function
def xpcall(depth: Depth, function: Value = None, handler: Value = ABSENT, *arguments: Value) -> Results:
    return protected_call(depth, check_function(handler, 2, depth.state.dialect), function, arguments)


@library.intrinsic(Intrinsic.TYPE)
def type_(value: Value) -> str:
    return type_name(value)


@library.intrinsic(Intrinsic.TO_STRING)
def tostring(state: State, value: Value) -> str | Resumable:
    state.memory.credit -= STRING_SIZE
    text = plain_text(state, value)
    return stringify(state, value) if text is None else text


@library.function
def tonumber(state: State, value: Value = ABSENT, base: Value = None) -> Value:
    if type(value) is str and len(value) >= BYTES_PER_STEP:
        state.charge(len(value) // BYTES_PER_STEP)
    if base is None:
        return (
            state.dialect.numbers.parse(value)
            if type(value) is str
            else to_number(check_present(value, 1, state.dialect), state.dialect)
        )
    if type(base) is not int:
        base = check_integer(base, 2, state.dialect)
    if type(value) is not str:
        raise wrong_type(value, 1, "string", state.dialect)
    if base not in DIGITS_BY_BASE:
        raise ArgumentError(2, "base out of range")
    if 0 < len(value) <= _DIGITS_THAT_FIT and not value.strip(DIGITS_BY_BASE[base]):
        return int(value, base)
    return _parse_in_base(state, value.strip(WHITESPACE), base)


def _parse_in_base(state: State, text: str, base: int) -> int | None:
    digits = text[1:] if text.startswith(("-", "+")) else text
    if not digits or digits.strip(DIGITS_BY_BASE[base]):
        return None
    state.charge(len(digits) // 16)
    number = 0
    for start in range(0, len(digits), 16):
        group = digits[start : start + 16]
        number = wrap(number * base ** len(group) + int(group, base))
    return wrap(-number) if text.startswith("-") else number


@library.intrinsic(Intrinsic.SELECT)
def select(dialect: Dialect, selector: Value = ABSENT, *values: Value) -> Results:
    if type(selector) is not int:
        if type(selector) is str and selector.startswith("#"):
            return len(values)
        selector = check_integer(selector, 1, dialect)
    if selector > 0:
        return values[selector - 1 :]
    if not 0 < -selector <= len(values):
        raise ArgumentError(1, "index out of range")
    return values[selector:]


@library.intrinsic(Intrinsic.GET_METATABLE)
def getmetatable(state: State, realm: Realm, value: Value) -> Value:
    if type(value) is str:
        # Not that of whoever calls, since a party can pass this function to another.
        metatable = state.show_string_metatable(realm)
    else:
        metatable = value.meta if type(value) is Table else state.metatable_of(value)
    if metatable is None:
        return None
    disguise = metatable.hash.get("__metatable")
    return metatable if disguise is None else disguise


@library.intrinsic(Intrinsic.SET_METATABLE)
def setmetatable(state: State, table: Table, metatable: Value = ABSENT) -> Table | Resumable:
    if metatable is not None and not isinstance(metatable, Table):
        raise ArgumentError(2, "nil or table expected")
    if table.meta is not None and table.meta.hash.get("__metatable") is not None:
        raise LibraryError("cannot change a protected metatable")
    return after_deoptimising(table) if state.set_metatable(table, metatable) else table


@library.function
def rawequal(a: Value, b: Value) -> bool:
    return raw_equal(a, b)


@library.function
def rawlen(value: Value = None) -> int:
    if type(value) is str:
        return len(value)
    if not isinstance(value, Table):
        raise ArgumentError(1, "table or string expected")
    return raw_length(value)


@library.intrinsic(Intrinsic.RAW_GET)
def rawget(table: Table, key: Value) -> Value:
    return raw_get(table, key)


@library.function
def rawset(state: State, table: Table, key: Value, value: Value) -> Table | Resumable:
    return after_deoptimising(table) if operators.raw_store(state, table, key, value) else table


@library.intrinsic(Intrinsic.NEXT)
def next_(table: Table, key: Value = None) -> Results:
    return raw_next(table, key)


NEXT = library.functions["next"]


@library.intrinsic(Intrinsic.PAIRS, NEXT)
def pairs(state: State, value: Value) -> Results | Resumable:
    handler = state.metafield(value, "__pairs")
    return (NEXT, value, None) if handler is None else _custom_pairs(handler, value)


@restartable("pairs")
def _custom_pairs(handler: Value, value: Value) -> Resumable:
    return (*spread((yield handler, value)), None, None, None)[:3]


def iterator(body: Callable[..., Results], intrinsic: Intrinsic) -> Native:
    """A function that `pairs` or `ipairs` returns, and that has no name of its own in the library."""
    function = Native(library.builtin(body))
    function.routine.light_function, function.routine.intrinsic = function, intrinsic
    return function


def next_index(sequence: Value, index: int) -> Results | Resumable:
    index = index + 1 if index < 2**62 else wrap(index + 1)
    if isinstance(sequence, Table):
        value = raw_get(sequence, index)
        if value is not None:
            return index, value
        if sequence.meta is None or _inherits_nothing(sequence, index):
            return None
    return _next_index_through_metatable(sequence, index)


def _inherits_nothing(sequence: Table, index: int) -> bool:
    """The test with which compiled code ends the loop, so that both take the same steps."""
    try:
        return operators.inherited(sequence, index) is None
    except GuardFailed:
        return False


@restartable("ipairs")
def _next_index_through_metatable(sequence: Value, index: int) -> Resumable:
    value = first((yield INDEX, sequence, index))
    return None if value is None else (index, value)


NEXT_INDEX = iterator(next_index, Intrinsic.NEXT_INDEX)


@library.intrinsic(Intrinsic.IPAIRS, NEXT_INDEX)
def ipairs(sequence: Value) -> Results:
    return NEXT_INDEX, sequence, 0


COLLECTOR_OPTIONS = ("collect", "stop", "restart", "count", "step", "setpause", "setstepmul")


@library.function
def collectgarbage(depth: Depth, realm: Realm, option: str = "collect", argument: int = 0) -> Results | Resumable:
    check_collector_option(option, "isrunning")
    if (setting := setting_left_alone(depth.state, realm, option)) is not None:
        return setting
    return control_collector(
        depth, option, max(argument, SLOWEST_STEP_MULTIPLIER) if option == "setstepmul" else argument
    )


def check_collector_option(option: str, *others: str) -> None:
    if option not in COLLECTOR_OPTIONS and option not in others:
        raise ArgumentError(1, f"invalid option '{option}'")


def setting_left_alone(state: State, realm: Realm, option: str) -> Value:
    """Only the main realm tunes the collector, which is every party's. For another: what such an option returns."""
    if realm.is_main:
        return None
    collector = state.collector
    return {
        "stop": 0,
        "restart": 0,
        "setpause": collector.pause,
        "setstepmul": collector.step_multiplier,
        "incremental": collector.mode,
        "generational": collector.mode,
    }.get(option)


def control_collector(depth: Depth, option: str, argument: int) -> Resumable:
    collector = depth.state.collector
    if option in ("collect", "count", "step") and collector.watch():
        yield DeoptimiseAll()
    match option:
        case "collect":
            collector.collect(depth, is_requested=True)
        case "count":
            collector.measure()
            return collector.size() / 1024
        case "step":
            return boolean(collector.step(depth, max(argument, 0)))
        case "isrunning":
            return boolean(collector.is_running)
        case "setpause":
            previous, collector.pause = collector.pause, argument
            return previous
        case "setstepmul":
            previous, collector.step_multiplier = collector.step_multiplier, argument
            return previous
        case _:
            collector.set_running(option == "restart")
    return 0
