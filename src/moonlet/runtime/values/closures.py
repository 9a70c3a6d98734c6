"""Lua functions. A closure is a routine with upvalues, and a routine is a prototype as one state has loaded it."""

from __future__ import annotations

from moonlet.runtime.values.natives import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol, TypeAlias

    from moonlet.runtime.values.realms import Realm
    from moonlet.runtime.values.results import Value
    from moonlet.runtime.values.shared import Decoded, SharedRoutine, SharedTarget
    from moonlet.runtime.values.upvalues import Upvalue

    Target: TypeAlias = "Routine | SharedTarget"

    class CompiledCode(Protocol):
        """What the JIT has made for a routine."""

        def constants(self) -> list[object]: ...

        def discard(self) -> None: ...

        def note_trampoline(self) -> None: ...


# Batches of steps, or deoptimisations, that lose about as much in portable code as it costs to specialise it.
SHARING_ALLOWANCE = 400
# In place of a routine's arrays, until it is first interpreted. Nothing is ever stored in it.
_UNPREPARED: list[Value] = []


class Closure:
    """A Lua function. `Routine.instantiate` makes them."""

    __slots__ = ("entries", "routine", "upvalues")
    entries: list[Entry]
    routine: Routine
    upvalues: tuple[Upvalue, ...]


class Routine:
    """The private part of a function's code: its closures, its callees, and code that is specialised to them.

    Each load of a chunk makes new ones, so `__init__` is on the path of every request.
    """

    __slots__ = (
        "children",
        "closure_count",
        "code",
        "compilation",
        "constants",
        "entries",
        "generator_entry",
        "hotness_counter",
        "is_compiled",
        "last_closure",
        "parent",
        "prototype",
        "realm",
        "recursive_entry",
        "seen",
        "shared",
        "sharing_left",
        "targets",
    )
    # Set with `code`. That and `seen` are the shared routine's own lists, until the JIT reads them.
    constants: list[Value]
    seen: list[int]

    def __init__(self, shared: SharedRoutine, realm: Realm, parent: Routine | None = None) -> None:
        self.shared = shared
        self.realm = realm
        self.prototype = shared.prototype
        self.parent = parent
        self.children: dict[int, Routine] = {}
        self.closure_count = 0
        self.last_closure: Closure | None = None
        self.code: list[Decoded] = _UNPREPARED
        self.targets: list[Target] = _UNPREPARED
        self.compilation: CompiledCode | None = None
        # Makes a generator that runs the function and passes its yields on, if it is compiled as one.
        self.generator_entry = shared.portable_generator
        # The same for one that yields its calls. See jit/recursion.py.
        self.recursive_entry: Entry | None = None
        portable = shared.portable_entries
        self.entries = (portable or shared.interpreted_entries).copy()
        self.is_compiled = portable is not None
        if shared.is_used:
            # While this is positive, the routine runs portable code or waits for it. See jit/portable.py.
            self.sharing_left = SHARING_ALLOWANCE
            # Counts calls and loop iterations down. Below zero, the JIT is asked.
            self.hotness_counter = 0
        else:
            shared.is_used = True
            self.sharing_left = 0
            self.hotness_counter = shared.threshold

    def use_interpreter(self) -> None:
        self.entries[:] = self.shared.interpreted_entries
        self.generator_entry = self.recursive_entry = None
        self.is_compiled = False

    def child(self, index: int) -> Routine:
        child = self.children.get(index)
        if child is None:
            child = self.children[index] = Routine(self.shared.child(index), self.realm, self)
        return child

    def instantiate(self, upvalues: tuple[Upvalue, ...]) -> Closure:
        """A closure over `upvalues`: the last one again if it has the same, if the dialect does that."""
        closure = self.last_closure
        if closure is None or closure.upvalues != upvalues or not self.prototype.dialect.reuses_closures:
            if self.closure_count < 2:
                self.closure_count += 1
                if self.closure_count == 2 and self.compilation is not None:
                    self.compilation.discard()  # Code for a routine's only closure is wrong for a second one.
            closure = self.last_closure = Closure()
            closure.routine = self
            closure.entries = self.entries
            closure.upvalues = upvalues
        return closure
