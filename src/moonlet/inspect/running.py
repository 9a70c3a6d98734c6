"""Running the script that is to be inspected."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from moonlet.embed.hints import Hint, error_hint
from moonlet.inspect.labels import printable
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.signals import Exit, ScriptError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Closure, Value, first, spread, type_name
from moonlet.stdlib import loading, open_libraries
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.streams import DescriptorStream, OutputStream
from moonlet.stdlib.io.system import environment_variable, from_system

if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State

_CODE_NAME = "(command line)"


class InspectionError(Exception):
    """The script failed, or gave nothing that the view can show."""

    __module__ = "moonlet.inspect"
    _hint: Hint | None = None  # For the command.


def require_node_layout(dialect: Dialect, purpose: str) -> None:
    if not dialect.has_node_layout:
        raise InspectionError(dialect.no_node_layout(purpose))


@dataclass(frozen=True)
class Script:
    """A file, or else `code`, which may be a bare expression.

    One that `owns_process` runs as under `moonlet`: after LUA_INIT, and writing bytes to the descriptors.
    """

    path: str | None = None
    arguments: Sequence[str] = ()
    code: str = ""
    trusted: bool = True
    owns_process: bool = False

    @property
    def name(self) -> str:
        return _CODE_NAME if self.path is None else printable(from_system(self.path))

    def check(self, state: State) -> None:
        """Raises InspectionError if the script does not load in this new state."""
        self._open_libraries(state)
        self._load(state)

    @contextmanager
    def run(self, state: State) -> Iterator[tuple[Value, ...]]:
        """Gives the script's results in a new state. They stay alive, and the state open, until the block ends."""
        self._open_libraries(state)
        arguments = [from_system(argument) for argument in self.arguments]
        arg = state.new_list(arguments, 2)
        raw_set(arg, -1, "moonlet")
        raw_set(arg, 0, from_system(self.path or _CODE_NAME))
        raw_set(state.globals, "arg", arg)
        with _stdout_on_stderr() if self.owns_process else nullcontext():
            try:
                results = self._results(state, arguments)
                state.collector.host_roots.append(lambda: results)
                yield results
            finally:
                with suppress(Exit):
                    state.collector.close()
                files_of(state).flush_all()

    def _open_libraries(self, state: State) -> None:
        """What the script prints goes to stderr, so that it does not mix with the view."""
        if self.owns_process:
            stdout, stderr = OutputStream(1), DescriptorStream(2, "w", buffering="no")
            open_libraries(state, self.trusted, stdout=stdout, stderr=stderr)
        else:
            open_libraries(state, self.trusted, stdout=sys.stderr)

    def _results(self, state: State, arguments: Sequence[Value]) -> tuple[Value, ...]:
        try:
            if self.owns_process:
                _run_init(state)
            return _call(state, self._load(state), *arguments)
        except Exit as exit:
            if exit.status:
                raise InspectionError(f"the script exited with status {exit.status}") from None
            return ()

    def _load(self, state: State) -> Closure:
        if self.path is not None:
            return _load_file(state, from_system(self.path))
        code = self.code.encode(errors="surrogateescape").decode("latin-1")
        with suppress(InspectionError):
            return _load_text(state, "return " + code, _CODE_NAME)
        return _load_text(state, code, _CODE_NAME)


@contextmanager
def _stdout_on_stderr() -> Iterator[None]:
    """Moves the descriptor itself, which the script's child processes inherit."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def _run_init(state: State) -> None:
    for variable in state.dialect.init_variables:
        init = environment_variable(variable)
        if init is not None:
            _call(state, _load_file(state, init[1:]) if init[:1] == "@" else _load_text(state, init, variable))
            return


def _load_file(state: State, path: str) -> Closure:
    return _loaded(state, _call(state, loading.library.functions["loadfile"], path))


def _load_text(state: State, source: str, name: str) -> Closure:
    return _loaded(state, spread(loading.compile_chunk(state, source, "=" + name)))


def _loaded(state: State, results: tuple[Value, ...]) -> Closure:
    function = results[0]
    if type(function) is not Closure:
        raise _failure(state, results[1])
    return function


def _call(state: State, function: Value, *arguments: Value) -> tuple[Value, ...]:
    try:
        return spread(state.engine.enter(state, function, arguments))
    except ScriptError as error:
        raise _failure(state, error.value) from None


def _failure(state: State, error: Value) -> InspectionError:
    message = to_string(error, state.dialect)
    if message is None and (describe := state.metafield(error, "__tostring")) is not None:
        with suppress(ScriptError):
            message = to_string(first(state.engine.enter(state, describe, (error,))), state.dialect)
    if message is None:
        message = f"(error object is a {type_name(error)} value)"
    failure = InspectionError("\n".join(printable(line.expandtabs(4)) for line in message.split("\n")))
    failure._hint = error_hint(message, state)
    return failure
