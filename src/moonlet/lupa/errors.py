"""Errors as lupa has them: an exception is itself the error value, and a message ends in the Lua stack."""

from __future__ import annotations

from typing import TYPE_CHECKING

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

    def uncaught(self, value: Value) -> tuple[BaseException, TracebackType | None]:
        error = _exception_in(value)
        return super().uncaught(value) if error is None else (error, error.__traceback__)

    def exception_for(self, signal: ScriptError | Abort) -> BaseException:
        error = super().exception_for(signal)
        if not isinstance(error, LuaError):
            return error
        if _is_out_of_memory(signal):
            memory_error = LuaMemoryError()
            memory_error.traceback = error.traceback
            return set_traceback(memory_error, error.__traceback__)
        if isinstance(signal, ScriptError) and _exception_in(signal.value) is None and self._shows_stacks():
            heading, *places = error.traceback.split("\n\t")
            error.args = ("\n\t".join([f"{error}\n{heading}", *reversed(places)]),)
        return error

    def _way_to_choose(self, hint: Hint) -> str:
        module = f', and {hint.subject} = require "{hint.subject}"' if hint.is_optional_module else ""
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
