"""The `cjson` module, with the interface of Lua CJSON 2.1.0 and OpenResty's additions for arrays."""

from __future__ import annotations

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import FUNCTION_SIZE
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import TRUE, Native, Results, Value
from moonlet.stdlib.modules.cjson import decoding, encoding, settings
from moonlet.stdlib.modules.cjson.settings import Settings
from moonlet.stdlib.modules.markers import ARRAY, ARRAY_IF_EMPTY, EMPTY_ARRAY, NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("cjson")


def open_library(state: State) -> Table:
    return new_module(state, library)


def new_module(state: State, conversions: Library) -> Table:
    """Its functions have new settings as their payload, so it shares nothing that a script can change."""
    array_metatable = state.new_record({ARRAY: TRUE})
    own_settings = Settings(array_metatable)
    functions = conversions.functions | settings.library.functions
    state.charge(len(functions), FUNCTION_SIZE * len(functions))
    # The collector finds the settings' metatable as an upvalue.
    module = state.new_record(
        {name: Native(function.routine, [array_metatable], own_settings) for name, function in functions.items()}
    )
    raw_set(module, "null", NULL)
    raw_set(module, "empty_array", EMPTY_ARRAY)
    raw_set(module, "array_mt", array_metatable)
    raw_set(module, "empty_array_mt", state.new_record({ARRAY_IF_EMPTY: TRUE}))
    raw_set(module, "_NAME", "cjson")
    raw_set(module, "_VERSION", "2.1.0")
    return module


def only_argument(arguments: tuple[Value, ...]) -> Value:
    if len(arguments) != 1:
        raise ArgumentError(1, "expected 1 argument")
    return arguments[0]


@library.function
def encode(state: State, function: Native, *arguments: Value) -> Resumable:
    return encoding.encode(state, function.payload, only_argument(arguments))


@library.function
def decode(state: State, function: Native, *arguments: Value) -> Results | Resumable:
    return decoding.decode(state, function.payload, only_argument(arguments))


@library.function
def new(state: State) -> Table:
    return open_library(state)
