"""What a node knows at compile time besides its operands, where that is more than one thing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.values import Intrinsic, Results


class Detail:
    """Compared by value, so that two nodes with equal details can be merged."""

    __slots__: tuple[str, ...] = ()

    def fields(self) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in self.__slots__])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.fields() == other.fields()

    def __hash__(self) -> int:
        return hash(self.fields())


class Bounds(Detail):
    """Inclusive. None is no bound."""

    __slots__ = ("low", "high")  # noqa: RUF023

    def __init__(self, low: int | None, high: int | None) -> None:
        self.low = low
        self.high = high


class Pieces(Detail):
    """The type of each piece of a string: STRING, INTEGER, or ANY if it is yet to be checked."""

    __slots__ = ("types",)

    def __init__(self, types: tuple[int, ...]) -> None:
        self.types = types


class Shape(Detail):
    """A new table: its constructor's size hints, and the names of the fields that it starts with."""

    __slots__ = ("array_size", "hash_size", "names")

    def __init__(self, array_size: int, hash_size: int, names: tuple[str, ...] = ()) -> None:
        self.array_size = array_size
        self.hash_size = hash_size
        self.names = names


class Inheritance(Detail):
    """A field, and through how many `__index` tables it has always been found. None if that has varied."""

    __slots__ = ("name", "hops")  # noqa: RUF023

    def __init__(self, name: str, hops: int | None) -> None:
        self.name = name
        self.hops = hops


class BodyCall(Detail):
    """The Python function of a native, the types that it returns, and its intrinsic if that is one of `SHORTCUTS`."""

    __slots__ = ("body", "returns", "shortcut")

    def __init__(self, body: Callable[..., Results], returns: int, shortcut: Intrinsic | None = None) -> None:
        self.shortcut = shortcut
        self.body = body
        self.returns = returns


class HostCall(Detail):
    """The likely type of each argument, and whether the first result is all that is used. See also `NumberRules`."""

    __slots__ = ("greatest_whole_double", "likely_types", "wants_one")

    def __init__(
        self, likely_types: tuple[int, ...], wants_one: bool, greatest_whole_double: int | None = None
    ) -> None:
        self.greatest_whole_double = greatest_whole_double
        self.likely_types = likely_types
        self.wants_one = wants_one
