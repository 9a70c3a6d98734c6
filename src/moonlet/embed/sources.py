"""From what the host gives as source to a function in a state."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler.descent import without_breaks
from moonlet.embed.chunks import Chunk, check_source, chunk_name_for
from moonlet.interpreter import loading

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.embed.conversion import Conversion
    from moonlet.embed.host import Host
    from moonlet.runtime.values import Closure, Realm

# How a chunk starts that opens only if it was made with the state's key.
_PROTECTED_MARK = b"\x1bMoonlet\n"


class Sources:
    """The options of `Lua` that bear on loading. Binary chunks load only if it `is_trusted`, or with its `keys`."""

    def __init__(
        self,
        host: Host,
        conversion: Conversion,
        is_trusted: bool,
        keys: ChunkKeys | None = None,
        decoder: Callable[[bytes, str], bytes] | None = None,
    ) -> None:
        self._host = host
        self._conversion = conversion
        self._is_trusted = is_trusted
        self._keys = keys
        self._decoder = decoder

    def as_bytes(self, source: str | bytes) -> bytes:
        check_source(source)
        return self._conversion.to_bytes(source)

    def decode(self, content: str | bytes, chunk_name: str | bytes) -> bytes:
        assert self._decoder is not None
        to_bytes = self._conversion.to_bytes
        name = to_bytes(chunk_name).decode(self._conversion.encoding, "surrogateescape")
        decoded = self._decoder(to_bytes(content), name)
        if not isinstance(decoded, bytes):
            raise TypeError(f"the decoder must return bytes, not {type(decoded).__name__}")
        return decoded

    def vouched_name(self, name: str) -> str:
        chunk_name = self._conversion.encode(chunk_name_for(name))
        self._host.reporter.vouch_for(chunk_name)
        return chunk_name

    def compile(
        self, source: str | bytes | Chunk, name: str | None, realm: Realm | None = None, margin: int = 0
    ) -> Closure:
        """For a job. `margin` counts the characters that `eval` has put before the host's text."""
        state = self._host.state
        chunk = source if isinstance(source, Chunk) else None
        if isinstance(source, Chunk):
            if source.version != (version := state.dialect.version):
                raise ValueError(
                    f"a Chunk of Lua {source.version} cannot run in a state of Lua {version}: "
                    f'compile it with version="{version}"'
                )
            name = source.name if name is None else name
            source = source.source
        data, name = self.as_bytes(source), chunk_name_for(name)
        if self._decoder is not None and isinstance(source, bytes) and chunk is None:
            data = self.decode(data, name)
        content, chunk_name = data.decode("latin-1"), self.vouched_name(name)
        mode = "bt" if self._is_trusted or data.startswith(_PROTECTED_MARK) else "t"
        known = chunk._shared if chunk is not None and chunk._key == (content, chunk_name) else None
        try:
            return without_breaks(loading.load(state, content, chunk_name, mode, self._keys, known, realm=realm))
        except ChunkError as problem:
            raise self._host.reporter.syntax_error(problem, content, chunk_name, margin=margin) from None


def chunk_keys(key: bytes | None, opcode_key: str | None) -> ChunkKeys | None:
    if key is None and opcode_key is None:
        return None
    if not isinstance(key, bytes | None) or not isinstance(opcode_key, str | None):
        raise TypeError("key must be bytes, and opcode_key a str")
    from moonlet.bytecode.protection import ChunkKeys

    return ChunkKeys(key, opcode_key)
