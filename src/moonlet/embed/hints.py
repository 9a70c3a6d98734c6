"""Which other versions of Lua have the syntax or the function that a script failed for want of.

A hint is for whoever runs the script, and never a part of Lua's message. This module gives the facts, and each caller
adds its own way to choose a version. The commands use it too, so it imports nothing else of `embed`.
"""

from __future__ import annotations

import re
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler import compile_source
from moonlet.compiler.loader import LONGEST_HINTED_MESSAGE, LONGEST_HINTED_SOURCE
from moonlet.dialects import VERSIONS, Dialect, dialect_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.bytecode.metering import Charge
    from moonlet.runtime.state import State

_NAMES_BY_VERSIONS = {
    ("5.1",): """
        bit gcinfo getfenv loadstring module newproxy setfenv unpack debug.getfenv debug.setfenv
        math.atan2 math.cosh math.frexp math.ldexp math.log10 math.mod math.pow math.sinh math.tanh
        package.loaders package.seeall string.gfind table.foreach table.foreachi table.getn table.maxn table.setn
    """,
    ("5.3", "5.4"): """
        rawlen utf8 coroutine.isyieldable debug.getuservalue debug.setuservalue debug.upvalueid debug.upvaluejoin
        math.maxinteger math.mininteger math.tointeger math.type math.ult package.searchers package.searchpath
        table.move table.pack table.unpack string.pack string.packsize string.unpack
    """,
    ("5.4",): "warn coroutine.close debug.setcstacklimit",
}
# The versions that have each library, or member of one, that some other version lacks.
VERSIONS_WITH = {name: versions for versions, names in _NAMES_BY_VERSIONS.items() for name in names.split()}

_OPTIONAL_MODULES = ("bit",)
_MODULES = (*_OPTIONAL_MODULES, "utf8")
# A variable with one of these names is seldom a copy of the library's function.
_EVERYDAY_WORDS = ("close", "mod", "module", "move", "type")

# Patterns are left as text: `re` compiles them on first use.
_VARIABLE = r"(global|field|method|local|upvalue) '(\w+)'"
_MISSING_NAME = (
    rf"attempt to [a-z ]+ a nil value \({_VARIABLE}\)",
    rf"attempt to [a-z ]+ {_VARIABLE} \(a nil value\)",
    r"(module) '(\w+)' not found",
)
_STRING_GIVEN_TO_LOAD = "bad argument #1 to 'load' (function expected, got string)"
# A stray `goto` or `break` is reported at the end of its function, with its own line in the text.
_LINE_OF_JUMP = r"(?:goto|break).*? at line (\d+)"

# `require` puts a module's name and its path before a syntax error.
_LONGEST_PREAMBLE = 8192


class Hint(NamedTuple):
    """`subject` is what `versions` have, such as "setfenv" or "this syntax". The oldest version is first."""

    subject: str
    versions: tuple[str, ...]

    def __str__(self) -> str:
        return f"Lua {' and '.join(self.versions)} {'has' if len(self.versions) == 1 else 'have'} {self.subject}"

    @property
    def is_optional_module(self) -> bool:
        return self.subject in _OPTIONAL_MODULES

    def worded(self, dialect: Dialect, way_to_choose: str) -> str:
        if dialect.version in self.versions:
            return f"hint: the module {self.subject} is not open; use {way_to_choose}"
        return f"hint: this is Lua {dialect.version}, but {self}; use {way_to_choose}"


def error_hint(message: str, state: State, charge: Charge | None = None) -> Hint | None:
    """For the message of an error that nothing caught. It may be about a chunk that the script tried to load."""
    complaint, source = state.failed_chunk or ("", None)
    if source is not None and complaint in message[: _LONGEST_PREAMBLE + len(complaint)]:
        return syntax_hint(source, state.dialect, charge)
    return function_hint(message, state.dialect)


def function_hint(message: str, dialect: Dialect) -> Hint | None:
    """For the message of a run-time error. A standard function gets no hint where a sandbox leaves it out."""
    message = message[:LONGEST_HINTED_MESSAGE]
    if _STRING_GIVEN_TO_LOAD in message:
        return Hint("a load that takes a string", ("5.3", "5.4"))
    for pattern in _MISSING_NAME:
        if found := re.search(pattern, message):
            meant = _names_meant(found[1], found[2], is_called=found[0].startswith("attempt to call"))
            names = [name for name in meant if name in _OPTIONAL_MODULES or dialect.version not in VERSIONS_WITH[name]]
            if names:
                return Hint(" and ".join(names), VERSIONS_WITH[names[0]])
    return None


def _names_meant(kind: str, word: str, is_called: bool) -> Iterator[str]:
    """A message does not say whose field it was, nor where a variable got its value, as in `local f = table.f`."""
    for name in VERSIONS_WITH:
        library, _, member = name.rpartition(".")
        if member == word and (
            (kind == "global" and not library)
            or (kind == "field" and library and (is_called or word not in _EVERYDAY_WORDS))
            or (kind == "method" and library == "string")
            or (kind == "module" and name in _MODULES)
            or (kind in ("local", "upvalue") and word not in _EVERYDAY_WORDS)
        ):
            yield name


def syntax_hint(source: str, dialect: Dialect, charge: Charge | None = None) -> Hint | None:
    """For a chunk that did not load, given as a Lua string. `charge` is paid for the work, and may raise to stop it.

    The versions named are those that get furthest, so an unrelated mistake on a later line does not hide the hint.
    """
    if source.startswith("\x1b"):
        return None
    source = source[:LONGEST_HINTED_SOURCE]
    own_line, _ = _first_mistake(source, dialect, charge)
    if own_line == inf:
        return None
    others = [version for version in VERSIONS if version != dialect.version]
    lines = {version: _first_mistake(source, dialect_of(version), charge)[1] for version in others}
    furthest = max(lines.values())
    if furthest <= own_line:
        return None
    versions = tuple(version for version in others if lines[version] == furthest)
    # If an older one takes it too, that is for want of a check: 5.1 reads any escape, such as 5.4's `\u{7FFFFFFF}`.
    return Hint("this syntax", tuple(version for version in versions if version > dialect.version) or versions)


def _first_mistake(source: str, dialect: Dialect, charge: Charge | None) -> tuple[float, float]:
    """The line on which it is noticed and the line that it is on. Both are infinite if there is none."""
    try:
        compile_source(source, "=", charge, dialect)
    except ChunkError as problem:
        message = problem.args[0][:LONGEST_HINTED_MESSAGE].partition(" near ")[0]
        position, jump = re.match(r":(\d+):", message), re.search(_LINE_OF_JUMP, message)
        noticed = int(position[1]) if position else 0
        return noticed, int(jump[1]) if jump else noticed
    return inf, inf
