"""The collector. Python frees memory; this decides only what Python cannot.

That is which weak entries go, which finalizers run and in what order, and how much data is live. A state
in which none of these matters never marks, and its compiled code does not count allocations.

A collection is one step, not an incremental cycle. Weak entries are cleared and finalizers run only at
safe points in the interpreter; the memory limit can be checked anywhere, because marking changes nothing.
"""

from __future__ import annotations

import gc
from collections import deque

from moonlet.runtime.frames import FINALIZER
from moonlet.runtime.signals import FinalError, LimitReached, ScriptError
from moonlet.runtime.values import Closure, Native, Thread, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from moonlet.runtime.marking import Marker
    from moonlet.runtime.state import Level, State
    from moonlet.runtime.table import Table

# Marking costs far more here than in C, next to allocating. So the heap may grow this many times further
# than `pause` says, and by at least the minimum, before a collection starts by itself.
_PATIENCE = 3
_MINIMUM_GROWTH = 1 << 19
_IDLE_CREDIT = 1 << 29
# The work that `collectgarbage("step", 0)` stands for, in kilobytes.
_BASIC_STEP = 16
_MARKS_PER_STEP = 4
# What a state that is over its limit may still allocate, so that a small script can let go of the data.
_ROOM_TO_RECOVER = 1 << 16
# Garbage that waits for a collection counts as live when there is this many times the limit of it.
_MOST_RETAINED = 2


class Collector:
    def __init__(self, state: State) -> None:
        self._state = state
        self.is_running = True
        self.pause = 200
        self.step_multiplier = 200
        self.limit: int | None = None
        # Sources of what the host holds.
        self.host_roots: list[Callable[[], Iterable[Value]]] = []
        self._finalizable: dict[Value, None] = {}  # In the order of their marking for finalization.
        self._doomed: deque[Value] = deque()
        self._coroutines: list[Thread] = []
        self._is_watched = False  # A weak table or a reader of the count needs collections.
        self._is_pressed = False  # The memory limit needs one, even if the script has stopped them.
        self._is_finalizing = False
        self._is_closed = False
        self._step_progress = 0
        # Sizes in bytes. `_estimate` is the last measure plus what was allocated up to the last grant of credit.
        self._live = self._estimate = 0
        self._threshold = _MINIMUM_GROWTH
        self._limit_threshold = 0
        self._unswept = 0
        self._granted = state.credit = _IDLE_CREDIT

    def size(self) -> int:
        """The live size at the last mark, plus what has been allocated since."""
        return self._estimate + self._granted - self._state.credit

    def set_limit(self, limit: int | None) -> None:
        self.limit = limit
        if limit is not None:
            self._state.start_counting_allocation()
            self._limit_threshold = limit
        self._grant()

    def watch(self) -> bool:
        """A script is about to look at the collector. Returns True if the caller must raise `Settle`."""
        self._is_watched = True
        must_settle = self._state.start_counting_allocation()
        self._grant()
        return must_settle

    def notice_metatable(self, value: Value, metatable: Table) -> bool:
        """Returns True if the caller must raise `Settle`."""
        must_settle = False
        if metatable.hash.get("__gc") is not None and not self._is_closed:
            self._finalizable.setdefault(value)
            must_settle = self._state.start_counting_allocation()
            self._grant()
        if not self._is_watched and metatable.hash.get("__mode") is not None:
            must_settle |= self.watch()
        return must_settle

    def notice_coroutine(self, thread: Thread) -> None:
        if self._is_watched and self.limit is None:
            self._coroutines.append(thread)

    def forget(self, value: Value) -> None:
        self._finalizable.pop(value, None)

    def set_running(self, is_running: bool) -> None:
        self.is_running = is_running
        self._grant()

    def enforce_limit(self, wanted: int) -> None:
        """End the call if live data and `wanted` more bytes, which are charged already, pass the limit."""
        if self.limit is None or self.size() <= self._limit_threshold:
            return
        live, retained = self._measure_for_limit() if wanted <= self.limit else (self._live, 0)
        self._is_pressed |= retained > self.limit // 2
        if retained > _MOST_RETAINED * self.limit:
            live += retained  # The script keeps collections from happening.
        fits = live + wanted <= self.limit
        self._record(live, self.size() - wanted)
        if self._is_pressed:
            self._threshold = 0
        if not fits:
            self._grant()
            raise LimitReached("memory")
        self._estimate += wanted
        # Measuring must not put off a collection for ever.
        self._threshold = 0
        self._grant()

    def run_if_due(self, level: Level) -> None:
        """Called at a safe point when the credit has run out."""
        if self._needs_collections() and self.size() > self._threshold:
            self.collect(level)
        else:
            self.enforce_limit(0)
        self._grant()

    def step(self, level: Level, kilobytes: int) -> bool:
        """Stand in for a step of an incremental collector. Returns True if it finished a cycle."""
        self._step_progress += (kilobytes or _BASIC_STEP // 2) * 1024 * self.step_multiplier // 100
        if self._step_progress < (self._live or self.size()):
            return False
        self.collect(level, is_requested=True)
        return True

    def measure(self) -> None:
        """Bring the count up to date if nothing has been counting."""
        if not self._live:
            self._record(self._mark().size, self.size())
            self._grant()

    def collect(self, level: Level, is_requested: bool = False) -> None:
        marker = self._mark()
        abandoned = [thread for thread in self._coroutines if marker.is_dead(thread)]
        self._coroutines = [thread for thread in self._coroutines if not marker.is_dead(thread)]
        marker.keep_open_upvalues(abandoned)
        marker.clear_weak_values()
        doomed = [value for value in reversed(self._finalizable) if marker.is_dead(value)]
        for value in doomed:
            del self._finalizable[value]
        self._doomed += doomed
        live = marker.size
        marker.mark(doomed)
        marker.clear_weak_values()
        marker.clear_dead_keys()
        marker.release_caches()
        if self._state.jit is not None:
            self._state.jit.release_dead(marker.is_unmarked)
        for thread in marker.compiled_coroutines if self._is_pressed else ():
            self._state.engine.settle(self._state, thread)
        work = marker.work
        self._step_progress = 0
        self._is_pressed = False
        self._record(marker.size, self.size())
        del marker, doomed, abandoned
        self._grant()
        if is_requested:
            self._state.charge(work // _MARKS_PER_STEP)
        self._run_finalizers(level)
        if self.limit is not None and live > self.limit:
            raise LimitReached("memory")

    def close(self) -> None:
        """Run every finalizer that is still to run. Their errors are ignored, as in lua5.3."""
        self._is_closed = True
        self._doomed += reversed(self._finalizable)
        self._finalizable.clear()
        self._is_finalizing = False
        while self._doomed:
            try:
                self._run_finalizers(self._state.level)
            except ScriptError:
                pass

    def _needs_collections(self) -> bool:
        has_work = self._is_watched or self._finalizable or self._doomed
        return (self._is_pressed or (bool(has_work) and self.is_running)) and not self._is_finalizing

    def _mark(self) -> Marker:
        from moonlet.runtime.marking import Marker

        marker = Marker(self._state)
        marker.mark_state([self._doomed, *(list(source()) for source in self.host_roots)])
        return marker

    def _measure_for_limit(self) -> tuple[int, int]:
        """The size of the live data, and that of the garbage which only a collection can free."""
        marker = self._mark()
        live = marker.size
        marker.mark_retained([*self._finalizable, *self._coroutines])
        return live, marker.size - live

    def _record(self, live: int, previous_size: int) -> None:
        self._unswept += max(previous_size - self._live, 0)
        self._live = self._estimate = live
        self._granted = self._state.credit
        self._threshold = live + max(live * max(self.pause - 100, 0) // 100 * _PATIENCE, _MINIMUM_GROWTH)
        if self.limit is not None:
            if live <= self.limit:
                # Near the limit, marking at every chance would take all the time.
                self._limit_threshold = max(self.limit, live + live // 4)
            else:
                self._limit_threshold = min(live + _ROOM_TO_RECOVER, 2 * self.limit)
            if self._unswept > self.limit:
                # Marking frees nothing, and Python may never get round to cyclic garbage.
                self._unswept = 0
                gc.collect()

    def _grant(self) -> None:
        """Set the state's credit to run out when there is next something to do."""
        size = self.size()
        credit = _IDLE_CREDIT
        if self._needs_collections():
            credit = min(credit, self._threshold - size)
        if self.limit is not None:
            credit = min(credit, self._limit_threshold - size)
        self._estimate = size
        self._granted = self._state.credit = credit

    def _run_finalizers(self, level: Level) -> None:
        state = self._state
        was_finalizing, outer_level = self._is_finalizing, state.level
        self._is_finalizing, state.level = True, level.inner
        self._grant()
        try:
            while self._doomed:
                value = self._doomed.popleft()
                finalizer = state.metafield(value, "__gc")
                if type(finalizer) is Closure or type(finalizer) is Native:
                    state.engine.enter(state, finalizer, (value,), FINALIZER)
        except ScriptError as error:
            cause = error.value if type(error.value) is str else "no message"
            raise FinalError(f"error in __gc metamethod ({cause})") from None
        finally:
            self._is_finalizing, state.level = was_finalizing, outer_level
            self._grant()
