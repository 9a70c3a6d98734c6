"""The chained table of short strings, which holds the hashes that node arrays use.

A Lua string here is a bare Python string, made in a hundred places that know nothing of this table. So a
short string enters it when it is first used as a key or first found by the collector, not when it is made.
Strings are compared by content, so nothing depends on when one enters or leaves.
"""

from __future__ import annotations

from moonlet.runtime.tables.hashing import hash_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# What CPython needs for an entry, its hash and its share of the buckets.
_ENTRY_SIZE = 104


class _Entry:
    __slots__ = ("following", "hash", "text")

    def __init__(self, text: str, its_hash: int) -> None:
        self.text = text
        self.hash = its_hash
        self.following: _Entry | None = None


class StringTable:
    def __init__(self, seed: int, longest_interned: int, size: int) -> None:
        self.seed = seed
        self.longest_interned = longest_interned
        self.count = 0
        self._buckets: list[_Entry | None] = [None] * size
        # In C a string carries its hash. These spare a Python string from being hashed at every use.
        self._recent_hashes: dict[str, int] = {}
        self.long_hashes: dict[str, int] = {}

    @property
    def size(self) -> int:
        return len(self._buckets)

    def size_in_bytes(self) -> int:
        return _ENTRY_SIZE * (self.count + len(self.long_hashes))

    def hash_of(self, text: str) -> int:
        """The hash of a string that is being used as a key."""
        result = self._recent_hashes.get(text)
        if result is None:
            if len(text) <= self.longest_interned:
                result = self._intern(text).hash
            else:
                result = self.long_hashes[text] = hash_string(text, self.seed)
            self._recent_hashes[text] = result
        return result

    def __contains__(self, text: str) -> bool:
        return self._find(text, hash_string(text, self.seed)) is not None

    def chain(self, bucket: int) -> list[str]:
        return [entry.text for entry in _walk(self._buckets[bucket])]

    def sweep(self, live_strings: Iterable[str]) -> None:
        """Leave exactly the short ones of `live_strings` in the table, and halve it if it is mostly empty."""
        newcomers = dict.fromkeys(live_strings)
        self._recent_hashes = {}
        self.long_hashes = {text: result for text, result in self.long_hashes.items() if text in newcomers}
        survivors = [entry for entry in self._entries() if entry.text in newcomers]
        for entry in survivors:
            del newcomers[entry.text]
        self._rebuild(self.size, survivors)
        for text in newcomers:
            if len(text) <= self.longest_interned:
                self._intern(text)
        if self.count < self.size // 4:
            self._rebuild(self.size // 2, self._entries())

    def _find(self, text: str, its_hash: int) -> _Entry | None:
        entry = self._buckets[its_hash % len(self._buckets)]
        while entry is not None and entry.text != text:
            entry = entry.following
        return entry

    def _intern(self, text: str) -> _Entry:
        its_hash = hash_string(text, self.seed)
        entry = self._find(text, its_hash)
        if entry is None:
            if self.count >= self.size:
                self._rebuild(self.size * 2, self._entries())
            entry = _Entry(text, its_hash)
            self._link(entry)
        return entry

    def _link(self, entry: _Entry) -> None:
        bucket = entry.hash % len(self._buckets)
        entry.following = self._buckets[bucket]
        self._buckets[bucket] = entry
        self.count += 1

    def _entries(self) -> list[_Entry]:
        return [entry for head in self._buckets if head is not None for entry in _walk(head)]

    def _rebuild(self, size: int, entries: list[_Entry]) -> None:
        self._buckets = [None] * size
        self.count = 0
        for entry in entries:
            self._link(entry)


def _walk(entry: _Entry | None) -> Iterator[_Entry]:
    while entry is not None:
        yield entry
        entry = entry.following
