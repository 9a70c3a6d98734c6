"""The `string` library. Patterns, `format` and `pack` have modules of their own."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import Function, check_integer
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.values import Closure, Intrinsic, Realm, Results, Value
from moonlet.stdlib.buffer import charge_string
from moonlet.stdlib.string.formatting import FORMATS, make_format
from moonlet.stdlib.string.iteration import make_gmatch
from moonlet.stdlib.string.packing import LAYOUTS, make_pack, make_packsize, make_unpack
from moonlet.stdlib.string.searching import PATTERNS, make_find, make_match
from moonlet.stdlib.string.substitution import TEMPLATES, make_gsub

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("string")
library.function(make_find(PATTERNS))
library.function(make_format(FORMATS))
gmatch = library.function(make_gmatch(PATTERNS))
library.function(make_gsub(PATTERNS, TEMPLATES))
library.function(make_match(PATTERNS))
library.function(make_pack(LAYOUTS))
library.function(make_packsize(LAYOUTS))
library.function(make_unpack(LAYOUTS))

_LONGEST_REPETITION = 2**31 - 1
_VALUES_PER_STEP = BYTES_PER_STEP // ARRAY_SLOT_SIZE


def open_library(state: State, realm: Realm) -> Table:
    return install(state, realm, library, {})


def install(state: State, realm: Realm, methods: Library, metamethods: Mapping[str, Value]) -> Table:
    """Make the library's table, and the metatable through which strings find it."""
    functions = state.new_record(methods.functions)
    realm.string_metatable = state.new_record({**metamethods, "__index": functions})
    return functions


@library.intrinsic(Intrinsic.STRING_LENGTH)
def len_(s: str) -> int:
    return len(s)


@library.intrinsic(Intrinsic.SUBSTRING)
def sub(state: State, s: str, i: int, j: int = -1) -> str:
    # Slicing measures the piece fastest, and copies no more than has been paid for once already.
    piece = s[i - 1 if i > 0 else i : j if j >= 0 else j + 1 or None]
    if len(piece) >= BYTES_PER_STEP:
        charge_string(state, len(piece))
    elif state.memory.is_counting and len(piece) > 1:  # Python keeps one copy of each shorter string.
        state.allocate(STRING_SIZE + len(piece))
    return piece


@library.intrinsic(Intrinsic.BYTE)
def byte(state: State, s: str, i: int = 1, j: int | None = None) -> Results:
    if j is None or j == i:
        if 0 < i <= len(s):
            return ord(s[i - 1])
        j = i
    piece = s[i - 1 if i > 0 else i : j if j >= 0 else j + 1 or None]
    if len(piece) >= _VALUES_PER_STEP:
        state.charge(len(piece) // _VALUES_PER_STEP)
        if len(piece) >= MAX_HEIGHT:
            raise LibraryError("stack overflow (string slice too long)")
        state.allocate(len(piece) * ARRAY_SLOT_SIZE)
    return tuple(piece.encode("latin-1"))


def make_char(check_code: Callable[[Value, int, Dialect], int], problem: str) -> Callable[..., str]:
    """`problem` is the complaint about a code that is no byte."""

    def char(state: State, *codes: Value) -> str:
        if len(codes) == 1 and type(code := codes[0]) is int and 0 <= code <= 255:
            return chr(code)
        if state.memory.is_counting or len(codes) >= _VALUES_PER_STEP:
            state.charge(len(codes) // _VALUES_PER_STEP, STRING_SIZE + len(codes))
        try:
            return bytes(codes).decode("latin-1")
        except (TypeError, ValueError) as error:
            pass_on_interruption(error)
        characters = []
        for position, value in enumerate(codes, 1):
            state.charge(1)
            code = check_code(value, position, state.dialect)
            if not 0 <= code <= 255:
                raise ArgumentError(position, problem)
            characters.append(chr(code))
        return "".join(characters)

    return char


library.intrinsic(Intrinsic.CHARACTER)(make_char(check_integer, "value out of range"))


@library.function
def lower(state: State, s: str) -> str:
    if state.memory.is_counting or len(s) >= BYTES_PER_STEP:
        charge_string(state, len(s))
    return s.lower() if s.isascii() else s.encode("latin-1").lower().decode("latin-1")


@library.function
def upper(state: State, s: str) -> str:
    if state.memory.is_counting or len(s) >= BYTES_PER_STEP:
        charge_string(state, len(s))
    return s.upper() if s.isascii() else s.encode("latin-1").upper().decode("latin-1")


@library.function
def reverse(state: State, s: str) -> str:
    charge_string(state, len(s))
    return s[::-1]


@library.function
def rep(state: State, s: str, n: int, separator: str = "") -> str:
    length = (len(s) + len(separator)) * n
    if length <= 0:
        return ""
    if length > _LONGEST_REPETITION:
        raise LibraryError("resulting string too large")
    if state.memory.is_counting or length >= BYTES_PER_STEP:
        charge_string(state, length - len(separator))
    return (s + separator) * (n - 1) + s if separator else s * n


@library.function
def dump(state: State, function: Function, strip: bool = False) -> str:
    from moonlet.bytecode.dump import dump as dump_prototype

    if type(function) is not Closure:
        raise LibraryError("unable to dump given function")
    pending = [function.routine.prototype]
    length = 0
    while pending:
        prototype = pending.pop()
        state.charge(len(prototype.code) + len(prototype.constants))
        # Nested functions share the name of an upvalue, but each writes it out.
        length += 0 if strip else sum(len(origin.name or "") for origin in prototype.upvalues)
        pending += prototype.children
    state.allocate(length)
    chunk = dump_prototype(function.routine.prototype, strip)
    charge_string(state, len(chunk) - length)
    return chunk.decode("latin-1")
