"""Lua 5.1's basic library."""

from __future__ import annotations

from moonlet.numeric.doubles import fit
from moonlet.numeric.numerals import WHITESPACE
from moonlet.runtime.calls.arguments import (
    ABSENT,
    check_present,
    check_small_integer,
    check_string,
    check_table,
    small_integer,
)
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import hidden_native
from moonlet.runtime.calls.protected import protected_call
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, ScriptError
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Intrinsic, Realm, Results, Value, is_function
from moonlet.stdlib import base as common
from moonlet.stdlib.io.system import c_string
from moonlet.stdlib.lua51 import environments, proxies
from moonlet.stdlib.lua51.table import UNPACK
from moonlet.stdlib.requests import first_result
from moonlet.stdlib.text import plain_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import Depth, State

library = common.library.variant(without="rawlen")
library.functions.update(environments.library.functions, **proxies.library.functions, unpack=UNPACK)

_GREATEST_C_INT = 2**31 - 1
_UNSIGNED_BITS = 64


def open_library(state: State, realm: Realm) -> None:
    common.open_library(state, realm, library.functions)


@library.intrinsic(Intrinsic.ASSERT)
def assert_(dialect: Dialect, condition: Value, *rest: Value) -> Results:
    if condition is not None and condition is not FALSE:
        return (condition, *rest) if rest else condition
    if not rest or rest[0] is None:
        raise LibraryError("assertion failed!")
    raise LibraryError(c_string(check_string(rest[0], 2, dialect)))


@library.intrinsic(Intrinsic.ERROR)
def error(dialect: Dialect, value: Value = None, level: int = 1) -> Results:
    """A number gets a position too, and so becomes a string."""
    level, message = small_integer(level), to_string(value, dialect)
    raise LibraryError(message, level) if message is not None and level > 0 else ScriptError(value)


def _fail_to_handle(problem: Value) -> str:
    return "error in error handling"


FAIL_TO_HANDLE = hidden_native(_fail_to_handle)


@library.function
def xpcall(depth: Depth, function: Value = None, handler: Value = ABSENT) -> Results:
    if not is_function(handler):
        check_present(handler, 2, depth.state.dialect)
        handler = FAIL_TO_HANDLE
    return protected_call(depth, handler, function, ())


@library.intrinsic(Intrinsic.TO_STRING)
def tostring(state: State, value: Value) -> Results | Resumable:
    state.memory.credit -= STRING_SIZE
    text = plain_text(state, value)
    # What `__tostring` returns need not be a string.
    return first_result(state.metafield(value, "__tostring"), value) if text is None else text


@library.function
def tonumber(state: State, value: Value = ABSENT, base: int = 10) -> Value:
    if base == 10 or (base := small_integer(base)) == 10:
        return common.tonumber(state, value)
    text = check_string(value, 1, state.dialect)
    if base not in common.DIGITS_BY_BASE:
        raise ArgumentError(2, "base out of range")
    state.charge(len(text) // BYTES_PER_STEP)
    return _parse_unsigned(c_string(text).strip(WHITESPACE), base)


def _parse_unsigned(text: str, base: int) -> int | float | None:
    """As C's `strtoul`: a negative number wraps, and one that is too large becomes the largest."""
    digits = text[1:] if text.startswith(("-", "+")) else text
    if base == 16 and digits.startswith(("0x", "0X")):
        digits = digits[2:]
    if not digits or digits.strip(common.DIGITS_BY_BASE[base]):
        return None
    number = int(digits.lstrip("0")[: _UNSIGNED_BITS + 1] or "0", base)
    if number >> _UNSIGNED_BITS:
        return fit(2**_UNSIGNED_BITS - 1)
    return fit(-number % 2**_UNSIGNED_BITS if text.startswith("-") else number)


@library.intrinsic(Intrinsic.SELECT)
def select(dialect: Dialect, selector: Value = ABSENT, *values: Value) -> Results:
    if type(selector) is int and 0 < selector <= _GREATEST_C_INT:
        return values[selector - 1 :]
    if type(selector) is str and selector.startswith("#"):
        return len(values)
    return common.select(dialect, check_small_integer(selector, 1, dialect), *values)


# It is not the same function as the global `next`.
NEXT = common.iterator(common.next_, Intrinsic.NEXT)


@library.intrinsic(Intrinsic.PAIRS, NEXT)
def pairs(table: Table) -> Results:
    return NEXT, table, None


def next_index(dialect: Dialect, sequence: Value = ABSENT, index: Value = ABSENT) -> Results:
    """The index is checked first."""
    if type(index) is int and 0 <= index < _GREATEST_C_INT:
        index += 1
    else:
        index = small_integer(check_small_integer(index, 2, dialect) + 1)
    value = raw_get(sequence if type(sequence) is Table else check_table(sequence, 1, dialect), index)
    return () if value is None else (index, value)


NEXT_INDEX = common.iterator(next_index, Intrinsic.NEXT_INDEX)


@library.intrinsic(Intrinsic.IPAIRS, NEXT_INDEX)
def ipairs(sequence: Table) -> Results:
    return NEXT_INDEX, sequence, 0


@library.function
def collectgarbage(depth: Depth, realm: Realm, option: str = "collect", argument: Value = None) -> Resumable:
    collector = depth.state.collector
    common.check_collector_option(option)
    argument = 0 if argument is None else check_small_integer(argument, 2, depth.state.dialect)
    if (setting := common.setting_left_alone(depth.state, realm, option)) is not None:
        return setting
    if option in ("collect", "step") and realm.is_main:
        collector.set_running(True)  # "stop" only puts off the next collection.
    if option == "step" and (argument < 0 or collector.step_multiplier <= 0):
        # C takes both as unsigned, and a multiplier of zero as no bound.
        yield from common.control_collector(depth, "collect", 0)
        return TRUE
    return (yield from common.control_collector(depth, option, argument))


@library.function
def gcinfo(depth: Depth) -> Resumable:
    return int((yield from common.control_collector(depth, "count", 0)))
