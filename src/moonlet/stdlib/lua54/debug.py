"""Lua 5.4's debug library."""

from __future__ import annotations

from moonlet.dialects.lua54 import CLOSING_VALUE, LOOP_STATE
from moonlet.interpreter.hooks import transfer_of
from moonlet.runtime.calls.arguments import (
    ABSENT,
    check_present,
    small_integer,
    wrong_type,
)
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.operators import raw_store
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, Results, Thread, Userdata, Value
from moonlet.stdlib import debug as common
from moonlet.stdlib.debug.arguments import Arguments
from moonlet.stdlib.debug.info import Describer
from moonlet.stdlib.debug.variables import Variables
from moonlet.stdlib.io.streams import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.stack.activations import Activation
    from moonlet.runtime.state import State
    from moonlet.stdlib.debug.variables import Found

library = common.library.variant()

_LOOP_STATE_SIZE = 4
_C_STACK_LIMIT = 200


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


class _Describer(Describer):
    __slots__ = ()

    options = "SlnrutLf"
    default_options = "flnSrtu"

    def _refusal(self, options: str) -> str:
        return "invalid option '>'" if options.startswith(">") else "invalid option"


class _Variables(Variables):
    __slots__ = ()

    temporary, native_temporary = "(temporary)", "(C temporary)"
    vararg = "(vararg)"
    unnamed_upvalue = "(no name)"

    def _find_local(self, thread: Thread, activation: Activation, index: int) -> Found | None:
        frame = activation.frame
        names = frame.function.routine.prototype.locals_at(frame.pc) if type(frame) is LuaFrame else []
        # A hook can read the values that are being returned, also where no register holds them.
        first, values = transfer_of(thread, frame) or (0, ())
        if index > len(names) and first < index <= first + len(values):
            return self.temporary if type(frame) is LuaFrame else self.native_temporary, [*values], index - first - 1
        for start in range(max(index - _LOOP_STATE_SIZE, 0), min(index, len(names))):
            if type(frame) is LuaFrame and names[start] == CLOSING_VALUE:
                return LOOP_STATE, frame.registers, start + (index - start) % _LOOP_STATE_SIZE
        return super()._find_local(thread, activation, index)


_VARIABLES = _Variables()
common.add_functions(library, _Describer(), _VARIABLES)


@library.function
def upvalueid(state: State, function: Value = ABSENT, index: Value = ABSENT) -> Value:
    function, index = common.check_upvalue_arguments(state, function, index, 1)
    return _VARIABLES.find_upvalue(function, index) and common.upvalueid(state, function, index)


@library.function
def sethook(state: State, *values: Value) -> Resumable:
    """Programs can find the table in which lua5.4 keeps its hooks, though nothing here needs it."""
    if raw_get(state.registry, "_HOOKKEY") is None:
        hooks = state.new_record({"__mode": "k"})
        hooks.meta = hooks
        raw_store(state, state.registry, "_HOOKKEY", hooks)
    return common.sethook(state, *values)


@library.function
def gethook(state: State, *values: Value) -> Results:
    return Arguments(state, values).thread.hook and common.gethook(state, *values)


@library.function
def setmetatable(state: State, value: Value = None, metatable: Value = ABSENT) -> Resumable:
    if metatable is not None and not isinstance(metatable, Table):
        raise wrong_type(metatable, 2, "nil or table", state.dialect)
    return common.setmetatable(state, value, metatable)


def _has_user_value(userdata: Value, index: int) -> bool:
    """A file has none, and a host's object has one."""
    return type(userdata) is Userdata and small_integer(index) == 1 and not isinstance(userdata.payload, Stream)


@library.function
def getuservalue(userdata: Value = None, index: int = 1) -> Results:
    return (userdata.user_value, TRUE) if _has_user_value(userdata, index) else None


@library.function
def setuservalue(dialect: Dialect, userdata: Value = ABSENT, value: Value = ABSENT, index: int = 1) -> Value:
    if type(userdata) is not Userdata:
        raise wrong_type(userdata, 1, "userdata", dialect)
    check_present(value, 2, dialect)
    return common.setuservalue(dialect, userdata, value) if _has_user_value(userdata, index) else None


@library.function
def setcstacklimit(limit: int) -> int:
    """As in lua5.4, it changes nothing."""
    return _C_STACK_LIMIT
