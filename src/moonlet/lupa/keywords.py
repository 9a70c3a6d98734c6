"""Keyword arguments, for which Lua has only tables."""

from __future__ import annotations

from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

from moonlet.embed.copying import entries_of
from moonlet.lupa.proxies import LuaTable
from moonlet.runtime.tables.access import raw_length

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from moonlet.lupa.bridge import Bridge
    from moonlet.runtime.tables.table import Table

Outcome = TypeVar("Outcome")


class Arguments:
    """What a table stands for in a call: its sequence by position, and its string keys by name."""

    __slots__ = ("named", "positional")

    def __init__(self, bridge: Bridge, table: Table) -> None:
        length = raw_length(table)
        by_position: dict[int, Any] = {}
        self.named: dict[str, Any] = {}
        for key, value in entries_of(bridge.state, table):
            bridge.state.charge(1)
            if type(key) is str:
                self.named[bridge.name_to_python(key)] = bridge.to_python(value)
            elif type(key) is not int:
                raise TypeError("table key is neither an integer nor a string")
            elif 1 <= key <= length:
                by_position[key] = bridge.to_python(value)
            else:
                raise IndexError("table index out of range")
        # A table with holes can be far longer than it is full.
        bridge.state.charge(length - len(by_position))
        self.positional = [*map(by_position.get, range(1, length + 1))]


def spread_arguments(given: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
    """The arguments of a call, with each `python.args` among them taken apart."""
    positional: list[Any] = []
    named: dict[str, Any] = {}
    for argument in given:
        if type(argument) is not Arguments:
            positional.append(argument)
            continue
        positional += argument.positional
        for name, value in argument.named.items():
            if name in named:
                raise TypeError(f"function() got multiple values for keyword argument {name!r}")
            named[name] = value
    return positional, named


def unpacks_lua_table(func: Callable[..., Outcome]) -> Callable[..., Outcome]:
    """Let Lua call `func{1, b = 2}` as well as `func(1, 2)`. A table can then not be its only argument."""

    @wraps(func)
    def unpacking(*arguments: Any) -> Outcome:
        positional, named = _unpack_lone_table(arguments)
        return func(*positional, **named)

    return unpacking


def unpacks_lua_table_method(meth: Callable[..., Outcome]) -> Callable[..., Outcome]:
    """`unpacks_lua_table` for a method."""

    @wraps(meth)
    def unpacking(self: Any, *arguments: Any) -> Outcome:
        positional, named = _unpack_lone_table(arguments)
        return meth(self, *positional, **named)

    return unpacking


def _unpack_lone_table(arguments: tuple[Any, ...]) -> tuple[Iterable[Any], dict[str, Any]]:
    if len(arguments) != 1 or type(arguments[0]) is not LuaTable:
        return arguments, {}
    anchor = arguments[0].__lua__
    unpacked = anchor.bridge.host.perform(Arguments, anchor.bridge, anchor.value)
    return unpacked.positional, unpacked.named
