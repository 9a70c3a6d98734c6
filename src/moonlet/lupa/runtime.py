"""`LuaRuntime`, a state as lupa's users see it."""

from __future__ import annotations

from contextlib import ContextDecorator
from operator import index
from typing import TYPE_CHECKING, Any, Self

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler.descent import without_breaks
from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.embed.errors import LuaError
from moonlet.embed.host import NOT_LOADED, Host
from moonlet.embed.limits import NO_LIMITS, Limits
from moonlet.embed.tracebacks import hiding_own_frames
from moonlet.interpreter import loading
from moonlet.lupa.bridge import Bridge
from moonlet.lupa.errors import LupaReporter
from moonlet.lupa.library import open_library
from moonlet.lupa.objects import Objects
from moonlet.lupa.proxies import LuaFunction, LuaTable
from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.runtime.tables.access import raw_get, raw_set
from moonlet.runtime.values import first
from moonlet.stdlib import base, open_libraries

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from moonlet.runtime.values import Closure

    Text = str | bytes

LUA_VERSION = (5, 3)

_UNNAMED = "<python>"


class LuaRuntime:
    """A Lua state with lupa's options. Scripts have every library, and by default all of Python.

    `limits` is Moonlet's own: it bounds each call from Python. `string_hash_seed` is ignored, as in `lupa.lua53`.
    """

    __module__ = "moonlet.lupa"

    # The modules for the other versions have subclasses that change this.
    _version = LUA_VERSION
    _host: Host
    _bridge: Bridge
    # What the runtime uses before any script has run, if memory is watched, and the limit that includes it.
    _base_memory: int | None = None
    _max_total_memory = 0

    # As in lupa, the options are taken before any `__init__` runs. Its subclasses do not pass them on.
    def __new__(
        cls,
        encoding: Text | None = "UTF-8",
        source_encoding: Text | None = None,
        attribute_filter: Callable[[Any, Any, bool], Any] | None = None,
        attribute_handlers: Iterable[Callable[..., Any] | None] | None = None,
        register_eval: bool = True,
        unpack_returned_tuples: bool = False,
        register_builtins: bool = True,
        overflow_handler: Callable[[int], Any] | None = None,
        max_memory: int | None = None,
        string_hash_seed: int | None = None,
        *,
        limits: Limits | None = None,
    ) -> Self:
        self = super().__new__(cls)
        state = new_state(dialect=dialect_of("{}.{}".format(*cls._version)))
        self._host = host = Host(state, NO_LIMITS, is_trusted=True)
        host.reporter = LupaReporter(host, is_trusted=True)
        bridge = Bridge(host, _as_text(encoding), _as_text(source_encoding), bool(unpack_returned_tuples))
        self._bridge = host.converter = bridge
        Objects(bridge, attribute_filter, attribute_handlers)
        open_libraries(state, encoding=bridge.encoding or bridge.source_encoding)
        python = open_library(state, register_eval, register_builtins)
        raw_set(state.globals, "python", python)
        raw_set(state.loaded, "python", python)
        if overflow_handler is not None:
            self.set_overflow_handler(overflow_handler)
        if limits is not None:
            host.set_limits(limits)
        if max_memory is not None:
            state.collector.start_counting()
            state.collector.measure()
            self._base_memory = state.collector.size()
            self.set_max_memory(max_memory)
        return self

    @property
    def lua_version(self) -> tuple[int, int]:
        return self._version

    @property
    def lua_implementation(self) -> str:
        return f"Lua {self._host.state.dialect.version}"

    @hiding_own_frames
    def eval(self, lua_code: Text, *args: Any, name: Text | None = None, mode: Text | None = None) -> Any:
        """The values of an expression, which gets `args` as `...`."""
        return self._run(b"return " + self._source_bytes(lua_code), args, name, mode, len(b"return "))

    @hiding_own_frames
    def execute(self, lua_code: Text, *args: Any, name: Text | None = None, mode: Text | None = None) -> Any:
        """Run a chunk, which gets `args` as `...`. `name` and `mode` are those of Lua's `load`."""
        return self._run(self._source_bytes(lua_code), args, name, mode)

    @hiding_own_frames
    def compile(self, lua_code: Text, name: Text | None = None, mode: Text | None = None) -> LuaFunction:
        return self._host.perform(lambda: LuaFunction(self._bridge, self._load(lua_code, name, mode)))

    @hiding_own_frames
    def require(self, modulename: Text) -> Any:
        name = self._source_bytes(modulename).decode("latin-1")
        return self._host.perform(self._require, name, is_call=True)

    def globals(self) -> LuaTable:
        with self._host.lock:
            return LuaTable(self._bridge, self._host.globals)

    def table(self, /, *items: Any, **kwargs: Any) -> LuaTable:
        """A new table with `items` from index 1, and `kwargs` as its fields."""
        return self.table_from(items, kwargs)

    @hiding_own_frames
    def table_from(self, *args: Any, recursive: bool = False) -> LuaTable:
        """One new table from mappings and iterables. If `recursive`, those inside them become tables too."""
        return self._host.perform(self._bridge.table_from, args, recursive)

    def set_overflow_handler(self, overflow_handler: Callable[[int], Any] | None) -> None:
        """Set the function that gives Lua a value in place of an integer beyond 64 bits."""
        if overflow_handler is not None and not callable(overflow_handler):
            raise ValueError("overflow_handler must be callable")
        self._bridge.overflow_handler = self._host.perform(self._bridge.to_lua, overflow_handler)

    @hiding_own_frames
    def gccollect(self) -> None:
        self._host.perform(self._host.enter, base.library.functions["collectgarbage"])

    def nogc(self) -> _StoppedCollector:
        """Stop Lua's collector for the length of a `with` block."""
        return _StoppedCollector(self._host)

    def get_memory_used(self, total: bool = False) -> int | None:
        """In bytes, or None without `max_memory`. Only the `total` includes what a new runtime uses."""
        if self._base_memory is None:
            return None
        with self._host.lock:
            return max(self._host.state.collector.size() - (0 if total else self._base_memory), 0)

    def get_max_memory(self, total: bool = False) -> int | None:
        """In bytes; 0 means no limit. It is None without `max_memory`."""
        if self._base_memory is None:
            return None
        return max(self._max_total_memory - (0 if total else self._base_memory), 0)

    def set_max_memory(self, max_memory: int, total: bool = False) -> None:
        """0 or less removes the limit. That of `limits` holds in any case."""
        if self._base_memory is None:
            raise RuntimeError("max_memory must be set on LuaRuntime creation")
        size = max(index(max_memory), 0)
        with self._host.lock:
            self._max_total_memory = size and size + (0 if total else self._base_memory)
            bounds = [int(bound) for bound in (self._max_total_memory, self._host.limits.memory) if bound]
            self._host.state.collector.set_limit(min(bounds, default=None))

    def _source_bytes(self, text: Text) -> bytes:
        if not isinstance(text, (str, bytes)):
            raise TypeError(f"expected str or bytes, not {type(text).__name__}")
        return text.encode(self._bridge.source_encoding) if isinstance(text, str) else text

    def _run(self, code: bytes, args: tuple[Any, ...], name: Text | None, mode: Text | None, margin: int = 0) -> Any:
        host = self._host
        # The host's quick way takes an ASCII `str` for a Lua string.
        if name is None and mode is None and self._bridge.plain_text:
            shared = CODE_CACHE.young.get((code.decode("latin-1"), _UNNAMED, self._host.state.dialect))
            if shared is not None and (outcome := host.call(shared, args)) is not NOT_LOADED:
                return outcome
        return host.perform(
            lambda: host.call_converting(self._load(code, name, mode, "error loading code: ", margin), args),
            is_call=True,
        )

    def _load(self, code: Text, name: Text | None, mode: Text | None, preamble: str = "", margin: int = 0) -> Closure:
        state = self._host.state
        chunk_name = _UNNAMED if name is None else self._source_bytes(name).decode("latin-1")
        kinds = "bt" if mode is None else self._source_bytes(mode).decode("latin-1")
        content = self._source_bytes(code).decode("latin-1")
        try:
            return without_breaks(loading.load(state, content, chunk_name, kinds, None))
        except ChunkError as problem:
            raise self._host.reporter.syntax_error(problem, content, chunk_name, preamble, margin) from None

    def _require(self, name: str) -> Any:
        require = raw_get(self._host.globals, "require")
        if require is None:
            raise LuaError("require is not defined")
        return self._bridge.to_python(first(self._host.enter(require, name)))


class _StoppedCollector(ContextDecorator):
    """`contextmanager` will not do: it assigns to the exceptions that pass through, and those may be frozen."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def __enter__(self) -> None:
        self._host.perform(self._host.state.collector.set_running, False)

    def __exit__(self, *_: object) -> None:
        self._host.perform(self._host.state.collector.set_running, True)


def _as_text(name: Text | None) -> str | None:
    return name.decode() if isinstance(name, bytes) else name
