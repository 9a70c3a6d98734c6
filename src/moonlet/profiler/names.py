"""What a profile calls each function.

A traceback names a function after its call, which a tail call, `pcall` or the host does not have. This goes by the
statement that defines it.
"""

from __future__ import annotations

from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import TYPE_CHECKING, NamedTuple

from moonlet.bytecode import opcodes as op
from moonlet.runtime.stack.naming import assigned_name
from moonlet.runtime.values import Native, Routine

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.bytecode.prototype import Prototype
    from moonlet.profiler.stacks import Call

_LONGEST_NAME = 200
_MOST_REMEMBERED = 1000


class Label(NamedTuple):
    """Only a Lua function has a chunk and a line."""

    name: str
    chunk: str | None = None
    line: int | None = None


# A function, and the line that it is running.
Position = tuple[Label, int | None]


class Names:
    """`decode` makes text of a Lua string."""

    def __init__(self, decode: Callable[[str], str]) -> None:
        self._decode = decode
        self._labels: dict[Prototype, Label] = {}

    def position_of(self, call: Call) -> Position | None:
        """None for the runtime's plumbing."""
        if isinstance(call, tuple):
            routine, pc = call
            lines = routine.prototype.lines
            return self._labels.get(routine.prototype) or self._learn(routine), lines[pc] if lines else None
        name = _native_name(call) if isinstance(call, Native) else call
        return (Label(name), None) if name else None

    def forget(self) -> None:
        """Let go of the chunks."""
        self._labels.clear()

    def _learn(self, routine: Routine) -> Label:
        if len(self._labels) >= _MOST_REMEMBERED:
            self.forget()
        prototype = routine.prototype
        source = prototype.source or ""
        chunk = source[1:][-_LONGEST_NAME:] if source.startswith("@") else prototype.short_source()
        name = _defined_name(routine)[:_LONGEST_NAME]
        label = self._labels[prototype] = Label(self._text(name), self._text(chunk), prototype.first_line)
        return label

    def _text(self, name: str) -> str:
        return _printable(self._decode(name))


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _defined_name(routine: Routine) -> str:
    if not routine.prototype.first_line:
        return "(main chunk)"
    if (shared := routine.shared.parent) is not None:
        parent = shared.prototype
        index = parent.children.index(routine.prototype)
        for pc, instruction in enumerate(parent.code):
            if instruction & 63 == op.CLOSURE and op.bx(instruction) == index:
                return assigned_name(parent, pc) or "(anonymous)"
    return "(anonymous)"


def _native_name(native: Native) -> str:
    builtin = native.routine
    if builtin.calls_host:
        return _printable(_python_name(native.payload.target)[:_LONGEST_NAME])
    return "" if builtin.name.startswith("moonlet.") else builtin.name.removeprefix("_G.")


def _python_name(function: object) -> str:
    """This runs none of the host's code."""
    if type(function) is partial:
        return _python_name(function.func)
    if type(function) is MethodType:
        return _python_name(function.__func__)
    if type(function) is FunctionType or type(function) is BuiltinFunctionType or type(function) is type:
        return function.__qualname__.rpartition("<locals>.")[2]
    return type(function).__name__
