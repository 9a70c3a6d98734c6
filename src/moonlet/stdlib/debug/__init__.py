"""The debug library."""

from __future__ import annotations

from moonlet.interpreter.hooks import set_hook
from moonlet.runtime.calls.arguments import (
    ABSENT,
    Function,
    check_function,
    check_integer,
    check_present,
    check_small_integer,
    check_string,
    wrong_type,
)
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.protected import PCALL
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ArgumentError, DeoptimiseAll
from moonlet.runtime.stack import tracebacks
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import (
    TRUE,
    Closure,
    LightUserdata,
    Results,
    Userdata,
    Value,
    spread,
)
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.debug.arguments import Arguments
from moonlet.stdlib.debug.info import Describer
from moonlet.stdlib.debug.variables import Variables, distrust_upvalues
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.reading import read_line
from moonlet.stdlib.loading import compile_chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

library = Library("debug", read_arguments=True)

_VARIABLES = Variables()


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


def add_functions(library: Library, describer: Describer, variables: Variables) -> None:
    """Those that go by a dialect's own descriptions and variables."""

    @library.function
    def getinfo(state: State, *values: Value) -> Value:
        return describer.getinfo(state, values)

    @library.function
    def getlocal(state: State, *values: Value) -> Resumable:
        return variables.get_local(state, Arguments(state, values))

    @library.function
    def setlocal(state: State, *values: Value) -> Resumable:
        return variables.set_local(state, Arguments(state, values))

    @library.function
    def getupvalue(dialect: Dialect, function: Value = ABSENT, index: Value = ABSENT) -> Results:
        return variables.get_upvalue(dialect, function, index)

    @library.function
    def setupvalue(state: State, function: Value = ABSENT, index: Value = ABSENT, value: Value = ABSENT) -> Resumable:
        return variables.set_upvalue(state, function, index, value)


add_functions(library, Describer(), _VARIABLES)


def check_upvalue_arguments(state: State, function: Value, index: Value, position: int) -> tuple[Function, int]:
    """`position` is that of the function. Lua looks at the index first."""
    number = check_integer(index, position + 1, state.dialect)
    return check_function(function, position, state.dialect), number


def _check_upvalue(state: State, function: Value, index: Value, position: int) -> tuple[Function, int]:
    function, index = check_upvalue_arguments(state, function, index, position)
    if _VARIABLES.find_upvalue(function, index) is None:
        raise ArgumentError(position + 1, "invalid upvalue index")
    return function, index


@library.function
def upvalueid(state: State, function: Value = ABSENT, index: Value = ABSENT) -> Value:
    function, index = _check_upvalue(state, function, index, 1)
    if type(function) is Closure:
        upvalue = function.upvalues[index - 1]
        return LightUserdata(id(upvalue), upvalue)
    return LightUserdata(id(function) + index, function)


@library.function
def upvaluejoin(
    state: State, target: Value = ABSENT, index: Value = ABSENT, source: Value = ABSENT, source_index: Value = ABSENT
) -> Resumable:
    target, index = _check_upvalue(state, target, index, 1)
    source, source_index = _check_upvalue(state, source, source_index, 3)
    if type(target) is not Closure or type(source) is not Closure:
        raise ArgumentError(3 if type(target) is Closure else 1, "Lua function expected")
    state.has_joined_upvalues = True
    yield from distrust_upvalues(state)
    # The interpreter keeps a running function's upvalues at hand until it is next entered.
    yield DeoptimiseAll()
    target.upvalues = (*target.upvalues[: index - 1], source.upvalues[source_index - 1], *target.upvalues[index:])
    return ()


@library.function
def sethook(state: State, *values: Value) -> Resumable:
    arguments = Arguments(state, values)
    function, mask, count = None, "", 0
    if arguments.optional(1, None)[0] is not None:
        letters = check_string(*arguments.at(2), state.dialect)
        function = check_function(*arguments.at(1), state.dialect)
        count = max(check_small_integer(*arguments.optional(3, 0), state.dialect), 0)
        mask = "".join(letter for letter in "crl" if letter in letters)
    set_hook(arguments.thread, function, mask, count)
    yield DeoptimiseAll()
    return ()


@library.function
def gethook(state: State, *values: Value) -> Results:
    hook = Arguments(state, values).thread.hook
    return (None, "", 0) if hook is None else (hook.function, hook.mask, hook.count)


@library.function
def traceback(state: State, *values: Value) -> Value:
    arguments = Arguments(state, values)
    message = arguments.optional(1, None)[0]
    text = to_string(message, state.dialect)
    if text is None and message is not None:
        return message
    level = check_small_integer(*arguments.optional(2, int(arguments.thread is state.thread)), state.dialect)
    return paid(state, ("" if text is None else text + "\n") + tracebacks.traceback(state, arguments.thread, level))


@library.function
def getmetatable(state: State, value: Value) -> Value:
    return state.metatable_of(value)


@library.function
def setmetatable(state: State, value: Value = None, metatable: Value = ABSENT) -> Resumable:
    if metatable is not None and not isinstance(metatable, Table):
        raise ArgumentError(2, "nil or table expected")
    if state.set_metatable(value, metatable):
        yield DeoptimiseAll()
    return value


@library.function
def getregistry(state: State) -> Table:
    return state.registry


@library.function
def getuservalue(value: Value = None) -> Value:
    return value.user_value if type(value) is Userdata else None


@library.function
def setuservalue(dialect: Dialect, userdata: Value = ABSENT, value: Value = ABSENT) -> Value:
    if type(userdata) is not Userdata:
        raise wrong_type(userdata, 1, "userdata", dialect)
    userdata.user_value = check_present(value, 2, dialect)
    return userdata


@library.function
def debug(state: State) -> Resumable:
    files = files_of(state)
    while True:
        files.stderr.write("lua_debug> ")
        line = read_line(state, files.stdin)
        if line in ("", "cont\n"):
            return ()
        command, *problem = spread(compile_chunk(state, line, "=(debug command)"))
        if command is not None:
            succeeded, *problem = yield PCALL, command
            if succeeded is TRUE:
                continue
        files.stderr.write(f"{to_string(problem[0], state.dialect) or '(null)'}\n")
