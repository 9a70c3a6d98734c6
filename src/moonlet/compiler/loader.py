"""The one way in for a chunk of any kind: source, precompiled or protected."""

from __future__ import annotations

from moonlet.bytecode.errors import ChunkError, binary_chunk_error
from moonlet.compiler import compile_in_stages
from moonlet.compiler.descent import without_breaks
from moonlet.dialects import LUA_53, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.descent import Stages

_BINARY_MARK = b"\x1b"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# A hint about a syntax error comes from only so much of the source, and of the message.
LONGEST_HINTED_SOURCE = 1 << 17
LONGEST_HINTED_MESSAGE = 500
LONGEST_PATH = 4096
# `require` puts a module's name and its path before a syntax error.
_LONGEST_PREAMBLE = 2 * LONGEST_PATH


class FailedChunk:
    """As much as a report needs of source that did not compile. It has a `place` if that is within its `source`."""

    __slots__ = ("_complaint", "line", "name", "place", "source")

    def __init__(self, error: ChunkError, source: str, chunk_name: str, dialect: Dialect) -> None:
        self.source = source[:LONGEST_HINTED_SOURCE]
        self.name = given_name(chunk_name, dialect)
        place = error.place
        self.line = None if place is None else place.line
        self.place = place if place is not None and place.offset < LONGEST_HINTED_SOURCE else None
        self._complaint: str = error.args[0][:LONGEST_HINTED_MESSAGE]

    def is_quoted_in(self, message: str) -> bool:
        """Whether it passes on the compiler's complaint, as those of `require` and `assert` do."""
        return self._complaint in message[: _LONGEST_PREAMBLE + len(self._complaint)]


def given_name(chunk_name: str | None, dialect: Dialect) -> str:
    """The name without its mark, and not shortened. A chunk that is named after its own text gets Lua's short form."""
    if chunk_name is not None and chunk_name.startswith(("@", "=")) and len(chunk_name) <= LONGEST_PATH:
        return chunk_name[1:]
    return dialect.short_source(chunk_name)


def load_chunk(
    data: bytes,
    chunk_name: str,
    mode: str = "bt",
    keys: ChunkKeys | None = None,
    charge: Charge | None = None,
    dialect: Dialect = LUA_53,
) -> Prototype:
    """The main function of a chunk, or ChunkError. `mode` is that of Lua's `load`."""
    return without_breaks(load_in_stages(data.decode("latin-1"), chunk_name, mode, keys, charge, dialect))


def is_source(content: str, mode: str) -> bool:
    """Whether a chunk, given as a Lua string, is text. Raises ChunkError if `mode` does not allow its kind."""
    mode = mode.partition("\0")[0]
    kind = "binary" if content.startswith("\x1b") else "text"
    if kind[0] not in mode:
        raise ChunkError(f"attempt to load a {kind} chunk (mode is '{mode}')")
    return kind == "text"


def load_in_stages(
    content: str, chunk_name: str, mode: str, keys: ChunkKeys | None, charge: Charge | None, dialect: Dialect
) -> Stages[Prototype]:
    is_text = is_source(content, mode)
    try:
        if is_text:
            return (yield from compile_in_stages(content, chunk_name, charge, dialect))
        from moonlet.bytecode.protection import read_chunk

        return read_chunk(content.encode("latin-1"), chunk_name, keys, charge, dialect)
    except ChunkError:
        from moonlet.bytecode.protection import has_damaged_marker

        if has_damaged_marker(content.encode("latin-1")):
            raise binary_chunk_error(chunk_name, "corrupted marker in protected chunk") from None
        raise


def strip_file_prefix(data: bytes, dialect: Dialect = LUA_53) -> bytes:
    """A file's content without its byte order mark and its `#!` line. Source keeps its line numbers."""
    if dialect.skips_byte_order_mark:
        data = data.removeprefix(_BYTE_ORDER_MARK)
    if not data.startswith(b"#"):
        return data
    rest = data.partition(b"\n")[2]
    return rest if rest.startswith(_BINARY_MARK) else b"\n" + rest
