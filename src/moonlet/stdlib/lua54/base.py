"""Lua 5.4's basic library."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import ABSENT, check_small_integer, wrong_type
from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.stack.frames import Continuation
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, Intrinsic, Realm, Results, Value, spread
from moonlet.stdlib import base as common

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.depth import Depth as AnyDepth
    from moonlet.runtime.state import Depth, State

library = common.library.variant()

# For the options that take any, how many numbers.
_ARGUMENT_COUNTS = {"step": 1, "setpause": 1, "setstepmul": 1, "generational": 2, "incremental": 3}


def open_library(state: State, realm: Realm) -> None:
    if realm.is_main:
        state.collector.step_multiplier = 100
        state.collector.keeps_open_upvalues = False
    common.open_library(state, realm, library.functions)


@library.intrinsic(Intrinsic.SET_METATABLE)
def setmetatable(state: State, table: Table, metatable: Value = ABSENT) -> Table | Resumable:
    if metatable is not None and not isinstance(metatable, Table):
        raise wrong_type(metatable, 2, "nil or table", state.dialect)
    return common.setmetatable(state, table, metatable)


@library.function
def rawlen(dialect: Dialect, value: Value = ABSENT) -> int:
    if type(value) is not str and not isinstance(value, Table):
        raise wrong_type(value, 1, "table or string", dialect)
    return common.rawlen(value)


@library.intrinsic(Intrinsic.PAIRS, common.NEXT)
def pairs(depth: Depth, value: Value) -> Results:
    handler = depth.state.metafield(value, "__pairs")
    return (common.NEXT, value, None) if handler is None else _custom_pairs(depth, handler, value)


class CustomPairs(Continuation):
    """`pairs` is not a resumable native, because its metamethod may yield."""

    __slots__ = ()

    def resume(self, depth: AnyDepth, results: Results) -> Results:
        return _three_of(results)


@recorded_as(lambda: CustomPairs())
def _custom_pairs(depth: Depth, handler: Value, value: Value) -> Results:
    return _three_of(call(depth, handler, value))


def _three_of(results: Results) -> Results:
    return (*spread(results), None, None, None)[:3]


def _as_stored(percentage: int) -> int:
    """C keeps a quarter of it, in a byte."""
    return int(percentage / 4) % 256 * 4


@library.function
def collectgarbage(depth: Depth, realm: Realm, option: str = "collect", *arguments: Value) -> Resumable:
    state, collector = depth.state, depth.state.collector
    common.check_collector_option(option, "isrunning", "incremental", "generational")
    numbers = [0, 0, 0]
    for index, argument in enumerate(arguments[: _ARGUMENT_COUNTS.get(option, 0)]):
        if argument is not None:
            numbers[index] = check_small_integer(argument, index + 2, state.dialect)
    if collector.finalizers.are_running:
        return None
    if (setting := common.setting_left_alone(state, realm, option)) is not None:
        return setting
    match option:
        case "incremental" | "generational":
            previous, collector.mode = collector.mode, option
            if option == "incremental":
                collector.pause = _as_stored(numbers[0] or collector.pause)
                collector.step_multiplier = _as_stored(numbers[1] or collector.step_multiplier)
            elif previous != option:
                yield from common.control_collector(depth, "collect", 0)
            return previous
        case "step" if collector.mode == "generational":
            # A basic step is a whole collection, and no step is reported as the end of a cycle.
            yield from common.control_collector(depth, "step" if numbers[0] else "collect", numbers[0])
            return FALSE
        case "setpause" | "setstepmul":
            numbers[0] = _as_stored(numbers[0])
    return (yield from common.control_collector(depth, option, numbers[0]))
