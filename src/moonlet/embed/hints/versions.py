"""Which other versions of Lua have the syntax or the function that a script failed for want of."""

from __future__ import annotations

import re
from math import inf
from typing import TYPE_CHECKING

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler import compile_source
from moonlet.compiler.loader import LONGEST_HINTED_MESSAGE, LONGEST_HINTED_SOURCE
from moonlet.dialects import VERSIONS, Dialect, dialect_of
from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.messages import missing_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge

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
_LAST_WORDS = {name.rpartition(".")[2] for name in VERSIONS_WITH}

_OPTIONAL_MODULES = ("bit",)
_MODULES = (*_OPTIONAL_MODULES, "utf8")
# A variable with one of these names is seldom a copy of the library's function.
_EVERYDAY_WORDS = ("close", "mod", "module", "move", "type")

_STRING_GIVEN_TO_LOAD = "bad argument #1 to 'load' (function expected, got string)"
# A stray `goto` or `break` is reported at the end of its function, with its own line in the text.
_LINE_OF_JUMP = r"(?:goto|break).*? at line (\d+)"


def function_hint(message: str, dialect: Dialect) -> Hint | None:
    """For the message of a run-time error. A standard function gets no hint where a sandbox leaves it out."""
    if _STRING_GIVEN_TO_LOAD in message:
        return Hint("a load that takes a string", ("5.3", "5.4"))
    if (missing := missing_name(message)) is not None and missing.name in _LAST_WORDS:
        meant = _names_meant(missing.kind, missing.name, is_called=missing.action == "call")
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


def grammar_hint(source: str, place: Place, dialect: Dialect, charge: Charge | None) -> Hint | None:
    """The versions named are those that get furthest, so an unrelated mistake on a later line does not hide this."""
    if place.offset >= LONGEST_HINTED_SOURCE:
        return None
    others = [version for version in VERSIONS if version != dialect.version]
    lines = {version: _line_of_mistake(source, dialect_of(version), charge) for version in others}
    furthest = max(lines.values())
    if furthest <= place.line:
        return None
    versions = tuple(version for version in others if lines[version] == furthest)
    # If an older one takes it too, that is for want of a check: 5.1 reads any escape, such as 5.4's `\u{7FFFFFFF}`.
    return Hint("this syntax", tuple(version for version in versions if version > dialect.version) or versions)


def _line_of_mistake(source: str, dialect: Dialect, charge: Charge | None) -> float:
    if (place := first_error(source, dialect, charge)) is None:
        return inf
    jump = re.search(_LINE_OF_JUMP, place.problem[:LONGEST_HINTED_MESSAGE])
    return int(jump[1]) if jump else place.line


def first_error(source: str, dialect: Dialect, charge: Charge | None) -> Place | None:
    """Long source is cut, which can make an error of its own at the end."""
    try:
        compile_source(source[:LONGEST_HINTED_SOURCE], "=", charge, dialect)
    except ChunkError as problem:
        return problem.place
    return None
