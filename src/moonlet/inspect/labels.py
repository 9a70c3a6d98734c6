"""Lua values as short, printable text. A script's strings get here as data and leave with nothing active in them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING

from moonlet.bytecode.prototype import short_source
from moonlet.numeric.numerals import format_number
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.values import Boolean, Closure, Native, Thread, Value, type_name

if TYPE_CHECKING:
    from moonlet.runtime.state import State

# A chunk's name and a line in it.
Site = tuple[str | None, int]

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_LONGEST_LABEL = 48
_KEPT_ENDS = 20


def printable(text: str) -> str:
    """A Lua string read as UTF-8, with Lua's escapes for whatever a terminal would not simply show."""
    decoded = text.encode("latin-1").decode(errors="surrogateescape")
    return "".join(character if character.isprintable() else _escape(character) for character in decoded)


def _escape(character: str) -> str:
    return _ESCAPES.get(character) or "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))


def quote(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def label(value: Value) -> str:
    """No addresses, so that the same run always reads the same."""
    if type(value) is str:
        is_long = len(value) > _LONGEST_LABEL
        return f"{quote(value[:_KEPT_ENDS])}...{quote(value[-_KEPT_ENDS:])}" if is_long else quote(value)
    if type(value) is int or type(value) is float:
        return format_number(value)
    if value is None:
        return "nil"
    if type(value) is Boolean:
        return repr(value)
    if type(value) is Closure:
        prototype = value.routine.prototype
        return f"<function {site_label((prototype.source, prototype.first_line))}>"
    if type(value) is Native and value.routine.name:
        return f"<function {value.routine.name.removeprefix('_G.')}>"
    if isinstance(value, NodeTable) and value.serial_number:
        return f"<table {value.serial_number}>"
    return f"<{type_name(value)}>"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def common_length(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items the two have in common at their start."""
    return sum(takewhile(bool, map(eq, one, other)))


def current_site(state: State) -> Site | None:
    """Where the innermost Lua function is. A coroutine may have none."""
    thread: Thread | None = state.thread
    while thread is not None:
        for frame in thread_frames(state, thread):
            if type(frame) is LuaFrame:
                return site_of(frame)
        thread = thread.resumer
    return None


def site_of(frame: LuaFrame) -> Site:
    prototype = frame.function.routine.prototype
    return prototype.source, prototype.line_at(frame.pc)


def file_label(source: str | None) -> str:
    """Unlike an error message, this never shortens a path."""
    return printable(source[1:] if source and source.startswith("@") else short_source(source))


def site_label(site: Site) -> str:
    source, line = site
    return f"{file_label(source)}:{line if line >= 0 else '?'}"
