"""Patterns and formats are parsed once, and shared by all states."""

from __future__ import annotations

from functools import partial

from moonlet.runtime.limits.sizes import BYTES_PER_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias, TypeVar

    from moonlet.runtime.state import State

    Parsed = TypeVar("Parsed")
    # A parser calls this before each item that it makes.
    PayForItem: TypeAlias = Callable[[], None]

LONGEST_CACHED = 300
_CAPACITY = 512
_ITEM_SIZE = 256


def parse_and_cache(
    state: State, cache: dict[str, Parsed], parse: Callable[[str, PayForItem], Parsed], text: str
) -> Parsed:
    """Parse `text`, which `cache` lacks.

    No charge may depend on what is cached. So a short text is parsed free, and a long one is never kept.
    """
    if len(text) > LONGEST_CACHED:
        state.charge(len(text) // BYTES_PER_STEP)
        return parse(text, partial(state.charge, 1, _ITEM_SIZE))
    if state.meter.is_counting:
        state.meter.check_clock()
    if len(cache) >= _CAPACITY:
        cache.clear()
    parsed = cache[text] = parse(text, lambda: None)
    return parsed
