"""Reading and writing the exposed attributes that are plain data.

No code of the host's runs for those, so they need neither room on Python's stack nor a look at the clock afterwards.
Every other key goes to the `__index` or `__newindex` of objects.py.
"""

from __future__ import annotations

from types import MemberDescriptorType
from typing import TYPE_CHECKING

from moonlet.embed.callbacks import Guest, call_back, callback_builtin
from moonlet.runtime.stack.readers import native_entry
from moonlet.runtime.values import Native, Results, Userdata, Value

if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.state import Depth

_ACCESS_HOOKS = {"__getattribute__", "__getattr__", "__setattr__"}


def plain_attributes(kind: type, names: Iterable[str]) -> frozenset[str]:
    """Those of `names` that are slots or entries of the dict in an instance of `kind`."""
    members = {name: member for base in reversed(kind.__mro__[:-1]) for name, member in vars(base).items()}
    if not _ACCESS_HOOKS.isdisjoint(members):
        return frozenset()
    return frozenset(
        name
        for name in names
        if name.isascii() and (type(member := members.get(name)) is MemberDescriptorType or not _is_descriptor(member))
    )


def _is_descriptor(member: object) -> bool:
    return hasattr(type(member), "__get__") or hasattr(type(member), "__set__")


@native_entry
def _read(native: Native, depth: Depth, subject: Value, key: Value) -> Results:
    guest = subject.payload if type(subject) is Userdata else None
    if type(guest) is not Guest or key not in guest.readable:
        return call_back(native, depth, (subject, key))
    try:
        value = getattr(guest.target, key)
        if type(value) is float or (type(value) is int and value.bit_length() < 64):
            return value
        return guest.converter.to_lua(value)
    except Exception as error:
        raise guest.failure(error) from None


@native_entry
def _write(native: Native, depth: Depth, subject: Value, key: Value, value: Value) -> Results:
    guest = subject.payload if type(subject) is Userdata else None
    if type(guest) is not Guest or key not in guest.writable:
        return call_back(native, depth, (subject, key, value))
    try:
        setattr(guest.target, key, value if type(value) is int else guest.converter.to_python(value))
    except Exception as error:
        raise guest.failure(error) from None
    return None


READ_ATTRIBUTE = callback_builtin({2: _read})
WRITE_ATTRIBUTE = callback_builtin({3: _write})
