"""The process's cache of compiled source, through which states share code.

It has two generations. New and used entries go into the young one; when that is half of the capacity, the old one is
dropped and the young one takes its place. Each operation on a dict is atomic, so threads need no lock.
"""

from __future__ import annotations

from moonlet.runtime.limits.sizes import STRING_SIZE, functions_in, size_of_prototype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.values import SharedRoutine

DEFAULT_CAPACITY = 64 << 20


class Bill:
    """What a compilation has charged, so that a state which skips it can pay the same."""

    __slots__ = ("_charge", "largest", "size", "steps")

    def __init__(self, charge: Charge | None) -> None:
        self._charge = charge
        self.steps = self.size = self.largest = 0

    def charge(self, steps: int, size: int) -> None:
        self.steps += steps
        self.size += size
        self.largest = max(self.largest, size)
        if self._charge is not None:
            self._charge(steps, size)

    def close(self) -> None:
        """Let go of the state that has paid."""
        self._charge = None


class SharedChunk:
    """Compiled source. States whose tiers or tables differ learn different things, so each kind has its `routines`."""

    __slots__ = ("_size", "bill", "prototype", "routines")

    def __init__(self, prototype: Prototype, bill: Bill, source: str) -> None:
        bill.close()
        self.prototype = prototype
        self.bill = bill
        self.routines: dict[object, SharedRoutine] = {}
        self._size = len(source)
        for function in functions_in(prototype):
            # Twice, for the decoded instructions of several kinds of state, and for the JIT's analysis.
            self._size += 2 * size_of_prototype(function) + STRING_SIZE * len(function.constants)
            self._size += sum([len(each) for each in function.constants if type(each) is str])

    def size(self) -> int:
        return self._size + sum([routine.code_size for routine in list(self.routines.values())])


class CodeCache:
    """Its keys are a source and a name, both Lua strings. Sizes are estimates, in bytes."""

    __slots__ = ("_old", "_young_size", "capacity", "young")

    def __init__(self) -> None:
        self.resize(DEFAULT_CAPACITY)

    def resize(self, capacity: int) -> None:
        """This also empties it."""
        self.capacity = capacity
        self.young: dict[tuple[str, str], SharedChunk] = {}
        self._old: dict[tuple[str, str], SharedChunk] = {}
        self._young_size = 0

    def find(self, source: str, name: str) -> SharedChunk | None:
        chunk = self.young.get((source, name))
        if chunk is None and (chunk := self._old.pop((source, name), None)) is not None:
            self.add(source, name, chunk)
        return chunk

    def add(self, source: str, name: str, chunk: SharedChunk) -> None:
        size = chunk.size() + len(name)
        if size <= self.capacity // 2:
            self.make_room(size)
            self.young[source, name] = chunk

    def make_room(self, size: int) -> None:
        """For a new entry, or for portable code that some entry has gained."""
        self._young_size += size
        if self._young_size > self.capacity // 2:
            self._old, self.young, self._young_size = self.young, {}, size


CODE_CACHE = CodeCache()
