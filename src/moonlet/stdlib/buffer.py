"""Paying for the strings that library functions make."""

from __future__ import annotations

from moonlet.runtime.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, STRING_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State

_FIRST_CHECK = 1 << 16


def charge_string(state: State, length: int) -> None:
    state.charge(length // BYTES_PER_STEP, STRING_SIZE + length)


class Buffer:
    """A string built from pieces, when its length is not known beforehand.

    The collector cannot see the pieces, so each time their size doubles it is asked for room for them all.
    """

    __slots__ = ("_next_check", "_pieces", "_size", "_state")

    def __init__(self, state: State) -> None:
        self._state = state
        self._pieces: list[str] = []
        self._size = 0
        self._next_check = _FIRST_CHECK

    def adder(self) -> Callable[[str], None]:
        """The function that adds a piece."""
        return self._add if self._state.counts_steps or self._state.counts_allocation else self._pieces.append

    def finish(self) -> str:
        if self._size:
            self._state.allocate(STRING_SIZE + self._size - ARRAY_SLOT_SIZE * len(self._pieces))
        return "".join(self._pieces)

    def _add(self, piece: str) -> None:
        self._state.meter.charge(1 + len(piece) // BYTES_PER_STEP)
        self._size += ARRAY_SLOT_SIZE + len(piece)
        if self._size > self._next_check:
            self._next_check = 2 * self._size
            self._state.allocate(self._size)
        self._pieces.append(piece)
