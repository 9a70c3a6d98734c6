"""Lua's operators for resumable natives, which may not call a metamethod themselves.

value = yield INDEX, table, key
text = yield from stringify(state, value)
"""

from __future__ import annotations

from moonlet.numeric.numerals import format_number
from moonlet.runtime import operators
from moonlet.runtime.calls import Resumable
from moonlet.runtime.natives import Builtin
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Boolean, LightUserdata, Native, Value, first, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import Level, State


def _index(level: Level, target: Value, key: Value) -> Value:
    return operators.index(level, target, key)


def _store(level: Level, target: Value, key: Value, value: Value) -> Value:
    operators.store(level, target, key, value)


def _length(level: Level, value: Value) -> Value:
    return operators.length(level, value)


def _less(level: Level, a: Value, b: Value) -> bool:
    return operators.less(level, a, b)


INDEX = Native(Builtin("", _index))
STORE = Native(Builtin("", _store))
LENGTH = Native(Builtin("", _length))
# Its result is a Lua value: test it with `is_true`.
LESS = Native(Builtin("", _less))


def integer_length(value: Value) -> Resumable:
    size = operators.to_integer((yield LENGTH, value))
    if size is None:
        raise LibraryError("object length is not an integer")
    return size


def plain_text(state: State, value: Value) -> str | None:
    """What `tostring` gives, or None if `__tostring` must be called."""
    metatable = state.metatable_of(value)
    if metatable is not None and metatable.hash.get("__tostring") is not None:
        return None
    if type(value) is str:
        return value
    if type(value) is int or type(value) is float:
        return format_number(value)
    if value is None:
        return "nil"
    if type(value) is Boolean:
        return repr(value)
    name = None if metatable is None else metatable.hash.get("__name")
    address = value.address if type(value) is LightUserdata else id(value)
    return f"{name if type(name) is str else type_name(value)}: {address:#x}"


def stringify(state: State, value: Value) -> Resumable:
    text = plain_text(state, value)
    if text is None:
        text = operators.to_string(first((yield state.metafield(value, "__tostring"), value)))
        if text is None:
            raise LibraryError("'__tostring' must return a string")
    return text
