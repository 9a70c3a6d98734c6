"""What one mark phase has reached."""

from __future__ import annotations

from moonlet.runtime.limits import sizes
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Native, Routine, Thread, Upvalue, Userdata, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_COLLECTABLE = (Table, Closure, Userdata, Thread)


def is_collectable(value: Value) -> bool:
    """Whether a weak table can lose it."""
    return isinstance(value, _COLLECTABLE) or (type(value) is Native and not value.is_light())


class Marks:
    __slots__ = ("by_id",)

    def __init__(self) -> None:
        # Holding the objects keeps their ids from being reused meanwhile.
        self.by_id: dict[int, object] = {}

    def is_dead(self, value: Value) -> bool:
        return id(value) not in self.by_id and is_collectable(value)

    def dead_among(self, values: Iterable[Value]) -> list[Value]:
        marked = self.by_id
        return [each for each in values if id(each) not in marked and (type(each) is Table or is_collectable(each))]

    def is_unmarked(self, held: object) -> bool:
        """Whether something that a cache holds is dead, and could be keeping much memory in use."""
        if id(held) in self.by_id:
            return False
        is_large = type(held) in (Routine, Upvalue) or (type(held) is str and len(held) > sizes.BYTES_PER_STEP)
        return is_large or is_collectable(held)
