"""A prototype as one state runs it: with what the interpreter has learned and the JIT has made."""

from __future__ import annotations

from sys import intern

from moonlet.runtime.values import FALSE, MANY, TRUE, Closure, Entry, Upvalue, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.bytecode.prototype import Constant, Prototype

_LONGEST_FIELD_NAME = 40


class Routine:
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
        "interpreted_entry",
        "is_compiled",
        "is_vararg",
        "last_closure",
        "parameter_count",
        "parent",
        "patience",
        "prototype",
        "seen",
        "targets",
    )

    def __init__(self, prototype: Prototype, interpreted_entry: Entry, patience: int) -> None:
        self.prototype = prototype
        self.parent: Routine | None = None
        self.parameter_count = prototype.parameter_count
        self.is_vararg = prototype.is_vararg
        self.blank_registers: list[Value] = [None] * (prototype.register_count - prototype.parameter_count)
        self.children: list[Routine | None] = [None] * len(prototype.children)
        self.interpreted_entry = interpreted_entry
        self.entries: list[Any] = [None] * (MANY + 2)
        self.is_compiled = False
        self.use_interpreter()
        # Calls and loop iterations left before the JIT is asked.
        self.patience = patience
        self.closure_count = 0
        self.last_closure: Closure | None = None
        # By pc, and empty until the first call: decoded instructions, feedback flags, and callees.
        self.code: list[Any] = []
        self.constants: list[Value] = []
        self.decoded_count = 0
        self.seen: list[int] = []
        self.targets: list[Any] = []
        # The JIT's own.
        self.analysis: Any = None
        self.compilation: Any = None

    def use_interpreter(self) -> None:
        self.entries[:] = [self.interpreted_entry] * (MANY + 1) + [None]
        self.is_compiled = False

    def constant(self, index: int) -> Value:
        return _constant_value(self.prototype.constants[index])

    def child(self, index: int, patience: int) -> Routine:
        child = self.children[index]
        if child is None:
            child = self.children[index] = Routine(self.prototype.children[index], self.interpreted_entry, patience)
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
    if type(constant) is str and len(constant) <= _LONGEST_FIELD_NAME:
        # CPython's attribute caches compare keys by identity.
        return intern(constant)
    return constant
