"""Errors as lupa has them: an exception is itself the error value, and a message ends in the Lua stack."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from moonlet.dialects import dialect_of
from moonlet.embed.errors import LimitExceeded, LuaError
from moonlet.embed.reporting import Reporter
from moonlet.embed.tracebacks import set_traceback, without_own_frames
from moonlet.lupa.references import reference_in
from moonlet.runtime.signals import Abort, FinalError, LimitReached, ScriptError
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table

if TYPE_CHECKING:
    from types import TracebackType

    from moonlet.embed.hints import Hint
    from moonlet.lupa.bridge import Bridge
    from moonlet.runtime.values import Value

_NO_MEMORY = "not enough memory"


class LuaMemoryError(LimitExceeded, MemoryError):
    """A script needed more memory than its runtime may use."""

    __module__ = "moonlet.lupa"

    def __init__(self, message: str = _NO_MEMORY) -> None:
        LuaError.__init__(self, message)
        self.limit = "memory"


class LupaReporter(Reporter):
    def _as_script_error(self, error: Exception) -> ScriptError:
        set_traceback(error, without_own_frames(error.__traceback__))
        return ScriptError(self._host.converter.to_lua(error))

    def _exception_behind(self, value: Value) -> tuple[BaseException, TracebackType | None] | None:
        error = _exception_in(value)
        return None if error is None else (error, error.__traceback__)

    def exception_for(self, signal: ScriptError | Abort) -> BaseException:
        error = super().exception_for(signal)
        if not isinstance(error, LuaError):
            return error
        if _is_out_of_memory(signal):
            memory_error = LuaMemoryError()
            memory_error.traceback, memory_error.frames = error.traceback, error.frames
            memory_error.chunk, memory_error.line = error.chunk, error.line
            return set_traceback(memory_error, error.__traceback__)
        if isinstance(signal, ScriptError) and _exception_in(signal.value) is None and self._shows_stacks():
            heading, *places = error.traceback.split("\n\t")
            error.args = ("\n\t".join([f"{error}\n{heading}", *reversed(places)]),)
        return error

    def _source_encoding(self) -> str:
        return cast("Bridge", self._host.converter).source_encoding

    def _way_to_get(self, hint: Hint) -> str:
        requiring = f'{hint.subject} = require "{hint.subject}"'
        if not hint.needs_version(self._host.state.dialect):
            return requiring
        module = f", and {requiring}" if hint.is_optional_module else ""
        return f"the LuaRuntime of moonlet.lupa.{dialect_of(hint.versions[0]).folder}{module}"

    def _shows_stacks(self) -> bool:
        """A host turns them off by removing `debug.traceback`."""
        debug = raw_get(self._host.globals, "debug")
        return isinstance(debug, Table) and raw_get(debug, "traceback") is not None


def _exception_in(value: Value) -> BaseException | None:
    reference = reference_in(value)
    return reference.target if reference is not None and isinstance(reference.target, BaseException) else None


def _is_out_of_memory(signal: ScriptError | Abort) -> bool:
    if isinstance(signal, LimitReached):
        return signal.limit == "memory"
    return isinstance(signal, FinalError) and signal.value == _NO_MEMORY
