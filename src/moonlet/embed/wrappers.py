"""Wrappers with which a host says how a value is to go into Lua. They belong to no state."""

from __future__ import annotations

from collections.abc import Callable, MutableMapping, MutableSequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True, eq=False)
class Styled:
    """A value to be copied in another way than the usual, with all that it contains.

    `simplify` gives the plain data for an object that is neither exposed nor has a conversion, or else that object.
    Its second argument tells which classes those are.
    """

    value: Any
    is_exact: bool = False
    simplify: Callable[[Any, Callable[[type], bool]], Any] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Shared:
    container: Any


def exact(value: Any) -> object:
    """`value`, to go into Lua so that `to_python()` gives back its `None`s and its empty lists.

    Each `None` becomes the light userdata that is also `cjson.null`.
    """
    return Styled(value, is_exact=True)


def shared(container: MutableSequence[Any] | MutableMapping[Any, Any]) -> object:
    """A list or a dict, to go into Lua by reference, as do those inside it. Each side sees the other's changes."""
    if not isinstance(container, (MutableSequence, MutableMapping)):
        raise TypeError(f"only a list or a dict can be shared, not {type(container).__name__}")
    return Shared(container)


def by_reference(value: Any) -> Any:
    """A member of a shared container, or a shared attribute, as it goes into Lua."""
    is_container = isinstance(value, (MutableSequence, MutableMapping, tuple)) and not isinstance(value, bytearray)
    return Shared(value) if is_container else value
