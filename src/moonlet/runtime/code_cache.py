"""The process's cache of compiled source, through which states share code.

It has two generations. New and used entries go into the young one; when that is half of the capacity, the old one is
dropped and the young one takes its place. Each operation on a dict is atomic, so threads need no lock.

Much source is loaded only once. So a new entry is on trial: if it has not been loaded again when enough others have
followed it, only its hash is kept. Such source then neither piles up nor pushes out what is in use.
"""

from __future__ import annotations

from collections import deque

from moonlet.runtime.limits.sizes import STRING_SIZE, functions_in, size_of_prototype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.prototype import Prototype
    from moonlet.dialects import Dialect
    from moonlet.runtime.values import SharedRoutine

    # Whether its tables are plain, its JIT's threshold if it has one, and whether that JIT forces guards to fail.
    KindOfState: TypeAlias = tuple[bool, int | None, bool]
    Key: TypeAlias = tuple[str, str, Dialect]

DEFAULT_CAPACITY = 64 << 20
MOST_ON_TRIAL = 32
_MOST_HASHES = 16384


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

    __slots__ = ("_size", "bill", "loads", "prototype", "routines")

    def __init__(self, prototype: Prototype, bill: Bill, source: str) -> None:
        bill.close()
        self.prototype = prototype
        self.bill = bill
        self.loads = 0
        self.routines: dict[KindOfState, SharedRoutine] = {}
        self._size = len(source)
        for function in functions_in(prototype):
            # Twice, for the decoded instructions of several kinds of state, and for the JIT's analysis.
            self._size += 2 * size_of_prototype(function) + STRING_SIZE * len(function.constants)
            self._size += sum([len(each) for each in function.constants if type(each) is str])

    def size(self) -> int:
        return self._size + sum([routine.code_size for routine in list(self.routines.values())])


class CodeCache:
    """Its keys are a source and a name, both Lua strings, and a dialect. Sizes are estimates, in bytes."""

    __slots__ = ("_dropped_hashes", "_old", "_on_trial", "_young_size", "capacity", "young")

    def __init__(self) -> None:
        self.resize(DEFAULT_CAPACITY)

    def resize(self, capacity: int) -> None:
        """This also empties it."""
        self.capacity = capacity
        self.young: dict[Key, SharedChunk] = {}
        self._old: dict[Key, SharedChunk] = {}
        self._young_size = 0
        self._on_trial: deque[Key] = deque()
        self._dropped_hashes: set[int] = set()

    def find(self, source: str, name: str, dialect: Dialect) -> SharedChunk | None:
        key = source, name, dialect
        chunk = self.young.get(key)
        if chunk is None and (chunk := self._old.pop(key, None)) is not None:
            self._keep(key, chunk)
        return chunk

    def add(self, source: str, name: str, chunk: SharedChunk) -> None:
        key = source, name, chunk.prototype.dialect
        if self._keep(key, chunk) and hash(key) not in self._dropped_hashes:
            on_trial = self._on_trial
            on_trial.append(key)
            if len(on_trial) > MOST_ON_TRIAL:
                self._end_trial(on_trial.popleft())

    def _keep(self, key: Key, chunk: SharedChunk) -> bool:
        size = chunk.size() + len(key[1])
        if size > self.capacity // 2:
            return False
        self.make_room(size)
        self.young[key] = chunk
        return True

    def _end_trial(self, key: Key) -> None:
        chunk = self.young.get(key)
        if chunk is None or chunk.loads > 1:
            return
        self.young.pop(key, None)
        self._young_size -= chunk.size() + len(key[1])
        if len(self._dropped_hashes) >= _MOST_HASHES:
            self._dropped_hashes.clear()
        self._dropped_hashes.add(hash(key))

    def make_room(self, size: int) -> None:
        """For a new entry, or for portable code that some entry has gained."""
        self._young_size += size
        if self._young_size > self.capacity // 2:
            self._old, self.young, self._young_size, self._on_trial = self.young, {}, size, deque()


CODE_CACHE = CodeCache()
