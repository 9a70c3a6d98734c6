"""Running things for the host: one thread at a time, under the limits, with signals turned into exceptions.

Nothing here knows how values cross. That is the converter's business, and another API can bring its own.
"""

from __future__ import annotations

from contextvars import ContextVar
from threading import RLock
from time import monotonic
from typing import TYPE_CHECKING, Any, Protocol, TypeVar
from weakref import ref

from moonlet.embed.errors import LuaError
from moonlet.embed.limits import Allowance, Limits
from moonlet.embed.plain import plain_bits_in, plain_size
from moonlet.embed.reporting import Reporter
from moonlet.embed.tracebacks import raise_again
from moonlet.interpreter import engine
from moonlet.interpreter.driver import Driver
from moonlet.interpreter.feedback import SMALL
from moonlet.interpreter.loading import load_again
from moonlet.interpreter.switching import deactivate
from moonlet.runtime.code_cache import SharedChunk
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import Abort, Cancelled, LimitReached, ScriptError
from moonlet.runtime.stack.frames import HOST, Barrier
from moonlet.runtime.stack.readers import recorded_as, runs_thread
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.values import DEAD, MANY, Closure, Results, Value
from moonlet.stdlib.requests import STORE

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from moonlet.embed.awaiting import AsyncCall
    from moonlet.embed.tasks import Task, TaskCall
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

Outcome = TypeVar("Outcome")

# The calls on whose behalf the current task is awaiting, outermost first.
AWAITING: ContextVar[tuple[AsyncCall, ...]] = ContextVar("moonlet.awaiting", default=())

_FEWEST_HANDLES_TO_SWEEP = 256
NOT_LOADED = object()


class Converter(Protocol):
    """How values cross. Fast paths pass whatever has a `plain_size` into Lua unasked."""

    # `str` if an ASCII string is also its own Python value, and otherwise None.
    plain_text: type | None

    def to_lua(self, value: Any) -> Value: ...

    def to_python(self, value: Value) -> Any: ...

    def arguments_to_lua(self, arguments: Sequence[Any]) -> Sequence[Value]: ...

    def arguments_to_python(self, arguments: Sequence[Value]) -> Sequence[Any]: ...

    def results_to_lua(self, returned: Any) -> Results: ...

    def results_to_python(self, results: Results) -> Any: ...

    def encode(self, text: str) -> str:
        """A message as a Lua string. This never fails."""

    def describe(self, text: str) -> str:
        """A Lua string as printable text. This never fails."""


class Handle:
    """A Lua value that the host holds. It is a root for the collector for as long as it lives."""

    __slots__ = ("__weakref__", "_host", "_value")

    def __init__(self, host: Host, value: Value) -> None:
        self._host = host
        self._value = value
        host.hold(self)

    def __eq__(self, other: object) -> bool:
        return self._value is other._value if isinstance(other, Handle) else NotImplemented

    def __hash__(self) -> int:
        return id(self._value) >> 4

    def __repr__(self) -> str:
        return f"<Lua {type(self).__name__.lower()} at {id(self._value):#x}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"cannot copy or pickle {self!r}, which belongs to its state")


class Host:
    """A state, as the Python program that embeds it runs it. Its owner sets `converter` before any use."""

    converter: Converter

    def __init__(self, state: State, limits: Limits, is_trusted: bool) -> None:
        self.state = state
        self.plain_bits = plain_bits_in(state.dialect)
        # `float` if a Lua float is always its own Python value, and otherwise None.
        self.plain_float: type | None = float if state.dialect.has_integers else None
        self.lock = RLock()
        self.reporter = Reporter(self, is_trusted)
        self.in_flight: dict[AsyncCall, None] = {}
        self.tasks: dict[TaskCall, Task] = {}  # The unfinished ones, oldest first.
        self.enclosing: tuple[Allowance, ...] = ()  # Those of the calls whose callbacks are running a task.
        self.is_busy = self.is_closed = False
        # Weak, so that a cycle through a handle, a Lua value and a callback is garbage to Python.
        self._handles: list[ref[Handle]] = []
        self._sweep_at = _FEWEST_HANDLES_TO_SWEEP
        state.meter.is_counting = True
        state.collector.host_roots.append(self._roots)
        self.set_limits(limits)
        # The allowance of the latest call, as opposed to, say, a look into a table.
        self.latest = self.allowance

    @property
    def globals(self) -> Table:
        """Those that a new chunk gets, which in Lua 5.1 a script can replace with `setfenv(0, t)`."""
        return self.state.globals_of(self.state.main_thread)

    def set_limits(self, limits: Limits) -> None:
        if not isinstance(limits, Limits):
            raise TypeError(f"limits must be a Limits, not {type(limits).__name__}")
        with self.lock:
            if self.is_busy:
                raise LuaError("cannot change the limits of a running state")
            self.limits = limits
            # The one in use. Between calls it is the one that `call` uses again and again.
            self.allowance = Allowance(limits)
            self.state.meter.switch_to(self.allowance)
            self.state.collector.set_limit(limits.memory and int(limits.memory))

    def steps(self) -> int:
        with self.lock:
            self.state.meter.switch_to(self.allowance)
            return self.latest.steps

    def hold(self, handle: Handle) -> None:
        handles = self._handles
        handles.append(ref(handle))
        if len(handles) > self._sweep_at:
            handles[:] = [reference for reference in handles if reference() is not None]
            self._sweep_at = 2 * len(handles) + _FEWEST_HANDLES_TO_SWEEP

    def _roots(self) -> Iterator[object]:
        for reference in self._handles:
            if (handle := reference()) is not None:
                yield handle._value
        for call in (*self.in_flight, *self.tasks):
            yield from call.roots()

    def check_open(self) -> None:
        if self.is_closed:
            raise LuaError("the state is closed")

    def shared_allowance(self) -> Allowance | None:
        """That of the call whose callback is now running, if there is one."""
        if self.is_busy:
            return self.allowance
        if self.in_flight:
            for call in reversed(AWAITING.get()):
                if call in self.in_flight:
                    return call.allowance
        return None

    def perform(self, job: Callable[..., Outcome], *arguments: Any, is_call: bool = False) -> Outcome:
        """Run `job`, which may use the state freely. If it `is_call`, `steps` will give its count."""
        with self.lock:
            self.check_open()
            allowance = self.shared_allowance()
            if allowance is not None:
                return self.perform_under(allowance, job, *arguments)
            allowance = Allowance(self.limits)
            try:
                if is_call:
                    self.latest = allowance
                    if self.state.memory.credit < 0:
                        self.perform_under(allowance, self.attend_to_memory)
                return self.perform_under(allowance, job, *arguments)
            finally:
                allowance.release()

    def perform_under(self, allowance: Allowance, job: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """The caller holds the lock."""
        meter, outer, was_busy = self.state.meter, self.allowance, self.is_busy
        try:
            self.allowance, self.is_busy = allowance, True
            if allowance is not outer:
                allowance.start_running()
                meter.switch_to(allowance)
            return job(*arguments)
        except (ScriptError, Abort) as signal:
            error = self._exception_for(signal)
            if not was_busy:
                self._reset_threads()
        except BaseException:
            if not was_busy:
                self._reset_threads()
            raise
        finally:
            try:
                if allowance is not outer:
                    meter.switch_to(outer)
                    allowance.stop_running()
            finally:  # A signal handler may raise in those.
                self.allowance, self.is_busy = outer, was_busy
        try:
            raise_again(error)
        finally:
            del error

    def enter(self, function: Value, *arguments: Value) -> Results:
        """For a job: call Lua code with Lua values."""
        self.check_allowance()
        return engine.enter(self.state, function, arguments, HOST, True)

    def store(self, table: Table, key: Value, value: Value) -> None:
        """For a job: `table[key] = value`."""
        if table.meta is not None and raw_get(table, key) is None:
            self.enter(STORE, table, key, value)
        else:
            raw_store(self.state, table, key, value)

    def call_converting(self, function: Value, arguments: Sequence[Any]) -> Any:
        """For a job: call Lua code with Python values."""
        return self.converter.results_to_python(self.enter(function, *self.converter.arguments_to_lua(arguments)))

    @runs_thread(lambda self: (self.state, self.state.main_thread))
    @recorded_as(lambda depth: None if depth is None else Barrier(HOST))
    def call(self, function: Value, arguments: Sequence[Any]) -> Any:
        """`perform(call_converting, ...)`.

        For a small function those layers cost more than the call, so the usual case has them all inline.
        `function` may be a chunk to load first. In any but the usual case that gives NOT_LOADED, with nothing done.
        """
        lock = self.lock
        try:
            lock.acquire()  # `with` would add a fifth to the whole call.
            state = self.state
            count, kind = len(arguments), type(function)
            if (
                self.is_busy
                or self.is_closed
                or self.in_flight
                or state.main_thread.hook is not None
                or (kind is not Closure and kind is not SharedChunk)
                or count > MANY
                or state.memory.credit < 0
            ):
                if kind is SharedChunk:
                    return NOT_LOADED
                return self.perform(self.call_converting, function, arguments, is_call=True)
            allowance = self.latest = self.allowance
            state.meter.budget = allowance  # An interruption may have left another.
            if allowance.is_alert:
                allowance.renew(self.limits)
            depth = state.stack.entry
            try:
                self.is_busy = True
                state.stack.entry = state.stack.no_room
                state.meter.restart()
                if kind is SharedChunk:
                    function = load_again(state, function)
                    if function is None:
                        return NOT_LOADED
                for value in arguments:
                    if type(value) is float or (type(value) is int and 0 <= value <= SMALL):
                        continue
                    size = plain_size(value, self.plain_bits)
                    if size is None:
                        arguments = self.converter.arguments_to_lua(arguments)
                        break
                    state.memory.credit -= size
                driver = None
                try:
                    if count == 1:
                        results = function.entries[1](function, depth.inner, arguments[0])
                    elif count == 2:
                        results = function.entries[2](function, depth.inner, arguments[0], arguments[1])
                    elif count == 0:
                        results = function.entries[0](function, depth.inner)
                    elif count == 3:
                        results = function.entries[3](function, depth.inner, arguments[0], arguments[1], arguments[2])
                    else:
                        results = function.entries[count](function, depth.inner, *arguments)
                except BaseException as caught:
                    driver = Driver(depth, state.main_thread, Barrier(HOST))
                    pending, results = driver.take_in(caught)
                if driver is not None:
                    results = driver.run(results, pending)
                if type(results) is int or type(results) is self.plain_float or results is None:
                    return results
                if type(results) is tuple:
                    return self.converter.results_to_python(results) if results else None
                return self.converter.to_python(results)
            except (ScriptError, Abort) as signal:
                error = self._exception_for(signal)
                self._reset_threads()
            except BaseException:
                self._reset_threads()
                raise
            finally:
                self.is_busy = False
                state.stack.entry = depth
                allowance.stop = allowance.failures = None  # As `release` does.
        finally:
            try:
                lock.release()
            except RuntimeError:
                pass  # Ctrl-C ended the wait for it.
        try:
            raise_again(error)
        finally:
            error = pending = None  # type: ignore[assignment]

    def attend_to_memory(self) -> None:
        """Collect at the start of a call, since a function that only adds to a table gives no other chance."""
        if self.state.memory.credit < 0:
            self.state.collector.run_if_due(self.state.stack.entry)

    def check_allowance(self) -> None:
        """End the call if it is over. One step may be a callback of any length, so a batch is too long to wait."""
        allowance = self.allowance
        if allowance.stop is not None:
            raise allowance.stop.with_traceback(None)
        now = monotonic()
        if (alarm := self.state.meter.alarm) is not None:
            alarm.heed()
        if allowance.cancelled or now > allowance.deadline or now > allowance.turn_due:
            self.state.meter.check_clock()

    def cancel(self) -> None:
        """The only method that does not take the lock."""
        for allowance in (self.allowance, *self.enclosing):
            allowance.cancel()
        for call in tuple(self.in_flight):
            call.cancel()

    def close(self, job: Callable[[], None]) -> None:
        """Refuse all further use, after a last `job`."""
        with self.lock:
            if self.is_busy:
                raise LuaError("cannot close a running state")
            if not self.is_closed:
                self.cancel()
                for task in tuple(self.tasks):
                    task.cancel()
                try:
                    self.perform_under(Allowance(self.limits), job)
                finally:
                    self.is_closed = True

    def _exception_for(self, signal: ScriptError | Abort) -> BaseException:
        if isinstance(signal, (LimitReached, Cancelled)):
            if isinstance(signal, LimitReached) and signal.limit == "seconds":  # The meter has only one deadline.
                signal.limit = self.allowance.time_limit_reached()
            self.allowance.stop, self.allowance.is_alert = signal, True
        if isinstance(signal, Abort):
            return self.reporter.exception_for(signal)
        try:
            return self.reporter.exception_for(signal)
        except Abort as abort:  # From the `__tostring` of an error value.
            return self._exception_for(abort)

    def _reset_threads(self) -> None:
        """KeyboardInterrupt can strike between any two bytecodes, even halfway through a switch of threads."""
        state = self.state
        while state.thread.resumer is not None:
            deactivate(state, state.thread, DEAD)
        thread = state.thread = state.main_thread
        thread.native_depth = thread.unyieldable = thread.handlers = 0
