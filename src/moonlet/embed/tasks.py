"""Tasks: calls that the host runs a slice at a time, and that can wait for an answer."""

from __future__ import annotations

from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeAlias, TypeVar, final

from moonlet.embed.callbacks import Guest
from moonlet.embed.errors import Cancelled, LuaError
from moonlet.embed.limits import Allowance, check_amount
from moonlet.embed.slices import SlicedCall
from moonlet.embed.tracebacks import hiding_own_frames
from moonlet.jit.pacing import SHORT_SLICE
from moonlet.runtime.limits.sizes import THREAD_SIZE
from moonlet.runtime.signals import Ask, Call, Foreign, ScriptError, Turn
from moonlet.runtime.stack.frames import NativeFrame

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from moonlet.embed.host import Host
    from moonlet.embed.slices import Resumption
    from moonlet.interpreter.driver import Driver
    from moonlet.runtime.values import Thread, Value

Status: TypeAlias = Literal["paused", "waiting", "running", "done", "failed", "cancelled"]
Outcome = TypeVar("Outcome")


@final
class Task:
    """A call that runs when the host says so, and for as long. `Function.start` makes one."""

    __slots__ = ("_call",)
    __module__ = "moonlet"

    def __init__(self, call: TaskCall) -> None:
        self._call = call

    @property
    def name(self) -> str | None:
        """The host's to set. It tells the tasks apart in a state that is restored or forked."""
        return self._call.name

    @name.setter
    def name(self, name: str | None) -> None:
        if not isinstance(name, str | None):
            raise TypeError(f"a task's name must be a str or None, not {type(name).__name__}")
        self._call.name = name

    @property
    def status(self) -> Status:
        return self._call.status

    @property
    def result(self) -> Any:
        """What the function has returned. None until the task is "done"."""
        return self._call.result

    @property
    def request(self) -> Any:
        """What a callback has given to `Wait`. None unless the task is "waiting"."""
        return self._call.request

    @property
    def steps(self) -> int:
        """Those of all its slices so far."""
        if self.status == "running":
            self._call.host.steps()  # This brings the count up to date.
        return self._call.allowance.steps

    @hiding_own_frames
    def run(self, *, steps: int | None = None, seconds: float | None = None) -> Status:
        """If it is paused, go on until it ends or waits, or for about so many `steps` or `seconds`."""
        check_amount("steps of a slice", steps, least=1)
        check_amount("seconds of a slice", seconds)
        return self._call.run(steps or inf, seconds or inf)

    @hiding_own_frames
    def answer(self, *values: Any) -> None:
        """Have the callback that it waits in return `values`, when it next runs."""
        self._call.answer(values[0] if len(values) == 1 else values)

    @hiding_own_frames
    def fail(self, error: Any) -> None:
        """Have the callback that it waits in raise `error`, which is an exception or any value, when it next runs."""
        if isinstance(error, type) and issubclass(error, BaseException):
            error = error()
        if isinstance(error, BaseException) and not isinstance(error, Exception):
            raise TypeError(f"no script can catch {type(error).__name__}: to end the task, use cancel()")
        self._call.fail(error if isinstance(error, Exception) else LuaError(error))

    def cancel(self) -> None:
        """From any thread: end it, without running any more of it."""
        self._call.cancel()

    def __repr__(self) -> str:
        return f"<Lua task {f'at {id(self):#x}' if self.name is None else repr(self.name)}, {self.status}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot copy or pickle {self!r}, which belongs to its state: use snapshot() or fork() on that")


class TaskCall(SlicedCall):
    """Behind a `Task`. `resumption` is what a paused one goes on with, and `seconds` the time that it has run."""

    waits_for = (Ask,)

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.allowance = Allowance(host.limits)
        self.name: str | None = None
        self.status: Status = "paused"
        self.resumption: Resumption = (), None
        self.request: Any = None
        self.result: Any = None
        self.seconds = 0.0

    @property
    def thread(self) -> Thread:
        """Its own, or the coroutine in which it has stopped."""
        assert self._driver is not None
        return self._driver.records.thread

    def roots(self) -> Iterator[object]:
        results, signal = self.resumption
        yield results
        yield signal.value if isinstance(signal, ScriptError) else type(signal) is Call and signal.args
        yield from super().roots()

    def start(self, function: Value, arguments: Sequence[Any]) -> Task:
        with self.host.lock:
            self._perform(self.host.state.allocate, THREAD_SIZE)
            self.resumption = None, self._perform(self._first_call, lambda: function, arguments)
            return self.enrol(self._new_driver())

    def enrol(self, driver: Driver) -> Task:
        self._driver = driver
        task = self.host.tasks[self] = Task(self)
        return task

    def run(self, steps: float, seconds: float) -> Status:
        host, allowance, jit = self.host, self.allowance, self.host.state.jit
        with host.lock:
            if self.status == "running":
                raise LuaError("the task is already running")
            if self.status != "paused":
                return self.status
            if host.is_busy:
                host.perform(self._require_python_stack)
            else:
                host.latest = allowance
            try:
                self.status = "running"
                allowance.steps_at_turn, self._turn_due = allowance.steps + steps, monotonic() + seconds
                allowance.is_hurried = seconds < SHORT_SLICE
                if jit is not None:
                    jit.begin_slice(seconds)
                outcome = self._perform(self._run_slice, self._go_on, None)
                if self._pause is not None and allowance.cancelled:
                    raise Cancelled("the call was cancelled")
            except BaseException:
                self._end("cancelled" if allowance.cancelled else "failed")
                raise
            finally:
                allowance.steps_at_turn = inf
                if jit is not None:
                    jit.end_slice()
            pause, self._pause = self._pause, None
            if pause is None:
                self.result = outcome
                self._end("done")
            elif type(pause) is Ask:
                self.status, self.request = "waiting", pause.args[0]
            else:
                self.status, self.resumption = "paused", (None, pause)
            return self.status

    def answer(self, returned: Any) -> None:
        def convert() -> Resumption:
            top = self.thread.top_frame
            guest = top.function.payload if type(top) is NativeFrame else None
            tool = guest.tool if type(guest) is Guest else None
            return self.host.converter.results_to_lua(returned if tool is None else tool.as_data(returned)), None

        self._stop_waiting(convert)

    def fail(self, error: Exception) -> None:
        self._stop_waiting(lambda: (None, self.host.reporter.script_error(error)))

    def cancel(self) -> None:
        self.allowance.cancel()
        with self.host.lock:
            # One that is still running has called the callback that calls this. It ends when that returns.
            if self.status in ("paused", "waiting"):
                self._end("cancelled")

    def finish_library_work(self) -> None:
        """For a snapshot: if it has paused in long library work, which cannot be saved, do the rest of that."""
        if type(self.resumption[1]) is Turn:
            assert self._driver is not None
            self.resumption = self._perform(self._driver.finish_library_work)
            if type(self.resumption[1]) is Foreign:  # Such as Ctrl-C, which cannot wait for the next slice.
                self.run(inf, inf)

    def _stop_waiting(self, prepare: Callable[[], Resumption]) -> None:
        """If `prepare` fails, the task goes on waiting."""
        with self.host.lock:
            if self.status != "waiting":
                raise LuaError(f"the task is {self.status}, not waiting")
            steps = self.allowance.steps
            try:
                self.resumption = self._perform(prepare)
            except BaseException:
                self.allowance.steps, self.allowance.stop = steps, None
                raise
            self.status, self.request = "paused", None

    def _perform(self, job: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Under what the task has left of the state's limits, even within another call."""
        host = self.host
        host.check_open()
        started, enclosing = monotonic(), host.enclosing
        self.allowance.apply(host.limits, self.seconds)
        try:
            host.enclosing = (*enclosing, host.allowance) if host.is_busy else enclosing
            return host.perform_under(self.allowance, job, *arguments)
        finally:
            host.enclosing = enclosing
            self.seconds += monotonic() - started

    def _go_on(self, _: None) -> Resumption:
        # The slice may be too short for the clock to be read in it.
        if monotonic() > self.allowance.deadline or self.allowance.cancelled:
            self.host.check_allowance()
        resumption, self.resumption = self.resumption, ((), None)
        return resumption

    def _end(self, status: Status) -> None:
        self.status, self.request, self.resumption = status, None, ((), None)
        self.host.tasks.pop(self, None)
        self.allowance.release()
        self._drop_driver()
