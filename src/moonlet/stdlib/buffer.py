"""Paying for the strings that library functions make."""

from __future__ import annotations

from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State

# A short piece takes many times the memory of its text.
_MOST_LOOSE_PIECES = 1024


def charge_string(state: State, length: int) -> None:
    state.charge(length // BYTES_PER_STEP, STRING_SIZE + length)


def paid(state: State, text: str) -> str:
    """For a string that is made first, because it is no more than a few of the script's put together."""
    charge_string(state, len(text))
    return text


class Buffer:
    """A string built from pieces, when its length is not known beforehand. Each is paid for as it is added."""

    __slots__ = ("_joined", "_pieces", "_size", "_state")

    def __init__(self, state: State) -> None:
        self._state = state
        self._pieces: list[str] = []
        self._joined = 0  # How many of the pieces are themselves joined from many.
        self._size = 0

    def size_in_bytes(self) -> int:
        """For the collector, which would count a piece only once, however often it has been added."""
        return self._size

    def saved(self) -> tuple[str]:
        return ("".join(self._pieces),)

    @classmethod
    def restored(cls, state: State, text: str) -> Buffer:
        buffer = cls(state)
        buffer.add_joined([text], "")
        return buffer

    def adder(self) -> Callable[[str], None]:
        """The function that adds a piece."""
        return self._add if self._state.meter.is_counting else self._pieces.append

    def add_joined(self, pieces: list[str], separator: str) -> None:
        """Pays for the text, but not for handling each piece."""
        length = sum(map(len, pieces)) + len(separator) * (len(pieces) - 1)
        self._state.charge(length // BYTES_PER_STEP, length)
        self._size += length
        self._pieces.append(separator.join(pieces))

    def finish(self) -> str:
        if self._size:
            self._state.memory.pay_for_joining(self._size)
            return "".join(self._pieces)
        text = "".join(self._pieces)
        if self._state.memory.is_counting:
            self._state.allocate(STRING_SIZE + len(text))  # With no limit to keep, this only paces the collector.
        return text

    def _add(self, piece: str) -> None:
        self._state.charge(1 + len(piece) // BYTES_PER_STEP, len(piece))
        self._size += len(piece)
        pieces = self._pieces
        pieces.append(piece)
        if len(pieces) > self._joined + _MOST_LOOSE_PIECES:
            pieces[self._joined :] = ["".join(pieces[self._joined :])]
            self._joined += 1
