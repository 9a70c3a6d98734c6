"""Sets of weak references that run no Python code when a member dies.

A `WeakSet` does, and a signal handler's exception is lost there.
"""

from __future__ import annotations

from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Member = TypeVar("Member")


def add_weakly(references: set[ref[Member]], member: Member) -> None:
    references.add(ref(member, references.discard))


def living(references: set[ref[Member]]) -> list[Member]:
    return [member for reference in references.copy() if (member := reference()) is not None]
