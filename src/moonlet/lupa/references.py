"""What Lua holds in place of a Python object."""

from __future__ import annotations

from typing import Any

from moonlet.runtime.values import Native, Userdata, Value


class Reference:
    """A Python object, and whether indexing it from Lua reaches its items or its attributes."""

    __slots__ = ("by_item", "target")

    def __init__(self, target: Any, by_item: bool) -> None:
        self.target: Any = target.target if type(target) is Reference else target
        self.by_item = by_item


def reference_in(value: Value) -> Reference | None:
    if (type(value) is Userdata or type(value) is Native) and type(value.payload) is Reference:
        return value.payload
    return None


def as_attrgetter(obj: Any) -> Reference:
    """`obj`, for passing to Lua so that indexing reaches its attributes."""
    return Reference(obj, by_item=False)


def as_itemgetter(obj: Any) -> Reference:
    """`obj`, for passing to Lua so that indexing reaches its items."""
    return Reference(obj, by_item=True)
