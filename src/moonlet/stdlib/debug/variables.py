"""Locals and upvalues, by their numbers. Whatever touches a local first turns every frame into a record."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import (
    check_function,
    check_present,
    check_small_integer,
)
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import DeoptimiseAll
from moonlet.runtime.stack.activations import Activation, is_visible
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame
from moonlet.runtime.stack.registers import registers_in_use
from moonlet.runtime.values import (
    Closure,
    Native,
    Results,
    Thread,
    Value,
    is_function,
)
from moonlet.stdlib.debug.arguments import Arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

    # A variable's name, the list that holds it, and its place there.
    Found: TypeAlias = tuple[str, list[Value], int]


class Variables:
    """A dialect that numbers or names them otherwise has a subclass."""

    __slots__ = ()

    temporary = native_temporary = "(*temporary)"
    vararg = "(*vararg)"
    unnamed_upvalue = "(*no name)"

    def get_local(self, state: State, arguments: Arguments) -> Resumable:
        index = check_small_integer(*arguments.at(2), state.dialect)
        function = arguments.at(1)[0]
        if is_function(function):
            names = function.routine.prototype.locals_at(0) if type(function) is Closure else []
            return names[index - 1] if 0 < index <= len(names) else None
        yield DeoptimiseAll(arguments.thread)
        found = self._find_local(arguments.thread, arguments.level(state), index)
        return found and (found[0], found[1][found[2]])

    def set_local(self, state: State, arguments: Arguments) -> Resumable:
        check_small_integer(*arguments.at(1), state.dialect)
        index = check_small_integer(*arguments.at(2), state.dialect)
        yield DeoptimiseAll(arguments.thread)
        activation = arguments.level(state)
        value = check_present(*arguments.at(3), state.dialect)
        found = self._find_local(arguments.thread, activation, index)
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
                yield from distrust_upvalues(state)
        return name

    def _find_local(self, thread: Thread, activation: Activation, index: int) -> Found | None:
        frame = activation.frame
        if type(frame) is NativeFrame:
            return (self.native_temporary, frame.arguments, index - 1) if 0 < index <= len(frame.arguments) else None
        if type(frame) is not LuaFrame:
            return None
        if index < 0:
            return (self.vararg, list(frame.varargs), -index - 1) if -index <= len(frame.varargs) else None
        names = frame.function.routine.prototype.locals_at(frame.pc)
        if 0 < index <= len(names):
            return names[index - 1], frame.registers, index - 1
        is_waiting = activation.above is not None and is_visible(activation.above)
        in_use = registers_in_use(frame, activation.above) if is_waiting else len(frame.registers)
        if 0 < index <= in_use and type(frame.registers[index - 1]) is not tuple:
            return self.temporary, frame.registers, index - 1
        return None

    def find_upvalue(self, function: Closure | Native, index: int) -> tuple[str, int] | None:
        """Its name, and its place among the function's."""
        if not 0 < index <= len(function.upvalues or ()):
            return None
        if type(function) is not Closure:
            return "", index - 1
        return function.routine.prototype.upvalues[index - 1].name or self.unnamed_upvalue, index - 1

    def get_upvalue(self, dialect: Dialect, function: Value, position: Value) -> Results:
        index = check_small_integer(position, 2, dialect)
        found = self.find_upvalue(check_function(function, 1, dialect), index)
        if found is None:
            return ()
        upvalue = function.upvalues[found[1]]
        return found[0], upvalue.value if type(function) is Closure else upvalue

    def set_upvalue(self, state: State, function: Value, position: Value, value: Value) -> Resumable:
        check_present(value, 3, state.dialect)
        index = check_small_integer(position, 2, state.dialect)
        found = self.find_upvalue(check_function(function, 1, state.dialect), index)
        if found is None:
            return ()
        if type(function) is Closure:
            yield from distrust_upvalues(state)
            function.upvalues[found[1]].assign(value)
        else:
            function.upvalues[found[1]] = value
        return found[0]


def distrust_upvalues(state: State) -> Resumable:
    """Compiled code takes an upvalue that no instruction assigns for a constant. From now on it may not."""
    if state.jit is not None and state.jit.distrust_upvalues():
        yield DeoptimiseAll()
