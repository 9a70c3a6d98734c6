"""The debug library. Functions that touch variables or hooks first turn every frame into a record."""

from __future__ import annotations

import sys

from moonlet.interpreter.hooks import frame_under_hook, set_hook
from moonlet.runtime.calls.arguments import (
    ABSENT,
    Function,
    check_function,
    check_present,
    check_small_integer,
    check_string,
    wrong_type,
)
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.protected import PCALL
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import SLOT_SIZE, TABLE_SIZE
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import ArgumentError, DeoptimiseAll
from moonlet.runtime.stack import tracebacks
from moonlet.runtime.stack.activations import Activation, activations, frame_at, is_visible
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.registers import registers_in_use
from moonlet.runtime.stack.walking import outline_from, thread_frames
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import (
    FALSE,
    TRUE,
    Closure,
    LightUserdata,
    Native,
    Results,
    Thread,
    Userdata,
    Value,
    is_function,
    spread,
)
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.reading import read_line
from moonlet.stdlib.loading import compile_chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Frame

library = Library("debug", read_arguments=True)

_TEMPORARY = "(*temporary)"
_DEFAULT_OPTIONS = "flnStu"
_NATIVE_SOURCE: dict[Value, Value] = {
    "source": "=[C]",
    "short_src": "[C]",
    "linedefined": -1,
    "lastlinedefined": -1,
    "what": "C",
}


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


class _Arguments:
    """The arguments of a function whose first one may be a thread. Positions count from after it."""

    def __init__(self, state: State, values: tuple[Value, ...]) -> None:
        self._skipped = int(bool(values) and type(values[0]) is Thread)
        self._values = values
        self.thread: Thread = values[0] if self._skipped else state.thread

    def at(self, position: int) -> tuple[Value, int]:
        """An argument and its real position, as the checks take them."""
        position += self._skipped
        return self._values[position - 1] if position <= len(self._values) else ABSENT, position

    def optional(self, position: int, default: Value) -> tuple[Value, int]:
        value, position = self.at(position)
        return default if value is None or value is ABSENT else value, position


@library.function
def getinfo(state: State, *values: Value) -> Value:
    level = values[0] if values else None
    options = values[1] if len(values) > 1 else _DEFAULT_OPTIONS
    frame: Value
    if type(level) is int and 0 < level < 2**31 and type(options) is str:
        # Hooks and assertion libraries ask this all the time. The walk starts below this function and its entry.
        thread, caller = state.thread, sys._getframe(2)
        if level == 2 and thread.hooks_paused and not _needs_caller(options):
            frame = frame_under_hook(thread, caller)
            if frame is not None:
                return _describe(state, frame.function, frame, None, options, 2)
        frames, level, options_position = outline_from(state, thread, caller), level - 1, 2
    else:
        arguments = _Arguments(state, values)
        options = check_string(*arguments.optional(2, _DEFAULT_OPTIONS), state.dialect)
        options_position = arguments.at(2)[1]
        if is_function(function := arguments.at(1)[0]):
            return _describe(state, function, None, None, options, options_position)
        level = check_small_integer(*arguments.at(1), state.dialect)
        frames = thread_frames(state, arguments.thread, in_outline=True)
    if _needs_caller(options) or level < 0:
        activation = next(activations(frames, level), None)
        frame = activation and activation.frame
    else:
        activation, frame = None, frame_at(frames, level)
    return frame and _describe(state, frame.function, frame, activation, options, options_position)


def _needs_caller(options: str) -> bool:
    return "n" in options or "t" in options


def _describe(
    state: State, function: Value, frame: Frame | None, activation: Activation | None, options: str, position: int
) -> Table:
    """The result of `getinfo`. `position` is that of `options` among its arguments."""
    if options.strip("SlnutLf"):
        raise ArgumentError(position, "invalid option")
    prototype = function.routine.prototype if type(function) is Closure else None
    fields: dict[Value, Value]
    if "S" not in options:
        fields = {}
    elif prototype is None:
        fields = _NATIVE_SOURCE.copy()
    else:
        fields = {
            "source": "=?" if prototype.source is None else prototype.source,
            "short_src": prototype.short_source(),
            "linedefined": prototype.first_line,
            "lastlinedefined": prototype.last_line,
            "what": "Lua" if prototype.first_line else "main",
        }
    if "l" in options:
        fields["currentline"] = prototype.line_at(frame.pc) if prototype and type(frame) is LuaFrame else -1
    if "u" in options:
        fields["nups"] = len(function.upvalues or ())
        fields["nparams"] = prototype.parameter_count if prototype else 0
        fields["isvararg"] = TRUE if prototype is None or prototype.is_vararg else FALSE
    if "n" in options:
        fields["name"] = None
        fields["namewhat"], fields["name"] = (activation and activation.name(state)) or ("", None)
    if "t" in options:
        fields["istailcall"] = TRUE if activation and activation.is_tail_call() else FALSE
    if "L" in options and prototype:
        state.charge(len(prototype.lines))
        lines = fields["activelines"] = state.new_table()
        for line in prototype.lines:
            raw_store(state, lines, line, TRUE)
    if "f" in options:
        fields["func"] = function
    state.allocate(TABLE_SIZE + SLOT_SIZE * len(fields))
    info = state.make_table(0, 0)
    if type(info) is Table:
        if "n" in options and fields["name"] is None:
            del fields["name"]
        info.hash.update(fields)
    else:
        # It grows key by key, as lua5.3's does, because `pairs` can tell.
        for key, value in fields.items():
            raw_set(info, key, value)
    return info


def _find_local(activation: Activation, index: int) -> tuple[str, list[Value], int] | None:
    """A variable's name, the list that holds it, and its place there."""
    frame = activation.frame
    if type(frame) is not LuaFrame:
        values = frame.arguments  # type: ignore[union-attr]
        return (_TEMPORARY, values, index - 1) if 0 < index <= len(values) else None
    if index < 0:
        return ("(*vararg)", list(frame.varargs), -index - 1) if -index <= len(frame.varargs) else None
    names = frame.function.routine.prototype.locals_at(frame.pc)
    if 0 < index <= len(names):
        return names[index - 1], frame.registers, index - 1
    is_waiting = activation.above is not None and is_visible(activation.above)
    in_use = registers_in_use(frame, activation.above) if is_waiting else len(frame.registers)
    if 0 < index <= in_use and type(frame.registers[index - 1]) is not tuple:
        return _TEMPORARY, frame.registers, index - 1
    return None


def _checked_activation(state: State, arguments: _Arguments) -> Activation:
    level = check_small_integer(*arguments.at(1), state.dialect)
    activation = next(activations(thread_frames(state, arguments.thread), level), None)
    if activation is None:
        raise ArgumentError(arguments.at(1)[1], "level out of range")
    return activation


@library.function
def getlocal(state: State, *values: Value) -> Resumable:
    arguments = _Arguments(state, values)
    index = check_small_integer(*arguments.at(2), state.dialect)
    function = arguments.at(1)[0]
    if is_function(function):
        names = function.routine.prototype.locals_at(0) if type(function) is Closure else []
        return names[index - 1] if 0 < index <= len(names) else None
    yield DeoptimiseAll(arguments.thread)
    found = _find_local(_checked_activation(state, arguments), index)
    return found and (found[0], found[1][found[2]])


@library.function
def setlocal(state: State, *values: Value) -> Resumable:
    arguments = _Arguments(state, values)
    check_small_integer(*arguments.at(1), state.dialect)
    index = check_small_integer(*arguments.at(2), state.dialect)
    yield DeoptimiseAll(arguments.thread)
    activation = _checked_activation(state, arguments)
    value = check_present(*arguments.at(3), state.dialect)
    found = _find_local(activation, index)
    if found is None:
        return None
    name, holder, place = found
    holder[place] = value
    frame = activation.frame
    if type(frame) is LuaFrame:
        if index < 0:
            frame.varargs = tuple(holder)
        elif frame.open_upvalues and place in frame.open_upvalues:
            frame.open_upvalues[place].value = value
            yield from _distrust_upvalues(state)
    return name


def _distrust_upvalues(state: State) -> Resumable:
    """Compiled code takes an upvalue that no instruction assigns for a constant. From now on it may not."""
    if state.jit is not None and state.jit.distrust_upvalues():
        yield DeoptimiseAll()


def _upvalue_name(function: Closure | Native, index: int) -> str | None:
    if not 0 < index <= len(function.upvalues or ()):
        return None
    return function.routine.prototype.upvalues[index - 1].name or "(*no name)" if type(function) is Closure else ""


@library.function
def getupvalue(dialect: Dialect, function: Value = ABSENT, position: Value = ABSENT) -> Results:
    index = check_small_integer(position, 2, dialect)
    name = _upvalue_name(check_function(function, 1, dialect), index)
    if name is None:
        return ()
    upvalue = function.upvalues[index - 1]
    return name, upvalue.value if type(function) is Closure else upvalue


@library.function
def setupvalue(state: State, function: Value = ABSENT, position: Value = ABSENT, value: Value = ABSENT) -> Resumable:
    check_present(value, 3, state.dialect)
    index = check_small_integer(position, 2, state.dialect)
    name = _upvalue_name(check_function(function, 1, state.dialect), index)
    if name is None:
        return ()
    if type(function) is Closure:
        yield from _distrust_upvalues(state)
        function.upvalues[index - 1].assign(value)
    else:
        function.upvalues[index - 1] = value
    return name


def _check_upvalue(function: Closure | Native, index: int, position: int) -> None:
    if _upvalue_name(function, index) is None:
        raise ArgumentError(position, "invalid upvalue index")


@library.function
def upvalueid(function: Function, index: int) -> Value:
    _check_upvalue(function, index, 2)
    if type(function) is Closure:
        upvalue = function.upvalues[index - 1]
        return LightUserdata(id(upvalue), upvalue)
    return LightUserdata(id(function) + index, function)


@library.function
def upvaluejoin(state: State, target: Function, index: int, source: Function, source_index: int) -> Resumable:
    _check_upvalue(target, index, 2)
    _check_upvalue(source, source_index, 4)
    if type(target) is not Closure or type(source) is not Closure:
        raise ArgumentError(3 if type(target) is Closure else 1, "Lua function expected")
    yield from _distrust_upvalues(state)
    # The interpreter keeps a running function's upvalues at hand until it is next entered.
    yield DeoptimiseAll()
    target.upvalues = (*target.upvalues[: index - 1], source.upvalues[source_index - 1], *target.upvalues[index:])
    return ()


@library.function
def sethook(state: State, *values: Value) -> Resumable:
    arguments = _Arguments(state, values)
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
    hook = _Arguments(state, values).thread.hook
    return (None, "", 0) if hook is None else (hook.function, hook.mask, hook.count)


@library.function
def traceback(state: State, *values: Value) -> Value:
    arguments = _Arguments(state, values)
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
