"""`compile`, `Chunk` and the size of the code cache: code that belongs to no state."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, final

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler.loader import load_chunk
from moonlet.dialects import LUA_53, Dialect, dialect_of
from moonlet.embed.errors import LuaSyntaxError
from moonlet.embed.options import Version
from moonlet.embed.places import add_hint, locate_syntax_error
from moonlet.embed.tracebacks import hiding_own_frames
from moonlet.runtime.code_cache import CODE_CACHE, Bill, SharedChunk

if TYPE_CHECKING:
    from collections.abc import Callable

UNNAMED = "=<script>"


def chunk_name_for(name: str | None) -> str:
    if name is not None and not isinstance(name, str):
        raise TypeError(f"a chunk's name must be a str, not {type(name).__name__}")
    return UNNAMED if name is None else name if name.startswith(("=", "@")) else "@" + name


def check_source(source: object) -> None:
    if not isinstance(source, (str, bytes)):
        raise TypeError(f"Lua source must be str or bytes, not {type(source).__name__}")


@final
class Chunk:
    """Source that has been compiled, for `execute` and `load` in any state of its version. `compile` makes one."""

    __slots__ = ("_key", "_shared", "name", "source", "version")
    __module__ = "moonlet"
    source: str | bytes
    name: str | None
    version: Version
    # The source and the name as Lua strings, which is how a state with the default encoding would see them.
    _key: tuple[str, str]
    _shared: SharedChunk

    def __new__(cls, source: str | bytes, name: str | None = None, version: Version = "5.3") -> Chunk:
        check_source(source)
        dialect = dialect_of(version)
        data = source.encode("utf-8", "surrogateescape") if isinstance(source, str) else source
        content = data.decode("latin-1")
        chunk_name = chunk_name_for(name).encode("utf-8", "backslashreplace").decode("latin-1")
        shared = CODE_CACHE.find(content, chunk_name, dialect)
        if shared is None:
            bill = Bill(None)
            try:
                prototype = load_chunk(data, chunk_name, "t", charge=bill.charge, dialect=dialect)
            except ChunkError as problem:
                raise _syntax_error(problem, content, name, dialect) from None
            CODE_CACHE.add(content, chunk_name, shared := SharedChunk(prototype, bill, content))
        chunk = super().__new__(cls)
        fields = {"source": source, "name": name, "version": version, "_key": (content, chunk_name), "_shared": shared}
        for field, value in fields.items():
            object.__setattr__(chunk, field, value)
        return chunk

    def __setattr__(self, field: str, value: object) -> NoReturn:
        raise AttributeError("a Chunk cannot be changed")

    def __delattr__(self, field: str) -> NoReturn:
        raise AttributeError("a Chunk cannot be changed")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Chunk):
            return NotImplemented
        is_same_kind = self.version == other.version and isinstance(self.source, str) == isinstance(other.source, str)
        return is_same_kind and self._key == other._key

    def __hash__(self) -> int:
        return hash((self._key, self.version))

    def __repr__(self) -> str:
        language = "Lua" if self.version == LUA_53.version else f"Lua {self.version}"
        return f"<{language} chunk {chunk_name_for(self.name)[1:]!r}>"

    def __reduce__(self) -> tuple[Callable[..., Chunk], tuple[Any, ...]]:
        """As its source, so that a pickle holds no bytecode to trust, and opens in any later release."""
        return Chunk, (self.source, self.name, self.version)


def _syntax_error(problem: ChunkError, source: str, name: str | None, dialect: Dialect) -> LuaSyntaxError:
    from moonlet.embed.hints import syntax_hint

    error = LuaSyntaxError(problem.args[0].encode("latin-1").decode("utf-8", "backslashreplace"))
    error.chunk = chunk_name_for(name)[1:]
    locate_syntax_error(error, problem, source, "utf-8")
    if (hint := syntax_hint(source, dialect, place=problem.place)) is not None:
        add_hint(error, hint.worded(dialect, lambda hint: f'version="{hint.versions[0]}"'))
    return error


@hiding_own_frames
def compile(source: str | bytes, *, name: str | None = None, version: Version = "5.3") -> Chunk:
    """Compile source for any state of that `version`, or raise `LuaSyntaxError`. Messages show `name` as its file."""
    return Chunk(source, name, version)


def set_cache_size(size: int) -> int:
    """Empty the process's code cache, and bound it to about `size` bytes. 0 turns it off. Returns the previous size."""
    if type(size) is not int:
        raise TypeError(f"the cache size must be an int, not {type(size).__name__}")
    if size < 0:
        raise ValueError(f"the cache size must be 0 or more, not {size}")
    previous = CODE_CACHE.capacity
    CODE_CACHE.resize(size)
    return previous
