"""Reading and writing the members that the host has listed, in one Python frame.

No code of the host's runs for an attribute that is plain data, so that needs no look at the clock afterwards.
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


def attributes_of(kind: type, names: Iterable[str]) -> dict[Value, Value]:
    """For those of `names` that are the same in Lua: whether each is a slot or an entry of an instance's dict."""
    members = {name: member for base in reversed(kind.__mro__[:-1]) for name, member in vars(base).items()}
    has_hooks = not _ACCESS_HOOKS.isdisjoint(members)
    return {
        name: not has_hooks
        and (type(member := members.get(name)) is MemberDescriptorType or not _is_descriptor(member))
        for name in names
        if name.isascii()
    }


def _is_descriptor(member: object) -> bool:
    return hasattr(type(member), "__get__") or hasattr(type(member), "__set__")


@native_entry
def _read(native: Native, depth: Depth, subject: Value, key: Value) -> Results:
    guest = subject.payload if type(subject) is Userdata else None
    if type(guest) is not Guest or (access := guest.readable.get(key)) is None:
        return call_back(native, depth, (subject, key))
    if access is not True:  # Not plain data, so a property or a method.
        return _read_through_code(guest, depth, key) if access is False else access
    try:
        value = getattr(guest.target, key)
        if type(value) is float or (type(value) is int and value.bit_length() < guest.host.plain_bits):
            return value
        return guest.converter.to_lua(value)
    except Exception as error:
        raise guest.failure(error) from None


def _read_through_code(guest: Guest, depth: Depth, name: str) -> Value:
    stack = depth.state.stack
    stack.entry = depth.inner
    try:
        value = getattr(guest.target, name)
        if guest.host.allowance.is_alert:
            guest.host.check_allowance()
        return guest.converter.to_lua(value)
    except Exception as error:
        raise guest.failure(error) from None
    finally:
        stack.entry = stack.no_room


@native_entry
def _write(native: Native, depth: Depth, subject: Value, key: Value, value: Value) -> Results:
    guest = subject.payload if type(subject) is Userdata else None
    if type(guest) is not Guest or not guest.writable.get(key):
        return call_back(native, depth, (subject, key, value))
    try:
        setattr(guest.target, key, value if type(value) is int else guest.converter.to_python(value))
    except Exception as error:
        raise guest.failure(error) from None
    return None


READ_ATTRIBUTE = callback_builtin({2: _read})
WRITE_ATTRIBUTE = callback_builtin({3: _write})
