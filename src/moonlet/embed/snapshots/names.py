"""The host's objects, which a snapshot knows only by the names that the host gives them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import BuiltinMethodType, MethodType, MethodWrapperType
from typing import TYPE_CHECKING, Any

from moonlet.embed.errors import LuaError
from moonlet.embed.snapshots.graph import Schema, Unsavable
from moonlet.embed.wrappers import Shared

if TYPE_CHECKING:
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

schema = Schema()

# Each look at an attribute makes another one of these, so they go by equality.
_METHODS = (MethodType, BuiltinMethodType, MethodWrapperType)


class Named:
    """In the graph, one of the host's objects. Scripts may change it only if it `is_shared`."""

    __slots__ = ("is_shared", "name", "target")

    def __init__(self, target: Any, is_shared: bool = True, name: str = "") -> None:
        self.name = name
        self.target = target
        self.is_shared = is_shared

    def mismatch(self, expected: str) -> LuaError:
        return LuaError(
            f"objects[{self.name!r}] is of type {type(self.target).__name__}, but the snapshot needs {expected}"
        )

    def shared_container(self) -> Any:
        if type(self.target) is not Missing and not (self.is_shared and isinstance(self.target, (Mapping, Sequence))):
            raise self.mismatch("a shared container: a list, a dict, or what moonlet.shared() returns")
        return self.target


class Missing:
    """Stands for an object that the host has not given, until its path has been found."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self) -> None:
        """It may stand for a function."""


class Names:
    def __init__(self, objects: Mapping[str, Any] | None, extensions: Mapping[str, Any]) -> None:
        """`extensions` are the modules from Python packages that the state was opened with."""
        if not isinstance(objects, Mapping | None):
            raise TypeError(f"objects must be a mapping from names to objects, not {type(objects).__name__}")
        self.missing: list[Missing] = []
        self._objects = {f"modules={name}": module for name, module in extensions.items()} | dict(objects or {})
        self._names: dict[object, str] = {}
        for name, given in self._objects.items():
            if not isinstance(name, str):
                raise TypeError(f"the name of an object must be a str, not {type(name).__name__}")
            self._names.setdefault(_identity(given.container if type(given) is Shared else given), name)

    def name_of(self, target: object) -> str | None:
        return self._names.get(_identity(target))

    def find(self, name: str) -> Named:
        if name not in self._objects:
            self.missing.append(Missing(name))
            return Named(self.missing[-1])
        given = self._objects[name]
        # Any other container might be exposed, and then shows less than it holds.
        is_shared = type(given) in (Shared, dict, list, tuple)
        return Named(given.container if type(given) is Shared else given, is_shared, name)


def _identity(target: object) -> object:
    if type(target) is MethodType:
        return id(target.__self__), id(target.__func__)
    return target if type(target) in _METHODS else id(target)


def text_as_field(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "surrogatepass").decode("latin-1")


def field_as_text(reader: Reader, field: str) -> str:
    if field.isascii():
        return field
    reader.pay(len(field))  # Any number of objects may have this one field, and each gets a copy.
    return field.encode("latin-1").decode("utf-8", "surrogatepass")


def is_named(writer: Writer, target: object) -> bool:
    return writer.names is not None and writer.names.name_of(target) is not None


def named_container(writer: Writer, container: object) -> Named:
    """For a shared one, which must be named in a way that a restore accepts."""
    names = writer.names
    if names is not None and (name := names.name_of(container)) is not None and not names.find(name).is_shared:
        raise Unsavable(f"a shared {type(container).__name__}, so objects[{name!r}] must be moonlet.shared() of it")
    named: Named = writer.memos["containers"].setdefault(id(container), Named(container))
    return named


@schema.describes(Named)
def _describe(writer: Writer, named: Named) -> Description:
    if writer.names is None:
        return None
    if (name := writer.names.name_of(named.target)) is None:
        kind = "function" if callable(named.target) else type(named.target).__name__
        raise Unsavable(f"a Python {kind} that has no name in `objects`")
    return "object", (text_as_field(name),)


@schema.makes("object")
def _find(reader: Reader, name: str) -> Named:
    assert reader.names is not None
    return reader.names.find(field_as_text(reader, name))
