"""Errors as they cross: a callback's exception into Lua, and whatever ended a call out to the host."""

from __future__ import annotations

from contextlib import suppress
from time import monotonic
from types import TracebackType
from typing import TYPE_CHECKING, NamedTuple, cast

from moonlet.compiler.loader import LONGEST_PATH, given_name
from moonlet.embed import errors
from moonlet.embed.failures import Failure, remember
from moonlet.embed.places import RECORDS_AT_EACH_END, add_frames, add_hint, blamed_level, locate_syntax_error
from moonlet.embed.tracebacks import is_own, is_raised_anew, lua_entry, set_traceback, without_own_frames
from moonlet.interruptions import interrupted_frames
from moonlet.runtime import signals
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import Abort, LibraryError, LimitReached, ScriptError
from moonlet.runtime.stack.activations import Activation, activations
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.tracebacks import describe_functions, format_traceback
from moonlet.runtime.stack.walking import frames_ended_by
from moonlet.runtime.values import Frame, Value, first, type_name

if TYPE_CHECKING:
    from moonlet.bytecode.errors import ChunkError
    from moonlet.embed.conversion import Conversion
    from moonlet.embed.hints import Hint
    from moonlet.embed.host import Host

_USED_TO_CONVERT = ("abc", "inspect", "weakref")
# Decoding a text that is not ASCII can take four times its size, and escaping bad bytes is slow.
_LONGEST_DECODED = 1 << 16
_FILES_REMEMBERED = 4096
# Finding a function's name searches tables that a script can make huge.
_SECONDS_FOR_NAMES = 0.05


class _Call(NamedTuple):
    """A level that is a Lua function, with its frame as the host gets it, and its chunk's name as Lua has it."""

    level: Activation
    frame: errors.Frame
    source: str | None


class Reporter:
    def __init__(self, host: Host, is_trusted: bool) -> None:
        self._host = host
        self._is_trusted = is_trusted
        self._files: dict[str, None] = {}

    def vouch_for(self, chunk_name: str) -> None:
        """Note that the host chose this name. Python reads the files that a traceback names, so no script may."""
        if chunk_name not in self._files:
            with self._host.lock:
                self._files[chunk_name] = None
                if len(self._files) > _FILES_REMEMBERED:
                    del self._files[next(iter(self._files))]

    def vouch_as(self, other: Reporter) -> None:
        self._files |= other._files

    def script_error(self, error: Exception) -> ScriptError | signals.Ask:
        """The error that a callback's exception is to a script, or the signal for a `Wait`."""
        frames = interrupted_frames(error)
        if frames and all(is_own(frame) or frame.f_globals.get("__name__") in _USED_TO_CONVERT for frame in frames):
            raise signals.Foreign(error) from None  # A signal handler struck, and not in the host's code.
        self._host.check_allowance()
        return signals.Ask(error.request) if isinstance(error, errors.Wait) else self._as_script_error(error)

    def _as_script_error(self, error: Exception) -> ScriptError:
        allowance = self._host.allowance
        if type(error) is errors.Misuse:
            return LibraryError(self._host.converter.to_lua(error.value))
        latest = Failure(self._error_value(error), error, without_own_frames(error.__traceback__))
        allowance.failures = allowance.failures or []
        remember(allowance.failures, latest)
        allowance.is_alert = True
        return ScriptError(latest.value)

    def _error_value(self, error: Exception) -> Value:
        converter = self._host.converter
        if isinstance(error, errors.LuaError):
            try:
                return converter.to_lua(error.value)
            except Exception:
                pass  # It may belong to another state, or a subclass may have none. The message will do.
        try:
            detail = str(error)
        except Exception:
            detail = ""
        message = converter.encode(f"{type(error).__name__}: {detail}" if detail else type(error).__name__)
        self._host.state.charge(len(message) // BYTES_PER_STEP, STRING_SIZE + len(message))
        return message

    def exception_for(self, signal: ScriptError | Abort) -> BaseException:
        """What to raise to the host, with the Lua frames in its traceback."""
        records = frames_ended_by(signal)
        del records[RECORDS_AT_EACH_END:-RECORDS_AT_EACH_END]
        levels = list(activations(records))
        error, inner, is_new = self._exception(signal, levels)
        meter = self._host.state.meter
        budget = meter.switch_to(Budget(deadline=monotonic() + _SECONDS_FOR_NAMES))
        try:
            calls = self._calls(levels)
            if isinstance(error, errors.LuaError):
                # Through its dict, since a subclass may be frozen or may have skipped `__init__`.
                if vars(error).get("traceback", "") == "":
                    vars(error)["traceback"] = self._lua_traceback(records)
                frames = tuple([call.frame for call in calls])
                if is_new:
                    error.frames = frames
                    self._locate(error, signal, [call.level for call in calls])
                else:
                    add_frames(error, frames, is_raised_anew(inner))
            for _, frame, source in calls:
                filename = self._printable(self._filename(source))
                inner = lua_entry(filename, frame.line or 0, frame.function, inner)
            return set_traceback(error, inner)
        finally:
            meter.switch_to(budget)

    def _exception(
        self, signal: ScriptError | Abort, levels: list[Activation]
    ) -> tuple[BaseException, TracebackType | None, bool]:
        """The exception, the Python frames in which it began, and whether it has only now been made."""
        if isinstance(signal, ScriptError):
            original = self._exception_behind(signal.value)
            return (self._uncaught(signal.value, levels), None, True) if original is None else (*original, False)
        if isinstance(signal, signals.Foreign):
            error, inner = signal.error, signal.error.__traceback__
            # An `Exception` here is a fault in Moonlet, and its frames say where.
            return error, inner if isinstance(error, Exception) else without_own_frames(inner), False
        if isinstance(signal, LimitReached):
            return errors.LimitExceeded(signal.limit), None, True
        if isinstance(signal, signals.Exit):
            return SystemExit(signal.status), None, True
        return errors.Cancelled("the call was cancelled"), None, True

    def _exception_behind(self, value: Value) -> tuple[BaseException, TracebackType | None] | None:
        """That of a callback, if the error value stands for one."""
        for failure in reversed(self._host.allowance.failures or ()):
            if failure.is_behind(value):
                return failure.error, failure.traceback
        return None

    def _uncaught(self, value: Value, levels: list[Activation]) -> errors.LuaError:
        error = errors.LuaError(self._host.converter.to_python(value))
        error.args = (self._printable(self._message(value)),)
        if type(value) is str:
            from moonlet.embed.hints import error_hint

            state = self._host.state
            with suppress(LimitReached):
                self._add_hint(error, error_hint(value, state, state.charge, levels[0] if levels else None))
        return error

    def _locate(self, error: errors.LuaError, signal: ScriptError | Abort, levels: list[Activation]) -> None:
        """`levels` are those of the error's frames."""
        failed = self._host.state.failed_chunk
        message = signal.value if isinstance(signal, ScriptError) and type(signal.value) is str else ""
        if failed is not None and failed.is_quoted_in(message):
            error.chunk, error.line = self._printable(failed.name), failed.line
        elif levels and (frame := error.frames[blamed_level(message, levels)]).line is not None:
            error.chunk, error.line = frame.chunk, frame.line

    def syntax_error(
        self, problem: ChunkError, source: str, chunk_name: str, preamble: str = "", margin: int = 0
    ) -> errors.LuaSyntaxError:
        """For a job: the exception for a chunk that did not load. `source` and `chunk_name` are Lua strings.

        `preamble` goes before the message. `margin` counts the characters that were put before the host's source.
        """
        from moonlet.embed.hints import expression_hint, syntax_hint

        state = self._host.state
        error = errors.LuaSyntaxError(preamble + self._host.converter.describe(problem.args[0]))
        error.chunk = self._chunk(chunk_name)
        locate_syntax_error(error, problem, source, self._source_encoding(), margin)
        with suppress(LimitReached):  # The error matters more than its hint.
            hint = syntax_hint(source, state.dialect, state.charge, problem.place)
            if hint is None and margin:
                hint = expression_hint(source[margin:], state.dialect, state.charge)
            self._add_hint(error, hint)
        return error

    def _source_encoding(self) -> str:
        return cast("Conversion", self._host.converter).encoding

    def _add_hint(self, error: errors.LuaError, hint: Hint | None) -> None:
        if hint is not None:
            add_hint(error, hint.worded(self._host.state.dialect, self._way_to_get))

    def _way_to_get(self, hint: Hint) -> str:
        version = [f'version="{hint.versions[0]}"'] if hint.needs_version(self._host.state.dialect) else []
        modules = [f'modules=["{hint.subject}"]'] if hint.is_optional_module else []
        return f"Lua({', '.join(version + modules)})"

    def _chunk(self, source: str | None) -> str:
        return self._printable(given_name(source, self._host.state.dialect))

    def _printable(self, text: str) -> str:
        if len(text) > _LONGEST_DECODED and not text.isascii():
            text = text[:_LONGEST_DECODED] + "..."
        return self._host.converter.describe(text)

    def _message(self, value: Value) -> str:
        dialect = self._host.state.dialect
        message = to_string(value, dialect)
        describe = self._host.state.metafield(value, "__tostring")
        if message is None and describe is not None:
            try:
                message = to_string(first(self._host.enter(describe, value)), dialect)
            except ScriptError:
                pass
        return f"(error object is a {type_name(value)} value)" if message is None else message

    def _lua_traceback(self, records: list[Frame]) -> str:
        try:
            text = format_traceback(self._host.state, records)
        except LimitReached:
            places = (f"{activation.position() or '[C]: '}in ?" for activation in activations(records))
            text = "\n\t".join(["stack traceback:", *places])
        return self._printable(text)

    def _calls(self, levels: list[Activation]) -> list[_Call]:
        try:
            descriptions = describe_functions(self._host.state, levels)
        except LimitReached:
            descriptions = ["?"] * len(levels)
        calls = []
        for level, description in zip(levels, descriptions, strict=True):
            if type(record := level.frame) is LuaFrame:
                name = description.partition("'")[2][:-1] if description.endswith("'") else description
                prototype = record.function.routine.prototype
                line = prototype.lines[record.pc] if prototype.lines else None
                frame = errors.Frame(self._chunk(prototype.source), line, self._printable(name))
                calls.append(_Call(level, frame, prototype.source))
        return calls

    def _filename(self, source: str | None) -> str:
        is_path = source is not None and source.startswith("@") and len(source) <= LONGEST_PATH
        if source and is_path and (self._is_trusted or source in self._files):
            return source[1:]
        shown = self._host.state.dialect.short_source(source)
        return shown if shown.startswith("<") and shown.endswith(">") else f"<{shown}>"
