"""The plain data for an object that a typed function returns, one level at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel, RootModel, TypeAdapter
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic_core import to_jsonable_python

from moonlet.embed.handles import LightUserdata
from moonlet.embed.host import Handle
from moonlet.embed.wrappers import Shared

_CROSSING_AS_THEY_ARE = (
    type(None),
    int,
    float,
    str,
    bytes,
    bytearray,
    dict,
    list,
    tuple,
    Handle,
    LightUserdata,
    Shared,
)


def simplify(value: Any, is_claimed: Callable[[type], bool]) -> Any:
    """See `Styled`."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (*_CROSSING_AS_THEY_ARE, type)):
        return value
    if isinstance(value, BaseModel):
        return _with_claimed(value.model_dump(by_alias=True), value, is_claimed)
    if is_pydantic_dataclass(type(value)):
        return _with_claimed(TypeAdapter(type(value)).dump_python(value, by_alias=True), value, is_claimed)
    if is_dataclass(value):
        return _members(value)
    if isinstance(value, Mapping):
        return dict(value)
    is_lazy_list = isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools")
    if is_lazy_list or isinstance(value, (Sequence, Set, ValuesView)):
        return list(value)
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        plain = value.tolist()
        return value if type(plain) is type(value) else plain
    if hasattr(value, "__next__"):
        return value  # Pydantic would use it up, and it may be a file.
    unknown: list[object] = []
    plain = to_jsonable_python(value, fallback=unknown.append)
    return value if unknown else plain


def _with_claimed(dumped: Any, original: Any, is_claimed: Callable[[type], bool]) -> Any:
    """Put back the objects that are exposed or have a conversion. A dump shows all their fields, listed or not."""
    if not isinstance(dumped, (dict, list, tuple, deque)):
        return dumped
    if is_claimed(type(original)):
        return original
    if isinstance(original, RootModel):
        return _with_claimed(dumped, original.root, is_claimed)
    if isinstance(dumped, dict):
        members = _members(original)
        return {key: _with_claimed(value, members.get(key), is_claimed) for key, value in dumped.items()}
    if isinstance(original, Sequence) and len(original) == len(dumped):
        return [_with_claimed(member, source, is_claimed) for member, source in zip(dumped, original, strict=True)]
    return dumped


def _members(original: Any) -> Mapping[Any, Any]:
    """Under the keys that they have in a dump."""
    kind = type(original)
    if isinstance(original, BaseModel) or is_pydantic_dataclass(kind):
        keys = {name: field.serialization_alias for name, field in kind.__pydantic_fields__.items()}
        keys |= {name: field.alias for name, field in getattr(kind, "model_computed_fields", {}).items()}
        extra = getattr(original, "model_extra", None) or {}
        return {key or name: getattr(original, name, None) for name, key in keys.items()} | extra
    if is_dataclass(original):
        return {field.name: getattr(original, field.name) for field in fields(original)}
    return original if isinstance(original, Mapping) else {}
