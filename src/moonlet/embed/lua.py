"""`Lua`, a state as a Python program sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from os import PathLike
from typing import IO, TYPE_CHECKING, Any, Self, TypeVar

from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.embed.callbacks import new_callback
from moonlet.embed.chunks import UNNAMED, Chunk
from moonlet.embed.conversion import Conversion
from moonlet.embed.entry_points import EntryPoints
from moonlet.embed.environments import Environments
from moonlet.embed.folders import Folder
from moonlet.embed.handles import Function, Table
from moonlet.embed.host import NOT_LOADED, Host
from moonlet.embed.limits import NO_LIMITS, Limits
from moonlet.embed.objects import checked_names, expose
from moonlet.embed.options import JitMode, Version
from moonlet.embed.sources import Sources, chunk_keys
from moonlet.embed.supplies import Supplies, choose_modules
from moonlet.embed.tracebacks import hide_own_frames, hiding_own_frames
from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.stdlib import open_libraries, open_realm
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.modules import harmless_modules

if TYPE_CHECKING:
    from moonlet.embed.profiling import Profile
    from moonlet.embed.tasks import Task
    from moonlet.runtime.values import Closure, Realm, Value

Subject = TypeVar("Subject")


class Lua:
    """A Lua state. Unless it is `trusted`, scripts reach nothing but what the host gives them.

    `version` is "5.1", "5.3" or "5.4". `modules` names optional libraries to open, such as "cjson".
    `print` writes to `stdout`, or to `sys.stdout`. Strings come out as `str` in `encoding`, or as bytes if that
    is None. `jit` is "auto", "off", "always", "native" or "native-always". `hash_seed` selects PUC-Rio's table layout
    and `pairs` order.
    `key` and `opcode_key` open protected chunks, and `decoder(content, chunk_name)` any format of the host's own.
    Without `cache`, the state shares no code with others.
    """

    __module__ = "moonlet"

    def __init__(
        self,
        *,
        version: Version = "5.3",
        modules: Iterable[str] | None = None,
        limits: Limits | None = None,
        trusted: bool = False,
        stdout: IO[Any] | None = None,
        encoding: str | None = "utf-8",
        jit: JitMode = "auto",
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
        self._keys = keys = chunk_keys(key, opcode_key)
        state = new_state(jit=jit, hash_seed=hash_seed, dialect=dialect_of(version))
        state.shares_code = cache
        self._version, self._trusted = version, trusted
        self._options: dict[str, Any] = {
            "stdout": stdout, "encoding": encoding, "jit": jit, "hash_seed": hash_seed,
            "key": key, "opcode_key": opcode_key, "decoder": decoder, "cache": cache,
        }  # fmt: skip
        self._host = host = Host(state, NO_LIMITS, trusted)
        self._conversion = host.converter = Conversion(host, encoding)
        self._sources = Sources(host, self._conversion, trusted, keys, decoder)
        self._decoder = decoder and Function(host, new_callback(host, self._sources.decode))
        self._modules, self._extensions = choose_modules(
            checked_names(modules or (), "modules"), state.dialect, trusted
        )
        open_libraries(
            state,
            trusted,
            modules=self._modules,
            stdout=stdout,
            encoding=self._conversion.encoding,
            keys=keys,
            decoder=self._decoder and self._decoder._value,
            find_extension=partial(_find_extension, host, self._sources, EntryPoints()) if trusted else None,
        )
        for name, module in self._extensions.items():
            self.add_module(name, module)
            host.perform(self._supplies.open_module, name, state.realm)
        if limits is not None:
            host.set_limits(limits)

    @property
    def version(self) -> Version:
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

    @property
    def tasks(self) -> list[Task]:
        """Those that have not finished, oldest first."""
        with self._host.lock:
            return [*self._host.tasks.values()]

    @hiding_own_frames
    def load(self, source: str | bytes | Chunk, *, name: str | None = None, env: Table | None = None) -> Function:
        """Compile a chunk. Messages and tracebacks show `name` as its file, and `env` is its globals."""
        return self._host.perform(lambda: Function(self._host, self._compile(source, name, env)))

    def execute(
        self, source: str | bytes | Chunk, *arguments: Any, name: str | None = None, env: Table | None = None
    ) -> Any:
        """Run a chunk, which gets `arguments` as `...`."""
        try:
            return self._run(source, name, env, arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise

    def eval(self, expression: str | bytes, *arguments: Any, name: str | None = None, env: Table | None = None) -> Any:
        """The values of an expression."""
        try:
            if type(expression) is not str or not expression.isascii():
                if isinstance(expression, Chunk):
                    raise TypeError("a Chunk is not an expression: run it with execute()")
                # As `str`, so that the decoder does not take it for a stored chunk.
                expression = self._sources.as_bytes(expression).decode(self._conversion.encoding, "surrogateescape")
            return self._run("return " + expression, name, env, arguments, len("return "))
        except BaseException as error:
            hide_own_frames(error)
            raise

    async def execute_async(
        self, source: str | bytes | Chunk, *arguments: Any, name: str | None = None, env: Table | None = None
    ) -> Any:
        """`execute`, for a chunk that may use async functions. The event loop goes on meanwhile."""
        from moonlet.embed.awaiting import AsyncCall

        try:
            return await AsyncCall(self._host).run(lambda: self._compile(source, name, env), arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise

    @hiding_own_frames
    def environment(self, values: Mapping[Any, Any] | None = None) -> Table:
        """Globals for one party: a sandbox's libraries, of its own, and then `values`. Pass them as `env=`."""
        if not isinstance(values, Mapping | None):
            raise TypeError(f"values must be a mapping, not {type(values).__name__}")
        return self._host.perform(lambda: self._environments.make(values or {}))

    @hiding_own_frames
    def add_module(self, name: str, module: Any, env: Table | None = None) -> None:
        """Let scripts `require(name)`: those of `env`, or else all.

        `module` is Lua source, a function that returns the module, or the module.
        """
        if not isinstance(name, str):
            raise TypeError(f"a module's name must be a str, not {type(name).__name__}")
        self._host.perform(lambda: self._supplies.add_module(name, module, self._environments.own_realm_of(env)))

    @hiding_own_frames
    def add_path(self, folder: str | PathLike[str], env: Table | None = None) -> None:
        """Let `require` read Lua source under `folder` and nowhere else: that of `env`, or else every one."""
        self._host.perform(lambda: self._supplies.add_folder(Folder(folder), self._environments.own_realm_of(env)))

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

    @hiding_own_frames
    def snapshot(self, *, objects: Mapping[str, Any] | None = None) -> bytes:
        """The whole state, with its unfinished tasks. `objects` names each Python function and object in it."""
        from moonlet.embed import snapshots

        return snapshots.snapshot(self, objects)

    @classmethod
    @hiding_own_frames
    def restore(cls, data: bytes, *, objects: Mapping[str, Any] | None = None, **options: Any) -> Self:
        """A state from a `snapshot`. The `options` are those of `Lua`, but its version and hash seed are its own."""
        from moonlet.embed import snapshots

        return snapshots.restore(cls, data, objects, options)

    @hiding_own_frames
    def fork(self, *, stdout: IO[Any] | None = None) -> Lua:
        """An independent copy, which has the same Python functions and objects, and writes to `stdout` if given."""
        from moonlet.embed import snapshots

        options = self._options if stdout is None else self._options | {"stdout": stdout}
        copy = Lua(version=self._version, modules=self._modules, trusted=self._trusted, **options)
        snapshots.fork(self, copy)
        return copy

    def cancel(self) -> None:
        """From any thread: end the calls that are under way, each with `Cancelled`."""
        self._host.cancel()

    @hiding_own_frames
    def close(self) -> None:
        """Cancel any calls in flight and any tasks, run the finalizers under the limits, and refuse all further use."""
        self._host.close(self._finalize)

    def __enter__(self) -> Self:
        return self

    @hiding_own_frames
    def __exit__(self, *_: object) -> None:
        self.close()

    # These two are first asked for in a job, which holds the state's lock.
    @cached_property
    def _supplies(self) -> Supplies:
        return Supplies(self._host, self._sources)

    @cached_property
    def _environments(self) -> Environments:
        return Environments(self._host, self._open_environment)

    def _open_environment(self, realm: Realm) -> None:
        state = self._host.state
        modules = [name for name in self._modules if name in harmless_modules(state.dialect)]
        open_realm(state, realm, keys=self._keys, decoder=self._decoder and self._decoder._value, modules=modules)
        self._supplies.connect(realm)
        for name in self._extensions:
            self._supplies.open_module(name, realm)

    def _finalize(self) -> None:
        state = self._host.state
        try:
            state.collector.close()
        finally:
            files, realm = files_of(state), state.realm
            realm.globals = realm.registry = realm.loaded = realm.string_metatable = state.make_table(0, 0)
            realm.library_data.clear()
            state.main_thread.globals = None
            state.type_metatables.clear()
            state.library_data.clear()
            files.close_all()

    def _run(
        self,
        source: str | bytes | Chunk,
        name: str | None,
        env: Table | None,
        arguments: tuple[Any, ...],
        margin: int = 0,
    ) -> Any:
        """What has been compiled before goes the quick way."""
        host, shared = self._host, None
        if env is not None:
            pass
        elif type(source) is str and host.state.shares_code:
            content = source if source.isascii() else self._sources.as_bytes(source).decode("latin-1")
            shared = CODE_CACHE.young.get(
                (content, UNNAMED if name is None else self._sources.vouched_name(name), host.state.dialect)
            )
        elif type(source) is Chunk and name is None and self._conversion.encoding == "utf-8":
            host.reporter.vouch_for(source._key[1])
            shared = source._shared if source.version == self._version else None
        if shared is not None and (outcome := host.call(shared, arguments)) is not NOT_LOADED:
            return outcome
        return host.perform(
            lambda: host.call_converting(self._compile(source, name, env, margin), arguments), is_call=True
        )

    def _compile(self, source: str | bytes | Chunk, name: str | None, env: Table | None, margin: int = 0) -> Closure:
        if env is None:
            return self._sources.compile(source, name, margin=margin)
        return self._environments.load(env, partial(self._sources.compile, source, name, margin=margin))


def _find_extension(host: Host, sources: Sources, entry_points: EntryPoints, name: str) -> Value:
    if (entry := entry_points.find(name)) is None:
        return None
    from moonlet.embed.extensions import load_extension

    return load_extension(host, sources, entry)
