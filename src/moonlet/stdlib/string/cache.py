"""Patterns and formats are parsed once, and shared by all states.

Versions that read a text differently have a cache each. A library function is made for the caches that it uses, and
holds their `get`, so that a hit costs one lookup whatever the version.
"""

from __future__ import annotations

from functools import partial

from moonlet.runtime.limits.sizes import BYTES_PER_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

    # A parser calls this before each item that it makes.
    PayForItem: TypeAlias = Callable[[], None]
    Parser: TypeAlias = Callable[[str, PayForItem], Any]

LONGEST_CACHED = 300
_CAPACITY = 512
_ITEM_SIZE = 256


def cache_of(dialect: Dialect, name: str) -> Cache:
    """Its "PATTERNS" or "FORMATS", for work that has been restored."""
    from moonlet.stdlib import library_module

    cache: Cache = getattr(library_module(dialect, "string"), name)
    return cache


class Cache:
    """`find_parser` is called at the first miss, so that a parser is imported only if it is needed."""

    __slots__ = ("_find_parser", "_parse", "_parsed", "get")

    def __init__(self, find_parser: Callable[[], Parser]) -> None:
        self._find_parser = find_parser
        self._parse: Parser | None = None
        self._parsed: dict[str, Any] = {}
        self.get: Callable[[str], Any] = self._parsed.get

    def load(self, state: State, text: str) -> Any:
        """Parse `text`, which `get` did not find.

        No charge may depend on what is cached. So a short text is parsed free, and a long one is never kept.
        """
        if self._parse is None:
            self._parse = self._find_parser()
        if len(text) > LONGEST_CACHED:
            state.charge(len(text) // BYTES_PER_STEP)
            return self._parse(text, partial(state.charge, 1, _ITEM_SIZE))
        if state.meter.is_counting:
            state.meter.check_clock()
        if len(self._parsed) >= _CAPACITY:
            self.clear()
        parsed = self._parsed[text] = self._parse(text, lambda: None)
        return parsed

    def clear(self) -> None:
        self._parsed.clear()

    def size_in_bytes(self) -> int:
        """For the collector: it belongs to no state."""
        return 0
