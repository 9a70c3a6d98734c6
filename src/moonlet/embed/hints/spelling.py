"""Which name a misspelt one stands for."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

_LONGEST_NAME = 64
_MOST_COMPARISONS = 64
# Shorter names are too often one letter away from another by chance.
_SHORTEST_WITH_A_SLIP = 4
_SHORTEST_WITH_TWO_SLIPS = 9


def is_plain_name(text: str) -> bool:
    """Only such a text of the script's is shown in a hint."""
    return len(text) <= _LONGEST_NAME and text.isascii() and text.isidentifier()


def initials_for(name: str) -> tuple[str, ...]:
    """How the name that was meant starts. People seldom miss the first letter, and `path` is not `math`."""
    return name[0].lower(), name[0].upper(), name[1::-1]


def closest(name: str, candidates: Iterable[str]) -> str | None:
    """Of equally close ones it is the first in the alphabet."""
    letters = set(_folded(name))
    # A slip changes at most two of a name's letters, which rules most candidates out quickly.
    most = 2 * _slips_allowed(len(name) + 2)
    likeliest = sorted(
        (differing, other)
        for other in set(candidates)
        if abs(len(name) - len(other)) <= 2
        and (differing := len(letters.symmetric_difference(_folded(other)))) <= most
        and is_plain_name(other)
    )
    ranked = ((_slips_between(name, other), other) for _, other in likeliest[:_MOST_COMPARISONS])
    return min(((slips, other) for slips, other in ranked if slips is not None), default=(0, None))[1]


def _folded(name: str) -> str:
    """Case and underscores count for nothing."""
    return name.lower().replace("_", "")


def _slips_allowed(length: int) -> int:
    return (length >= _SHORTEST_WITH_A_SLIP) + (length >= _SHORTEST_WITH_TWO_SLIPS)


def _slips_between(name: str, other: str) -> int | None:
    """None if there are too many. `player1` and `player2`, or `pos_x` and `pos_y`, are meant to differ."""
    if _stem(name) == _stem(other):
        return None
    name, other = _folded(name), _folded(other)
    if (length := max(len(name), len(other))) <= 1:
        return None
    return next((slips for slips in range(_slips_allowed(length) + 1) if _is_within(name, other, slips)), None)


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
