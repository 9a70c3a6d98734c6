"""How loading a chunk reports its cost to a sandbox."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    # Takes steps of work and bytes of memory. It stops the load by raising.
    Charge = Callable[[int, int], None]

    Item = TypeVar("Item")

BYTES_PER_STEP = 64  # Of text or data that is scanned or copied in bulk.

_ITEMS_PER_CHARGE = 512


def metered(items: Sequence[Item], charge: Charge | None, steps_each: int) -> Iterator[Item]:
    """Pays a little at a time, since the clock is read only when something is paid."""
    for start in range(0, len(items), _ITEMS_PER_CHARGE):
        batch = items[start : start + _ITEMS_PER_CHARGE]
        if charge:
            charge(steps_each * len(batch), 0)
        yield from batch
