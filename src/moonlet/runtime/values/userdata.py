"""Values that stand for something of Python's."""

from __future__ import annotations

from moonlet.runtime.signals import GuardFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.values.results import Value


class Userdata:
    __slots__ = ("__weakref__", "metatable", "payload", "user_value")

    def __init__(self, payload: Any, metatable: Value = None) -> None:
        self.payload = payload
        self.metatable = metatable
        self.user_value: Value = None

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        """Identity. See `Table.__eq__`."""
        if self is other:
            return True
        if type(other) is Userdata and (has_equality(self.metatable) or has_equality(other.metatable)):
            raise GuardFailed
        return False


def has_equality(metatable: Value) -> bool:
    """Whether a metatable, or nil, may have an `__eq`."""
    return metatable is not None and "__eq" in metatable.hash


class LightUserdata:
    """A bare address. `referent` keeps whatever is at that address from being freed and reused."""

    __slots__ = ("address", "referent")

    def __init__(self, address: int, referent: object = None) -> None:
        self.address = address
        self.referent = referent

    def __eq__(self, other: object) -> bool:
        return type(other) is LightUserdata and other.address == self.address

    def __hash__(self) -> int:
        return hash(self.address)
