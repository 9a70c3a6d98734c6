"""What can be known about a pattern before it meets a subject: above all, how slow it can be."""

from __future__ import annotations

from moonlet.stdlib.string.patterns.syntax import (
    ANY_NUMBER,
    AT_LEAST_ONE,
    BACK_REFERENCE,
    BALANCED,
    END,
    EVERYTHING,
    FAULT,
    FEWEST,
    FRONTIER,
    LITERAL,
    NESTING,
    ONE,
    OPTIONAL,
    Syntax,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.stdlib.string.patterns.syntax import Item

_REPEATS = frozenset((OPTIONAL, ANY_NUMBER, AT_LEAST_ONE, FEWEST))
_CONSUMING = frozenset((LITERAL, ONE, AT_LEAST_ONE, BALANCED))
_FALLIBLE = _CONSUMING | {BACK_REFERENCE, FRONTIER, END}
_ITEMS_PER_WEIGHT = 12


def is_translatable(syntax: Syntax) -> bool:
    """Whether no subject can make the matcher raise an error, which `re` would not."""
    items = syntax.items
    is_shallow = len(items) < syntax.max_depth or sum(kind in NESTING for kind, _ in items) < syntax.max_depth
    return is_shallow and not syntax.unfinished and not (items and items[-1][0] == FAULT)


def can_match_empty(kinds: Iterable[int]) -> bool:
    return _CONSUMING.isdisjoint(kinds)


def starters(items: list[Item]) -> str:
    """Characters of which every match begins with one, or "" if that cannot be said."""
    members: list[str] = []
    for kind, operand in items:
        if kind <= FEWEST or kind == BALANCED:
            members.append(operand[0] if kind in (LITERAL, BALANCED) else operand)
            if kind in _CONSUMING:
                return "".join(members)
        elif kind in (BACK_REFERENCE, END, FAULT):
            break
    return ""


def is_possessive(items: list[Item], index: int) -> bool:
    """Whether the item is a repeat that must take its whole run, because the rest cannot start within it."""
    if items[index][0] not in _REPEATS:
        return False
    run = items[index][1].encode("latin-1")
    for kind, operand in items[index + 1 :]:
        if kind == END:
            return True
        if kind == BACK_REFERENCE:
            return False
        if kind <= FEWEST or kind in (FRONTIER, BALANCED):
            following = (operand[0] if kind in (LITERAL, BALANCED) else operand).encode("latin-1")
            if run.translate(None, following) == run:
                if kind in _FALLIBLE:
                    return True
            elif kind != FRONTIER:
                return False
    return False


def worst_case(items: list[Item]) -> tuple[int, int]:
    """`(degree, weight)` for a regular pattern, as translated.

    An attempt at one position, with n characters left, costs about `weight` for each character that it ends
    up matching, and wastes at most about `weight * comb(n + degree, degree)` on ways that fail.
    """
    degree, branches, size = 0, 1, 0
    # What is true of the items after the current one.
    can_fail, holds_at_end = False, True
    for index in reversed(range(len(items))):
        kind, operand = items[index]
        size += 1 + len(operand) // 4 if kind == LITERAL else 1
        if kind == BACK_REFERENCE:
            degree = max(degree, 1)
        elif kind in _REPEATS and can_fail:
            if is_possessive(items, index):
                degree = degree if kind == OPTIONAL else max(degree, 1)
            elif kind == OPTIONAL:
                branches *= 2
            else:
                degree += 1
            if kind != OPTIONAL and operand is EVERYTHING and holds_at_end:
                can_fail = False
        can_fail = can_fail or kind in _FALLIBLE
        holds_at_end = holds_at_end and (kind == END or kind not in _FALLIBLE)
    if any(kind == BACK_REFERENCE for kind, _ in items):
        degree = max(degree, 2)  # Only degrees 0 and 1 are matched in windows, which a back-reference cannot be.
    return degree, branches * (1 + size // _ITEMS_PER_WEIGHT)
