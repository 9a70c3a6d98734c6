"""The tags of values, as each version of PUC-Rio Lua numbers them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from moonlet.bytecode.prototype import MAX_SHORT_STRING
from moonlet.runtime.gc.marks import is_collectable
from moonlet.runtime.values import Boolean, Closure, LightUserdata, Native, Value, type_name

if TYPE_CHECKING:
    from moonlet.dialects import Dialect

# In the order of their tags.
_TYPES = ("nil", "boolean", "light userdata", "number", "string", "table", "function", "userdata", "thread")
_VARIANT_SHIFT, _COLLECTABLE_BIT = 4, 1 << 6

_STRINGS_AND_FUNCTIONS = {
    "short string": 0,
    "long string": 1,
    "Lua closure": 0,
    "light host function": 1,
    "host closure": 2,
}
# By version, the number of each variant. The tag of a version that has none is the type's alone.
_VARIANTS = {
    "5.1": {},
    "5.3": _STRINGS_AND_FUNCTIONS | {"float": 0, "integer": 1},
    "5.4": _STRINGS_AND_FUNCTIONS | {"integer": 0, "float": 1, "false": 0, "true": 1},
}


@dataclass(frozen=True)
class Tag:
    number: int
    type: str
    base: int
    variant: str | None
    variant_number: int
    is_collectable: bool


def tag_of(value: Value, dialect: Dialect) -> Tag:
    kind = "light userdata" if type(value) is LightUserdata else type_name(value)
    base, variants = _TYPES.index(kind), _VARIANTS[dialect.version]
    if not variants:
        return Tag(base, kind, base, None, 0, base >= _TYPES.index("string"))
    variant = _variant(value)
    variant_number = variants.get(variant, 0)
    collectable = type(value) is str or is_collectable(value)
    number = base | variant_number << _VARIANT_SHIFT | collectable * _COLLECTABLE_BIT
    return Tag(number, kind, base, variant if variant in variants else None, variant_number, collectable)


def _variant(value: Value) -> str:
    if type(value) is str:
        return "long string" if len(value) > MAX_SHORT_STRING else "short string"
    if type(value) is Native:
        return "light host function" if value.is_light() else "host closure"
    if type(value) is Boolean:
        return repr(value)
    return {int: "integer", float: "float", Closure: "Lua closure"}.get(type(value), "")
