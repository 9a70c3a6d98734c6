"""Lua 5.1's `string` library. It reads counts and character codes as 32-bit integers, but positions as 64-bit ones."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import Function, check_small_integer, small_integer
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Intrinsic, Realm, Results, Value
from moonlet.stdlib import string as common
from moonlet.stdlib.buffer import charge_string
from moonlet.stdlib.string.cache import Cache
from moonlet.stdlib.string.formatting import make_format
from moonlet.stdlib.string.iteration import make_gmatch
from moonlet.stdlib.string.searching import make_find, make_match
from moonlet.stdlib.string.substitution import Template, make_gsub

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table
    from moonlet.stdlib.string.cache import Parser

# A C function's stack has 8000 slots, and the arguments of `byte` take three.
_MOST_BYTES = 7997


class _Template(Template):
    __slots__ = ()

    def _unescape(self, letter: str) -> str:
        """Any character stands for itself. After the last, C finds a zero byte."""
        return letter or "\0"


def _pattern_class() -> Parser:
    from moonlet.stdlib.lua51.string.patterns import Pattern51

    return Pattern51


def _format_class() -> Parser:
    from moonlet.stdlib.lua51.string.directives import Format51

    return Format51


def _text_of(state: State, value: Value) -> str | None:
    return to_string(value, state.dialect)


PATTERNS = Cache(_pattern_class)
FORMATS = Cache(_format_class)

library = common.library.variant(without="pack packsize unpack")
library.intrinsic(Intrinsic.CHARACTER)(common.make_char(check_small_integer, "invalid value"))
library.function(make_find(PATTERNS, clamps_start=True))
library.function(make_format(FORMATS, _text_of))
library.function(make_gmatch(PATTERNS))
library.function(make_gsub(PATTERNS, Cache(lambda: _Template), has_small_count=True))
library.function(make_match(PATTERNS, clamps_start=True))
library.functions["gfind"] = library.functions["gmatch"]


def open_library(state: State, realm: Realm) -> Table:
    return common.install(state, realm, library, {})


@library.intrinsic(Intrinsic.BYTE)
def byte(state: State, s: str, i: int = 1, j: int | None = None) -> Results:
    if j is None and 0 < i <= len(s):
        return ord(s[i - 1])
    codes = common.byte(state, s, i, j)
    if type(codes) is tuple and len(codes) > _MOST_BYTES:
        raise LibraryError("stack overflow (string slice too long)")
    return codes


@library.function
def rep(state: State, s: str, n: int) -> str:
    if not 0 <= n < 2**31:
        n = max(small_integer(n), 0)
    if state.memory.is_counting or len(s) * n >= BYTES_PER_STEP:
        charge_string(state, len(s) * n)
    return s * n


@library.function
def dump(state: State, function: Function) -> str:
    return common.dump(state, function)
