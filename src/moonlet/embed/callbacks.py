"""Python callables as Lua functions.

Scripts call these in loops, so there is an entry for each small count of arguments, with the usual values
converted inline. No `Exception` may leave an entry: compiled code would take it for a failed guard.
"""

from __future__ import annotations

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

from moonlet.embed.host import SHORT_STRING_SIZE
from moonlet.interpreter.driver import abandon
from moonlet.runtime.natives import Builtin
from moonlet.runtime.signals import Await
from moonlet.runtime.sizes import BYTES_PER_STEP
from moonlet.runtime.stack import native_entry
from moonlet.runtime.values import FALSE, MANY, TRUE, Native, Results, Value

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.embed.host import Host
    from moonlet.runtime.state import Level


class Guest:
    """The payload of a function or a userdata that stands for a Python object. `value` is that Lua value."""

    __slots__ = ("__weakref__", "host", "target", "value")
    value: Value

    def __init__(self, host: Host, target: Any) -> None:
        self.host = host
        self.target = target


def new_callback(host: Host, function: Callable[..., Any]) -> Native:
    guest = Guest(host, function)
    native = guest.value = Native(_CALLBACK, None, guest)
    return native


def _finish(host: Host, returned: Any) -> Results:
    if host.allowance.is_alert:
        try:
            host.check_allowance()
        except BaseException:
            abandon(returned)
            raise
    kind = type(returned)
    if returned is None or kind is float:
        return returned
    if kind is bool:
        return TRUE if returned else FALSE
    if kind is str and len(returned) < BYTES_PER_STEP and returned.isascii():
        host.state.credit -= SHORT_STRING_SIZE
        return returned
    if isinstance(returned, Awaitable):
        raise Await(returned)
    return host.converter.results_to_lua(returned)


@native_entry
def _call_with_none(native: Native, level: Level) -> Results:
    guest, state = native.payload, level.state
    host, outer = guest.host, state.level
    state.level = level.inner
    try:
        function = guest.target
        returned = function()
        is_plain = -0x3FFFFFFF <= returned <= 0x3FFFFFFF if type(returned) is int else returned is None
        return returned if is_plain and not host.allowance.is_alert else _finish(host, returned)
    except Exception as error:
        raise host.reporter.script_error(error) from None
    finally:
        state.level = outer


@native_entry
def _call_with_one(native: Native, level: Level, a: Value) -> Results:
    guest, state = native.payload, level.state
    host, outer = guest.host, state.level
    state.level = level.inner
    try:
        function = guest.target
        if type(a) is int or type(a) is float or (type(a) is host.converter.plain_text and a.isascii()):
            returned = function(a)
        else:
            returned = function(host.converter.to_python(a))
        is_plain = -0x3FFFFFFF <= returned <= 0x3FFFFFFF if type(returned) is int else returned is None
        return returned if is_plain and not host.allowance.is_alert else _finish(host, returned)
    except Exception as error:
        raise host.reporter.script_error(error) from None
    finally:
        state.level = outer


@native_entry
def _call_with_two(native: Native, level: Level, a: Value, b: Value) -> Results:
    guest, state = native.payload, level.state
    host, outer = guest.host, state.level
    state.level = level.inner
    try:
        function = guest.target
        if (type(a) is int or type(a) is float or (type(a) is host.converter.plain_text and a.isascii())) and (
            type(b) is int or type(b) is float or (type(b) is host.converter.plain_text and b.isascii())
        ):
            returned = function(a, b)
        else:
            returned = function(host.converter.to_python(a), host.converter.to_python(b))
        is_plain = -0x3FFFFFFF <= returned <= 0x3FFFFFFF if type(returned) is int else returned is None
        return returned if is_plain and not host.allowance.is_alert else _finish(host, returned)
    except Exception as error:
        raise host.reporter.script_error(error) from None
    finally:
        state.level = outer


@native_entry
def _call_with_three(native: Native, level: Level, a: Value, b: Value, c: Value) -> Results:
    guest, state = native.payload, level.state
    host, outer = guest.host, state.level
    state.level = level.inner
    try:
        function, converter = guest.target, host.converter
        text = converter.plain_text
        returned = function(
            a if type(a) is int or type(a) is float or (type(a) is text and a.isascii()) else converter.to_python(a),
            b if type(b) is int or type(b) is float or (type(b) is text and b.isascii()) else converter.to_python(b),
            c if type(c) is int or type(c) is float or (type(c) is text and c.isascii()) else converter.to_python(c),
        )
        is_plain = -0x3FFFFFFF <= returned <= 0x3FFFFFFF if type(returned) is int else returned is None
        return returned if is_plain and not host.allowance.is_alert else _finish(host, returned)
    except Exception as error:
        raise host.reporter.script_error(error) from None
    finally:
        state.level = outer


@native_entry
def _call_with_any(native: Native, level: Level, *rest: Value) -> Results:
    guest, state = native.payload, level.state
    host, outer = guest.host, state.level
    state.level = level.inner
    try:
        return _finish(host, guest.target(*host.converter.arguments_to_python(rest)))
    except Exception as error:
        raise host.reporter.script_error(error) from None
    finally:
        state.level = outer


_CALLBACK = Builtin("host.callback", _call_with_any)
_CALLBACK.entries[: MANY + 1] = [_call_with_any] * (MANY + 1)
_CALLBACK.entries[:4] = _call_with_none, _call_with_one, _call_with_two, _call_with_three
