"""Python callables as Lua functions."""

from __future__ import annotations

from functools import partial
from inspect import isawaitable
from types import MethodType
from typing import TYPE_CHECKING, Any

from moonlet.embed.plain import plain_size
from moonlet.interpreter.pauses import abandon
from moonlet.runtime.calls.natives import declare
from moonlet.runtime.signals import Await
from moonlet.runtime.stack.readers import native_entry
from moonlet.runtime.values import FALSE, MANY, TRUE, Builtin, Entry, Native, Results, Value

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from moonlet.embed.host import Host
    from moonlet.embed.validation.calls import Declaration, Tool
    from moonlet.runtime.signals import Ask, ScriptError
    from moonlet.runtime.state import Depth

_NO_NAMES: Mapping[Value, Value] = {}
_NEVER_AWAITABLE = (tuple, list, dict, str)
# The attribute in which a typed function has its `Declaration`.
DECLARATION = "__moonlet_declaration__"


class Guest:
    """The payload of a function or a userdata that stands for a Python object. `value` is that Lua value.

    It is a `natives.HostFunction`, so that compiled code can call `target` without an entry.
    """

    __slots__ = ("__weakref__", "converter", "host", "readable", "target", "tool", "value", "writable")
    value: Value

    def __init__(self, host: Host, target: Any) -> None:
        self.host = host
        self.converter = host.converter
        self.target = target
        self.tool: Tool | None = None  # For a typed function.
        # By key: whether an exposed attribute is plain data, or else the function of a method. See attributes.py.
        self.readable = self.writable = _NO_NAMES

    def finish(self, returned: Any) -> Results:
        host = self.host
        if host.allowance.is_alert:
            try:
                host.check_allowance()
            except BaseException:
                abandon(returned)
                raise
        if type(returned) is bool:
            return TRUE if returned else FALSE
        size = plain_size(returned, host.plain_bits)
        if size is not None:
            host.state.memory.credit -= size
            return returned
        if type(returned) not in _NEVER_AWAITABLE and isawaitable(returned):
            raise Await(returned)
        return self.converter.results_to_lua(returned)

    def size_of_copies(self, arguments: Iterable[Value]) -> int:
        """A character of Python's takes up to four bytes, so the middle is taken."""
        texts = {id(value): value for value in arguments if type(value) is str}.values()
        if self.converter.plain_text:
            return sum(2 * len(text) for text in texts if not text.isascii())
        return sum(map(len, texts))

    def failure(self, error: Exception) -> ScriptError | Ask:
        return self.host.reporter.script_error(error)


def declaration_of(function: object) -> Declaration | None:
    """Not by `getattr`, to which a proxy would make up an answer."""
    if type(function) is partial and (inner := declaration_of(function.func)) is not None:
        return inner.of_partial(function)
    plain = function.__func__ if type(function) is MethodType else function
    declaration: Declaration | None = getattr(plain, "__dict__", _NO_NAMES).get(DECLARATION)
    return declaration


def new_callback(host: Host, function: Callable[..., Any], builtin: Builtin | None = None) -> Native:
    guest = Guest(host, function)
    native = guest.value = Native(builtin or _CALLBACK, None, guest)
    return native


@native_entry
def _call(native: Native, depth: Depth, *rest: Value) -> Results:
    return call_back(native, depth, rest)


def call_back(native: Native, depth: Depth, rest: Sequence[Value]) -> Results:
    guest, state = native.payload, depth.state
    state.stack.entry = depth.inner
    try:
        return guest.finish(guest.target(*guest.converter.arguments_to_python(rest)))
    except Exception as error:
        raise guest.failure(error) from None
    finally:
        state.stack.entry = state.stack.no_room


# Compiled code needs an entry too, for a metamethod, a comparator or a `pcall`. These are their usual counts.
@native_entry
def _call_with_one(native: Native, depth: Depth, a: Value) -> Results:
    guest, state = native.payload, depth.state
    function = guest.target
    state.stack.entry = depth.inner
    try:
        return guest.finish(function(guest.converter.to_python(a)))
    except Exception as error:
        raise guest.failure(error) from None
    finally:
        state.stack.entry = state.stack.no_room


@native_entry
def _call_with_two(native: Native, depth: Depth, a: Value, b: Value) -> Results:
    guest, state = native.payload, depth.state
    function, converter = guest.target, guest.converter
    state.stack.entry = depth.inner
    try:
        return guest.finish(function(converter.to_python(a), converter.to_python(b)))
    except Exception as error:
        raise guest.failure(error) from None
    finally:
        state.stack.entry = state.stack.no_room


def callback_builtin(entries: Mapping[int, Entry]) -> Builtin:
    """The code of callbacks that have `entries` of their own for some counts of arguments."""
    builtin = declare("host.callback", _call)
    builtin.calls_host = True
    builtin.entries[:] = [entries.get(count, _call) for count in range(MANY + 1)]
    return builtin


_CALLBACK = callback_builtin({1: _call_with_one, 2: _call_with_two})
