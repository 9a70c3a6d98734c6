"""A Lua state as the command line runs it: calls with a traceback on error, Ctrl-C, and limits."""

from __future__ import annotations

import os
import signal
from time import monotonic

from moonlet.bytecode.errors import ChunkError
from moonlet.cli.console import complain
from moonlet.compiler.loader import load_chunk, strip_file_prefix
from moonlet.embed.assembly import new_state
from moonlet.embed.entry_points import EntryPoints
from moonlet.jit.native.availability import has_llvmlite
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import declare
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.signals import LibraryError, ScriptError
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.values import FALSE, Closure, Native, Results, Value, first, spread
from moonlet.stdlib import base, loading, open_libraries
from moonlet.stdlib.io.streams import DescriptorStream, OutputStream
from moonlet.stdlib.io.system import to_system
from moonlet.stdlib.modules import harmless_modules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.cli.conventions import Conventions
    from moonlet.cli.options import Options
    from moonlet.runtime.signals import LimitReached
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

# The command has Python's stack to itself.
_ROOM = 600
_NO_LIMIT = float("inf")


class Failure(Exception):
    """A chunk did not load, or raised an error. The message is a Lua string, or None if nothing is to be said."""

    def __init__(self, message: str | None) -> None:
        super().__init__(message)
        self.message = message


# No library holds this copy of xpcall, so it ends each traceback as "[C]: in ?".
_MAIN = Native(declare("moonlet.main", base.xpcall))


def _message_handler(conventions: Conventions) -> Native:
    def add_traceback(state: State, error: Value) -> Resumable:
        return conventions.handle_error(state, error)

    return Native(declare("moonlet.add_traceback", add_traceback))


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends a script that catches the first.
    raise LibraryError("interrupted!")


def _modules_for_sandbox(options: Options) -> list[str]:
    """Its `require` finds only what is open."""
    return [name for name in harmless_modules(options.dialect) if ("-l", name) in options.actions]


def _new_state(options: Options, hash_seed: int | None) -> State:
    """Machine code changes what the sandbox rests on, and makes a profile coarser, so there it must be asked for."""
    wants_python = options.sandbox or options.profile or options.profile_output is not None
    jit = options.jit or ("auto" if wants_python or not has_llvmlite() else "native")
    try:
        return new_state(jit, _ROOM, hash_seed, options.dialect, requires_native=options.jit is not None)
    except (ImportError, RuntimeError) as error:
        raise Failure(str(error)) from None


class Session:
    def __init__(self, options: Options, hash_seed: int | None = None, keys: ChunkKeys | None = None) -> None:
        self.options = options
        self.conventions = conventions = options.conventions
        self._keys = keys
        self.uses_environment = not (options.ignore_environment or options.sandbox)
        self._entry_points = EntryPoints()
        self.stdout = OutputStream(1)
        self.state = state = _new_state(options, hash_seed)
        open_libraries(
            state,
            trusted=not options.sandbox,
            stdout=self.stdout,
            stderr=DescriptorStream(2, "w", buffering="no"),
            keys=keys,
            use_environment=self.uses_environment,
            modules=_modules_for_sandbox(options) if options.sandbox else (),
            find_extension=self._find_extension,
        )
        self._handler = _message_handler(conventions)
        conventions.prepare(self)
        if options.max_steps or options.max_seconds or options.max_memory:
            state.meter.is_counting = True
        if options.max_memory:
            state.collector.set_limit(options.max_memory)
        self.renew_budget()

    def _find_extension(self, name: str) -> Value:
        if (entry := self._entry_points.find(name)) is None:
            return None
        from moonlet.embed.extensions import load_for_command

        return load_for_command(self.state, entry)

    def renew_budget(self) -> None:
        deadline = monotonic() + (self.options.max_seconds or _NO_LIMIT)
        self.state.meter.switch_to(Budget(self.options.max_steps or _NO_LIMIT, deadline))

    def describe_limit(self, reached: LimitReached) -> str:
        return f"limit exceeded: --max-{reached.limit} {getattr(self.options, 'max_' + reached.limit)}"

    def report(self, failure: Failure, prefix: str = "") -> None:
        """Show a failure, and then which version of Lua has what the script wanted, if another does."""
        if failure.message is None:
            return
        complain(prefix + failure.message)
        from moonlet.cli.hints import hint_line
        from moonlet.embed.hints import error_hint

        if hint := error_hint(failure.message, self.state):
            complain(prefix + hint_line(hint, self.state.dialect))

    @property
    def globals(self) -> Table:
        return self.state.globals_of(self.state.thread)

    def get_global(self, name: str) -> Value:
        return raw_get(self.globals, name)

    def call(self, function: Value, *arguments: Value, with_traceback: bool = True) -> tuple[Value, ...]:
        """The function's results, or Failure."""
        call = (_MAIN, (function, self._handler, *arguments)) if with_traceback else (function, arguments)
        try:
            signal.signal(signal.SIGINT, _interrupt)
            try:
                results = spread(self.state.engine.enter(self.state, *call))
            finally:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
        except ScriptError as error:
            raise self._failure(error.value) from None
        if not with_traceback:
            return results
        if results[0] is FALSE:
            raise self._failure(results[1])
        return results[1:]

    def load_text(self, source: str, name: str) -> Closure:
        return self._loaded(loading.compile_chunk(self.state, source, name))

    def load_file(self, path: str | None) -> Closure:
        """None stands for standard input."""
        results = self.call(loading.library.functions["loadfile"], path, with_traceback=False)
        if results[0] is None and self.options.sandbox and path is not None:
            return self._load_protected(path) or self._loaded(results)
        return self._loaded(results)

    def _load_protected(self, path: str) -> Closure | None:
        """A sandbox refuses binary chunks, but whoever made a protected one had the key that the user gave."""
        from moonlet.bytecode.protection import is_protected

        if not os.path.isfile(to_system(path)):
            return None  # A pipe cannot be read again.
        try:
            with open(to_system(path), "rb") as file:
                data = strip_file_prefix(file.read(), self.state.dialect)
            if not is_protected(data):
                return None
            prototype = load_chunk(data, "@" + path, "b", self._keys, self.state.charge, self.state.dialect)
        except OSError:
            return None
        except ChunkError as error:
            raise Failure(error.args[0]) from None
        return self.state.engine.instantiate(self.state, prototype)

    def _loaded(self, results: Results) -> Closure:
        function = first(results)
        if type(function) is not Closure:
            raise self._failure(results[1])
        return function

    def _failure(self, error: Value) -> Failure:
        message = to_string(error, self.state.dialect)
        return Failure(self.conventions.describe_object(error) if message is None else message)
