"""`Lua`, a state as a Python program sees it."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING, Any, Self, TypeVar

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler.descent import without_breaks
from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.embed.callbacks import new_callback
from moonlet.embed.chunks import UNNAMED, Chunk, check_source, chunk_name_for
from moonlet.embed.conversion import Conversion
from moonlet.embed.handles import Function, Table
from moonlet.embed.host import NOT_LOADED, Host
from moonlet.embed.limits import Limits
from moonlet.embed.objects import checked_names, expose
from moonlet.embed.tracebacks import hide_own_frames, hiding_own_frames
from moonlet.interpreter import loading
from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.stdlib import open_libraries
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.package import preloaded

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.embed.profiling import Profile
    from moonlet.runtime.values import Closure

Subject = TypeVar("Subject")

_NO_LIMITS = Limits()
# How a chunk starts that opens only if it was made with the state's key.
_PROTECTED_MARK = b"\x1bMoonlet\n"


class Lua:
    """A Lua state. Unless it is `trusted`, scripts reach nothing but what the host gives them.

    `version` is "5.1", "5.3" or "5.4". `modules` names optional libraries to open, such as 5.1's "bit".
    `print` writes to `stdout`, or to `sys.stdout`. Strings come out as `str` in `encoding`, or as bytes if that
    is None. `jit` is "auto", "off" or "always". `hash_seed` selects PUC-Rio's table layout and `pairs` order.
    `key` and `opcode_key` open protected chunks, and `decoder(content, chunk_name)` any format of the host's own.
    Without `cache`, the state shares no code with others.
    """

    __module__ = "moonlet"

    def __init__(
        self,
        *,
        version: str = "5.3",
        modules: Iterable[str] | None = None,
        limits: Limits | None = None,
        trusted: bool = False,
        stdout: IO[Any] | None = None,
        encoding: str | None = "utf-8",
        jit: str = "auto",
        hash_seed: int | None = None,
        key: bytes | None = None,
        opcode_key: str | None = None,
        decoder: Callable[[bytes, str], bytes] | None = None,
        cache: bool = True,
    ) -> None:
        if not isinstance(trusted, bool):
            raise TypeError(f"trusted must be True or False, not {trusted!r}")
        if not isinstance(cache, bool):
            raise TypeError(f"cache must be True or False, not {cache!r}")
        if stdout is not None and not hasattr(stdout, "write"):
            raise TypeError(f"stdout must be a file, not {type(stdout).__name__}")
        if decoder is not None and not callable(decoder):
            raise TypeError(f"decoder must be callable, not {type(decoder).__name__}")
        self._is_trusted = trusted
        self._keys = _chunk_keys(key, opcode_key)
        self._decoder = decoder
        state = new_state(jit=jit, hash_seed=hash_seed, dialect=dialect_of(version))
        state.shares_code = cache
        self._version = state.dialect.version
        self._host = host = Host(state, _NO_LIMITS, trusted)
        self._conversion = host.converter = Conversion(host, encoding)
        open_libraries(
            state,
            trusted,
            modules=checked_names(modules or (), "modules"),
            stdout=stdout,
            encoding=self._conversion.encoding,
            keys=self._keys,
            decoder=decoder and new_callback(host, self._decode),
        )
        if limits is not None:
            host.set_limits(limits)

    @property
    def version(self) -> str:
        return self._version

    @property
    def globals(self) -> Table:
        with self._host.lock:
            return Table(self._host, self._host.globals)

    @property
    def limits(self) -> Limits:
        """They can be replaced between calls."""
        return self._host.limits

    @limits.setter
    def limits(self, limits: Limits) -> None:
        self._host.set_limits(limits)

    @property
    def steps(self) -> int:
        """The steps that the latest call took, or has taken so far."""
        return self._host.steps()

    @hiding_own_frames
    def load(self, source: str | bytes | Chunk, *, name: str | None = None) -> Function:
        """Compile a chunk. Messages and tracebacks show `name` as its file."""
        return self._host.perform(lambda: Function(self._host, self._compile(source, name)))

    def execute(self, source: str | bytes | Chunk, *arguments: Any, name: str | None = None) -> Any:
        """Run a chunk, which gets `arguments` as `...`."""
        try:
            return self._run(source, name, arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise

    def eval(self, expression: str | bytes, *arguments: Any, name: str | None = None) -> Any:
        """The values of an expression."""
        try:
            if type(expression) is not str or not expression.isascii():
                if isinstance(expression, Chunk):
                    raise TypeError("a Chunk is not an expression: run it with execute()")
                # As `str`, so that the decoder does not take it for a stored chunk.
                expression = self._source_bytes(expression).decode(self._conversion.encoding, "surrogateescape")
            return self._run("return " + expression, name, arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise

    async def execute_async(self, source: str | bytes | Chunk, *arguments: Any, name: str | None = None) -> Any:
        """`execute`, for a chunk that may use async functions. The event loop goes on meanwhile."""
        from moonlet.embed.awaiting import AsyncCall

        try:
            return await AsyncCall(self._host).run(lambda: self._compile(source, name), arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise

    @hiding_own_frames
    def add_module(self, name: str, module: Any) -> None:
        """Let scripts `require(name)`. `module` is Lua source, a function that returns the module, or the module."""
        if not isinstance(name, str):
            raise TypeError(f"a module's name must be a str, not {type(name).__name__}")
        if isinstance(module, (str, bytes)):
            loader: Any = self.load(module, name=f"={name}")
        elif isinstance(module, Chunk):
            loader = self.load(module, name=module.name or f"={name}")
        elif isinstance(module, Function):
            loader = module
        else:

            def loader(*_: Any) -> Any:
                return module() if callable(module) else (module,)

        self._host.perform(lambda: Table(self._host, preloaded(self._host.state)))[name] = loader

    @hiding_own_frames
    def expose(
        self,
        kind: type,
        *,
        attributes: Iterable[str] = (),
        writable: Iterable[str] = (),
        methods: Iterable[str] = (),
        metamethods: Mapping[str, Any] | None = None,
        shared: Iterable[str] = (),
    ) -> None:
        """Let scripts use instances of the class `kind`, and of its subclasses, in these ways and no others."""
        expose(self._host, self._conversion.guests, kind, attributes, writable, methods, metamethods or {}, shared)

    @hiding_own_frames
    def add_conversion(self, kind: type[Subject], convert: Callable[[Subject], object]) -> None:
        """Let instances of `kind`, and of its subclasses, go into Lua as what `convert` makes of them."""
        with self._host.lock:
            self._conversion.add(kind, convert)

    @hiding_own_frames
    def definitions(self, env: Table | None = None) -> str:
        """The typed globals and the exposed classes, in the annotation format of the Lua language server."""
        from moonlet.embed.definitions import describe

        return describe(self._host, self._conversion, self.globals if env is None else env)

    def profile(self) -> Profile:
        """For a `with` statement: measures where this state's scripts spend their time meanwhile."""
        from moonlet.embed.profiling import Profile

        return Profile(self._host)

    def cancel(self) -> None:
        """From any thread: end the calls that are under way, each with `Cancelled`."""
        self._host.cancel()

    @hiding_own_frames
    def close(self) -> None:
        """Cancel any calls in flight, run the finalizers under the limits, and refuse all further use."""
        self._host.close(self._finalize)

    def __enter__(self) -> Self:
        return self

    @hiding_own_frames
    def __exit__(self, *_: object) -> None:
        self.close()

    def _finalize(self) -> None:
        state = self._host.state
        try:
            state.collector.close()
        finally:
            files = files_of(state)
            state.globals = state.registry = state.loaded = state.make_table(0, 0)
            state.main_thread.globals = None
            state.type_metatables.clear()
            state.library_data.clear()
            files.close_all()

    def _source_bytes(self, source: str | bytes) -> bytes:
        check_source(source)
        return self._conversion.to_bytes(source)

    def _decode(self, content: str | bytes, chunk_name: str | bytes) -> bytes:
        assert self._decoder is not None
        to_bytes = self._conversion.to_bytes
        name = to_bytes(chunk_name).decode(self._conversion.encoding, "surrogateescape")
        decoded = self._decoder(to_bytes(content), name)
        if not isinstance(decoded, bytes):
            raise TypeError(f"the decoder must return bytes, not {type(decoded).__name__}")
        return decoded

    def _run(self, source: str | bytes | Chunk, name: str | None, arguments: tuple[Any, ...]) -> Any:
        """What has been compiled before goes the quick way."""
        host, shared = self._host, None
        if type(source) is str and host.state.shares_code:
            content = source if source.isascii() else self._source_bytes(source).decode("latin-1")
            shared = CODE_CACHE.young.get(
                (content, UNNAMED if name is None else self._vouched_name(name), host.state.dialect)
            )
        elif type(source) is Chunk and name is None and self._conversion.encoding == "utf-8":
            host.reporter.vouch_for(source._key[1])
            shared = source._shared if source.version == self._version else None
        if shared is not None and (outcome := host.call(shared, arguments)) is not NOT_LOADED:
            return outcome
        return host.perform(lambda: host.call_converting(self._compile(source, name), arguments), is_call=True)

    def _vouched_name(self, name: str) -> str:
        chunk_name = self._conversion.encode(chunk_name_for(name))
        self._host.reporter.vouch_for(chunk_name)
        return chunk_name

    def _compile(self, source: str | bytes | Chunk, name: str | None) -> Closure:
        chunk = source if isinstance(source, Chunk) else None
        if isinstance(source, Chunk):
            if source.version != self._version:
                raise ValueError(
                    f"a Chunk of Lua {source.version} cannot run in a state of Lua {self._version}: "
                    f'compile it with version="{self._version}"'
                )
            name = source.name if name is None else name
            source = source.source
        data, name = self._source_bytes(source), chunk_name_for(name)
        if self._decoder is not None and isinstance(source, bytes) and chunk is None:
            data = self._decode(data, name)
        content, chunk_name = data.decode("latin-1"), self._vouched_name(name)
        mode = "bt" if self._is_trusted or data.startswith(_PROTECTED_MARK) else "t"
        known = chunk._shared if chunk is not None and chunk._key == (content, chunk_name) else None
        try:
            return without_breaks(loading.load(self._host.state, content, chunk_name, mode, self._keys, known))
        except ChunkError as problem:
            raise self._host.reporter.syntax_error(problem, content, chunk_name) from None


def _chunk_keys(key: bytes | None, opcode_key: str | None) -> ChunkKeys | None:
    if key is None and opcode_key is None:
        return None
    if not isinstance(key, bytes | None) or not isinstance(opcode_key, str | None):
        raise TypeError("key must be bytes, and opcode_key a str")
    from moonlet.bytecode.protection import ChunkKeys

    return ChunkKeys(key, opcode_key)
