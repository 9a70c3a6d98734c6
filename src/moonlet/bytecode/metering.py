"""How loading a chunk reports its cost to a sandbox."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Takes steps of work and bytes of memory. It stops the load by raising.
    Charge = Callable[[int, int], None]

BYTES_PER_STEP = 64  # Of text or data that is scanned or copied in bulk.
