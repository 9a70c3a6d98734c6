"""The part of a function's code that states have in common. Nothing in it refers to a heap.

Threads use it without a lock. Whatever changes here is advice, so a lost update costs only speed.
"""

from __future__ import annotations

from moonlet.bytecode.names import string_to_run
from moonlet.runtime.values.booleans import FALSE, TRUE
from moonlet.runtime.values.natives import MANY, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol, TypeAlias

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.values.natives import Builtin
    from moonlet.runtime.values.results import Value

    # An action and its operands: registers, jump targets or constants. See interpreter/decode.py.
    Decoded: TypeAlias = tuple[int, Value, Value, Value, Value]
    # What an instruction has called, or how many values `...` had. A string says that this has varied.
    SharedTarget: TypeAlias = Builtin | int | str | None

    class Analysis(Protocol):
        """What the JIT has worked out from the bytecode."""

        prototype: Prototype


class Arrays:
    """Decoded instructions, the constants that they refer to, and for each its feedback flags and its target."""

    __slots__ = ("code", "constants", "seen", "targets")

    def __init__(self, code: list[Decoded], constants: list[Value]) -> None:
        self.code = code
        self.constants = constants
        self.seen = [0] * len(code)
        self.targets: list[SharedTarget] = [None] * len(code)


class SharedRoutine:
    """A prototype, with what the interpreter has learned of it in any state, and its portable code."""

    __slots__ = (
        "analysis",
        "arrays",
        "blank_registers",
        "children",
        "code_size",
        "function_versions",
        "generator_versions",
        "hotness_counter",
        "interpreted_entries",
        "is_used",
        "parent",
        "portable_entries",
        "portable_generator",
        "position",
        "prototype",
        "threshold",
        "yields",
    )

    def __init__(self, prototype: Prototype, interpreted_entry: Entry, threshold: int) -> None:
        self.prototype = prototype
        self.parent: SharedRoutine | None = None
        self.position = 0  # Among the functions of its parent.
        self.children: dict[int, SharedRoutine] = {}
        self.blank_registers: list[Value] = [None] * (prototype.register_count - prototype.parameter_count)
        self.interpreted_entries = [interpreted_entry] * (MANY + 1)
        self.arrays: Arrays | None = None  # Made at the first call.
        self.analysis: Analysis | None = None
        self.is_used = False  # Portable code can pay only from the second routine on.
        # The calls and iterations that make code hot, and how many of those the process has yet to make.
        self.threshold = self.hotness_counter = threshold
        self.function_versions = self.generator_versions = 0  # Of portable code.
        self.portable_entries: list[Entry] | None = None
        self.portable_generator: Entry | None = None
        self.yields = 0  # How often one has unwound it, while it had no such generator.
        self.code_size = 0  # For a main function: the bytes of portable code in its whole chunk.

    def child(self, index: int) -> SharedRoutine:
        child = self.children.get(index)
        if child is None:
            child = SharedRoutine(self.prototype.children[index], self.interpreted_entries[0], self.threshold)
            child.parent, child.position = self, index
            self.children[index] = child
        return child

    def versions(self, is_yielding: bool) -> int:
        return self.generator_versions if is_yielding else self.function_versions

    def set_versions(self, is_yielding: bool, count: int) -> None:
        if is_yielding:
            self.generator_versions = count
        else:
            self.function_versions = count

    def constant(self, index: int) -> Value:
        constant = self.prototype.constants[index]
        if type(constant) is bool:
            return TRUE if constant else FALSE
        return string_to_run(constant) if type(constant) is str else constant
