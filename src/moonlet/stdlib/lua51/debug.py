"""Lua 5.1's debug library. A closure's first upvalue is its environment, which scripts do not see as one."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import (
    ABSENT,
    check_small_integer,
    check_table,
)
from moonlet.runtime.calls.coercions import to_number, to_string
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import ArgumentError, LibraryError, OperationError
from moonlet.runtime.stack import tracebacks
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, Closure, Native, Thread, Userdata, Value, type_name
from moonlet.stdlib import debug as common
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.debug.arguments import Arguments
from moonlet.stdlib.debug.info import Describer
from moonlet.stdlib.debug.variables import Variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.stack.activations import Activation
    from moonlet.runtime.state import State
    from moonlet.stdlib.debug.variables import Found

library = common.library.variant(without="getuservalue setuservalue upvalueid upvaluejoin")

# In the registry: by native function, the environment that it has been given. Nothing else reads those.
_NATIVE_ENVIRONMENTS = "_ENVIRONMENTS"


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


class _Describer(Describer):
    __slots__ = ()

    options = "SlnuLf"
    default_options = "flnSu"

    def _level(self, state: State, arguments: Arguments) -> int:
        level, position = arguments.at(1)
        if to_number(level, state.dialect) is None:
            raise ArgumentError(position, "function or level expected")
        return super()._level(state, arguments)

    def _add_counts(self, fields: dict[Value, Value], function: Value) -> None:
        fields["nups"] = 0 if function is None else len(function.upvalues or ()) - (type(function) is Closure)


class _Variables(Variables):
    __slots__ = ()

    def get_local(self, state: State, arguments: Arguments) -> Resumable:
        arguments.level(state)  # It cannot be a function, and is checked first.
        return super().get_local(state, arguments)

    def _find_local(self, thread: Thread, activation: Activation, index: int) -> Found | None:
        return super()._find_local(thread, activation, index) if index > 0 else None

    def find_upvalue(self, function: Closure | Native, index: int) -> tuple[str, int] | None:
        return super().find_upvalue(function, index + 1) if type(function) is Closure and index > 0 else None


common.add_functions(library, _Describer(), _Variables())


@library.function
def getfenv(state: State, value: Value) -> Value:
    if type(value) is Closure:
        return value.upvalues[0].value
    if type(value) is Thread:
        return state.globals_of(value)
    if type(value) is Userdata:
        return value.user_value or state.globals
    if type(value) is not Native:
        return None
    given = raw_get(state.registry, _NATIVE_ENVIRONMENTS)
    return (isinstance(given, Table) and raw_get(given, value)) or state.globals


@library.function
def setfenv(state: State, value: Value = None, environment: Value = ABSENT) -> Value:
    check_table(environment, 2, state.dialect)
    if type(value) is Closure:
        value.upvalues[0].value = environment
    elif type(value) is Thread:
        value.globals = environment
    elif type(value) is Userdata:
        value.user_value = environment
    elif type(value) is Native:
        given = raw_get(state.registry, _NATIVE_ENVIRONMENTS)
        if not isinstance(given, Table):
            raw_store(state, state.registry, _NATIVE_ENVIRONMENTS, given := state.new_table())
        raw_store(state, given, value, environment)
    else:
        raise LibraryError("'setfenv' cannot change environment of given object")
    return value


@library.function
def setmetatable(state: State, value: Value = None, metatable: Value = ABSENT) -> Resumable:
    yield from common.setmetatable(state, value, metatable)
    return TRUE


@library.function
def traceback(state: State, *values: Value) -> Value:
    """If the second argument is a number, it is the level, and the last is dropped. All the others are joined."""
    arguments, dialect = Arguments(state, values), state.dialect
    pieces = list(values[arguments.at(1)[1] - 1 :])
    level = int(arguments.thread is state.thread)
    if to_number(arguments.at(2)[0], dialect) is not None:
        level = check_small_integer(*arguments.at(2), dialect)
        pieces.pop()
    if pieces and to_string(pieces[0], dialect) is None:
        return pieces[-1]
    texts = []
    for piece in reversed(pieces):
        if (text := to_string(piece, dialect)) is None:
            raise OperationError(f"attempt to concatenate a {type_name(piece)} value")
        texts.append(text)
    state.allocate(sum(map(len, texts)))
    message = "".join(reversed(texts)) + "\n" * bool(texts)
    return message + paid(state, tracebacks.traceback(state, arguments.thread, level))
