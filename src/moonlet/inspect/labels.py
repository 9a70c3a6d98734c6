"""Lua values as short, printable text. A script's strings get here as data and leave with nothing active in them."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING

from moonlet.dialects import LUA_53
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.walking import thread_frames
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.values import Closure, Native, Thread, Value, type_name
from moonlet.stdlib.text import scalar_text

if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

# A chunk's name and a line in it.
Site = tuple[str | None, int]

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_LONGEST_LABEL = 48
_KEPT_ENDS = 20
_LONGEST_CODE_POINT = 4
_MOST_JOINED = 8
_SKIN_TONES = range(0x1F3FB, 0x1F400)
_FLAG_LETTERS = range(0x1F1E6, 0x1F200)


def printable(text: str) -> str:
    """A Lua string read as UTF-8, with Lua's escapes for whatever a terminal would not simply show."""
    return "".join(character if character.isprintable() else _escape(character) for character in _decoded(text))


def _decoded(text: str) -> str:
    return text.encode("latin-1").decode(errors="surrogateescape")


def _escape(character: str) -> str:
    return _ESCAPES.get(character) or "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))


def quote(text: str) -> str:
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _quote_ends(text: str) -> str:
    head, tail = character_start(text, _KEPT_ENDS), character_start(text, len(text) - _KEPT_ENDS)
    return f"{quote(text[:head])}...{quote(text[tail:])}" if head < tail else quote(text)


def character_start(text: str, index: int) -> int:
    """Where a Lua string can be cut, at `index` or shortly before, without breaking what reads as one character."""
    if index >= len(text):
        return len(text)
    start, _ = _code_point_at(text, index)
    for _ in range(_MOST_JOINED):
        if start == 0 or not _joins_previous(text, start):
            break
        start, _ = _code_point_at(text, start - 1)
    return start


def _code_point_at(text: str, index: int) -> tuple[int, int]:
    """The start and the number of the code point that this byte is part of. An invalid byte stands alone."""
    for start in range(max(index - _LONGEST_CODE_POINT + 1, 0), index + 1):
        character = _decoded(text[start : start + _LONGEST_CODE_POINT])[0]
        if start + len(character.encode(errors="surrogateescape")) > index:
            break
    return start, ord(character)


def _joins_previous(text: str, start: int) -> bool:
    """True of an accent, a skin tone, and the second letter of a flag."""
    _, code = _code_point_at(text, start)
    if code in _FLAG_LETTERS:
        letters_before = takewhile(lambda letter: ord(letter) in _FLAG_LETTERS, reversed(_decoded(text[:start])))
        return sum(1 for _ in letters_before) % 2 == 1
    return code in _SKIN_TONES or unicodedata.category(chr(code)).startswith("M")


def label(value: Value, dialect: Dialect) -> str:
    """No addresses, so that the same run always reads the same."""
    if type(value) is str:
        return _quote_ends(value) if len(value) > _LONGEST_LABEL else quote(value)
    if (text := scalar_text(value, dialect)) is not None:
        return text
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
    return printable(source[1:] if source and source.startswith("@") else LUA_53.short_source(source))


def site_label(site: Site) -> str:
    source, line = site
    return f"{file_label(source)}:{line if line >= 0 else '?'}"
