"""How a script says what Lua has no value for: null, and that a table is an array."""

from __future__ import annotations

from moonlet.runtime.values import LightUserdata

NULL = LightUserdata(0)
_PLACE = object()
EMPTY_ARRAY = LightUserdata(id(_PLACE), _PLACE)

# Fields of a metatable. Each opened module has its own `array_mt` and `empty_array_mt`, and must know the others'.
ARRAY = "__array"
ARRAY_IF_EMPTY = "__array_if_empty"
