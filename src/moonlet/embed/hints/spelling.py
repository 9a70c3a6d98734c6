"""Which name a misspelt one stands for."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

_LONGEST_NAME = 64
# Shorter names are too often one letter away from another by chance.
_SHORTEST_WITH_A_SLIP = 4
_SHORTEST_WITH_TWO_SLIPS = 9


def may_be_confused(name: str, other: str) -> bool:
    """A quick test that all close names pass. People seldom miss the first letter, and `path` is not `math`."""
    return (
        abs(len(name) - len(other)) <= 2
        and len(other) <= _LONGEST_NAME
        and (name[:1].lower() == other[:1].lower() or name[:2] == other[1::-1])
        and other.isascii()
        and other.isidentifier()
    )


def closest(name: str, candidates: Iterable[str]) -> str | None:
    """Of `candidates` that may be confused with it. Of equally close ones it is the first in the alphabet."""
    ranked = ((_slips_between(name, other), other) for other in candidates if other != name)
    return min(((slips, other) for slips, other in ranked if slips is not None), default=(0, None))[1]


def _slips_between(name: str, other: str) -> int | None:
    """Case and underscores count for nothing. `player1` and `player2`, or `pos_x` and `pos_y`, are meant to differ."""
    if _stem(name) == _stem(other):
        return None
    name, other = name.lower().replace("_", ""), other.lower().replace("_", "")
    length = max(len(name), len(other))
    most = (length >= _SHORTEST_WITH_A_SLIP) + (length >= _SHORTEST_WITH_TWO_SLIPS)
    return next((slips for slips in range(most + 1) if length > 1 and _is_within(name, other, slips)), None)


def _stem(name: str) -> str:
    has_letter_suffix = name[-2:-1] == "_" or (name[-1:].isupper() and name[-2:-1].islower())
    return name[:-1] if has_letter_suffix else name.rstrip("0123456789")


def _is_within(one: str, other: str, slips: int) -> bool:
    """A slip adds, drops or changes a letter, or swaps two."""
    if not slips or one == other:
        return one == other
    same = next((at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return abs(len(one) - len(other)) <= slips
    one, other = one[same:], other[same:]
    rests = ((one[1:], other), (one, other[1:]), (one[1:], other[1:]), (one[1::-1] + one[2:], other))
    return any(_is_within(*rest, slips - 1) for rest in rests)
