"""A state as a graph of plain data: objects, each with a kind and with fields that are scalars or other objects.

A `Schema` says how some objects are described, and how each kind is built again. Building has two passes, because of
cycles: every object is made blank, and then each is filled from its fields.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from moonlet.runtime.limits.sizes import UPVALUE_SIZE

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

    # A kind and the fields. Each `list` among them must be a new one. None keeps the object itself, in a fork.
    Description: TypeAlias = tuple[str, Sequence[object]] | None
    Describer: TypeAlias = Callable[[Writer, Any], Description]
    # For many objects: how many fields each has, and all those fields.
    BulkDescriber: TypeAlias = Callable[[Writer, list[Any]], tuple[list[int], list[object]]]
    # A class, whose `__init__` is not called, or a function that gives the blank object.
    Blank: TypeAlias = type | Callable[[Reader], object]

Declared = TypeVar("Declared", bound="Callable[..., object]")

_SMALL_OBJECT_SIZE = UPVALUE_SIZE


class Section:
    """The objects of one kind. The `fields` of each follow those of the one before."""

    __slots__ = ("field_counts", "fields", "kind", "objects")

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.objects: list[Any] = []
        self.field_counts: list[int] = []
        self.fields: list[Any] = []

    def extend(self, objects: list[Any], field_counts: list[int], fields: list[object]) -> None:
        self.objects += objects
        self.field_counts += field_counts
        self.fields += fields


class Weak:
    """A field that is nil unless something else reaches `target`."""

    __slots__ = ("target",)

    def __init__(self, target: object) -> None:
        self.target = target


class Remark:
    """An object that says something about others, and is nothing by itself."""

    __slots__ = ("fields", "kind")

    def __init__(self, kind: str, fields: Sequence[object]) -> None:
        self.kind = kind
        self.fields = fields


class Unsavable(Exception):
    """Its message says what the object is."""


class Kind(NamedTuple):
    """Without `blank`, `build` returns the object, and is called in the first pass.

    One that `is_bulk` gets a whole section, and checks the fields itself. Any other is called for each object, with
    its fields checked against the annotations.

    `size` is paid for each object before any is made. With what its fields cost, it must stay within what `Reader.pay`
    allows for the size that the collector measures, or a full state could not be restored.
    """

    name: str
    build: Callable[..., object]
    blank: Blank | None
    is_bulk: bool
    size: int


class Schema:
    """Kinds are filled in the order of their declaration."""

    def __init__(self, *parts: Schema) -> None:
        self.describers: dict[type, Describer] = {}
        self.bulk_describers: dict[type, tuple[str, BulkDescriber]] = {}
        self.kinds: dict[str, Kind] = {}
        for part in parts:
            self.describers |= part.describers
            self.bulk_describers |= part.bulk_describers
            self.kinds |= part.kinds

    def describes(self, *classes: type) -> Callable[[Declared], Declared]:
        def declare(describe: Declared) -> Declared:
            self.describers |= dict.fromkeys(classes, describe)  # type: ignore[arg-type]
            return describe

        return declare

    def describes_all(self, cls: type, kind: str) -> Callable[[BulkDescriber], BulkDescriber]:
        def declare(describe: BulkDescriber) -> BulkDescriber:
            self.bulk_describers[cls] = kind, describe
            return describe

        return declare

    def makes(self, name: str) -> Callable[[Declared], Declared]:
        """For a function of the fields, which must be scalars."""
        return self._declare(name, None, _SMALL_OBJECT_SIZE, is_bulk=False)

    def fills(self, name: str, blank: Blank, size: int = _SMALL_OBJECT_SIZE) -> Callable[[Declared], Declared]:
        """For a function of the blank object and the fields."""
        return self._declare(name, blank, size, is_bulk=False)

    def fills_all(self, name: str, cls: type, size: int = _SMALL_OBJECT_SIZE) -> Callable[[Declared], Declared]:
        """For a function of the reader and a section. The kinds that a heap is mostly made of need the speed."""
        return self._declare(name, cls, size, is_bulk=True)

    def _declare(self, name: str, blank: Blank | None, size: int, is_bulk: bool) -> Callable[[Declared], Declared]:
        def declare(build: Declared) -> Declared:
            self.kinds[name] = Kind(name, build, blank, is_bulk, size)
            return build

        return declare
