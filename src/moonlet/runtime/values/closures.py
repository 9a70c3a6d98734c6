"""Lua functions. A closure is a routine with upvalues, and a routine is a prototype as one state runs it."""

from __future__ import annotations

from moonlet.bytecode.names import string_to_run
from moonlet.runtime.values.booleans import FALSE, TRUE
from moonlet.runtime.values.natives import MANY, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol, TypeAlias

    from moonlet.bytecode.prototype import Constant, Prototype
    from moonlet.runtime.values.natives import Builtin
    from moonlet.runtime.values.results import Value
    from moonlet.runtime.values.upvalues import Upvalue

    # An action and its operands: registers, jump targets or constants. See interpreter/decode.py.
    Decoded: TypeAlias = tuple[int, Value, Value, Value, Value]
    # What an instruction has called, or how many values `...` had. A string says that this has varied.
    Target: TypeAlias = "Routine | Builtin | int | str | None"

    class CompiledCode(Protocol):
        """What the JIT has made for a routine."""

        def constants(self) -> list[object]: ...

        def discard(self) -> None: ...

    class Analysis(Protocol):
        """What the JIT has worked out from a routine's bytecode."""

        prototype: Prototype


class Closure:
    """A Lua function. `Routine.instantiate` makes them."""

    __slots__ = ("entries", "routine", "upvalues")
    entries: list[Entry]
    routine: Routine
    upvalues: tuple[Upvalue, ...]


class Routine:
    """A prototype, with what the interpreter has learned of it and what the JIT has made."""

    __slots__ = (
        "analysis",
        "blank_registers",
        "children",
        "closure_count",
        "code",
        "compilation",
        "constants",
        "decoded_count",
        "entries",
        "generator_entry",
        "hotness_counter",
        "interpreted_entry",
        "is_compiled",
        "is_vararg",
        "last_closure",
        "parameter_count",
        "parent",
        "prototype",
        "seen",
        "targets",
    )

    def __init__(self, prototype: Prototype, interpreted_entry: Entry, hotness_threshold: int) -> None:
        self.prototype = prototype
        self.parent: Routine | None = None
        self.parameter_count = prototype.parameter_count
        self.is_vararg = prototype.is_vararg
        self.blank_registers: list[Value] = [None] * (prototype.register_count - prototype.parameter_count)
        self.children: list[Routine | None] = [None] * len(prototype.children)
        self.interpreted_entry = interpreted_entry
        self.entries = [interpreted_entry] * (MANY + 1)
        # Makes a generator that runs the function and passes its yields on, if it is compiled as one.
        self.generator_entry: Entry | None = None
        self.is_compiled = False
        # Counts calls and loop iterations down. Below zero, the JIT is asked.
        self.hotness_counter = hotness_threshold
        self.closure_count = 0
        self.last_closure: Closure | None = None
        # By pc, and empty until the first call: decoded instructions, feedback flags, and callees.
        self.code: list[Decoded] = []
        self.constants: list[Value] = []
        self.decoded_count = 0
        self.seen: list[int] = []
        self.targets: list[Target] = []
        self.analysis: Analysis | None = None
        self.compilation: CompiledCode | None = None

    def use_interpreter(self) -> None:
        self.entries[:] = [self.interpreted_entry] * (MANY + 1)
        self.generator_entry = None
        self.is_compiled = False

    def constant(self, index: int) -> Value:
        return _constant_value(self.prototype.constants[index])

    def child(self, index: int, hotness_threshold: int) -> Routine:
        child = self.children[index]
        if child is None:
            child = self.children[index] = Routine(
                self.prototype.children[index], self.interpreted_entry, hotness_threshold
            )
            child.parent = self
        return child

    def instantiate(self, upvalues: tuple[Upvalue, ...]) -> Closure:
        """A closure over `upvalues`: the last one again if it has the same, as in lua5.3."""
        closure = self.last_closure
        if closure is None or closure.upvalues != upvalues:
            if self.closure_count < 2:
                self.count_closure()
            closure = self.last_closure = Closure()
            closure.routine = self
            closure.entries = self.entries
            closure.upvalues = upvalues
        return closure

    def count_closure(self) -> None:
        """Count up to two: code compiled for a routine's only closure is wrong for a second one."""
        self.closure_count += 1
        if self.closure_count == 2 and self.compilation is not None:
            self.compilation.discard()


def _constant_value(constant: Constant) -> Value:
    if type(constant) is bool:
        return TRUE if constant else FALSE
    return string_to_run(constant) if type(constant) is str else constant
