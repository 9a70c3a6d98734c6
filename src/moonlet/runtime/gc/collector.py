"""When to collect, and the memory limit.

A collection is one step, not an incremental cycle. Weak entries are cleared and finalizers run only where the
interpreter loops or allocates; the memory limit can be checked anywhere, because marking changes nothing.
"""

from __future__ import annotations

import gc

from moonlet.runtime.gc.finalizers import Finalizers, UserdataFinalizers
from moonlet.runtime.signals import LimitReached, ScriptError
from moonlet.runtime.tables.metatables import MODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from moonlet.runtime.gc.marking import Marker
    from moonlet.runtime.gc.roots import Heap
    from moonlet.runtime.stack.depth import Depth
    from moonlet.runtime.tables.table import Table
    from moonlet.runtime.values import Thread, Value

# Marking costs far more here than in C, next to allocating. So the heap may grow this many times further
# than `pause` says, and by at least the minimum, before a collection starts by itself.
_PAUSE_STRETCH = 3
_MINIMUM_GROWTH = 1 << 19
_IDLE_CREDIT = 1 << 29
_FEW_INPUTS = 16
# The work that `collectgarbage("step", 0)` stands for, in kilobytes.
_BASIC_STEP = 16
SLOWEST_STEP_MULTIPLIER = 40
_MARKS_PER_STEP = 4
# What a state that is over its limit may still allocate, so that a small script can let go of the data.
_ROOM_TO_RECOVER = 1 << 16
# Garbage that waits for a collection counts as live when there is this many times the limit of it.
MOST_RETAINED = 2
# A size that is never reached, and is an integer in every version.
_GREATEST_SAVED = 10**13


class Collector:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._memory = heap.memory
        self._memory.on_overdraft = self.enforce_limit
        self.is_running = True
        self.pause = 200
        self.step_multiplier = 200
        # Only a name for scripts to read back: every collection is a full one.
        self.mode = "incremental"
        # Whether what a dead coroutine's open upvalues hold outlives it by one collection.
        self.keeps_open_upvalues = True
        self.limit: int | None = None
        # Sources of what the host holds.
        self.host_roots: list[Callable[[], Iterable[Value]]] = []
        self.finalizers = Finalizers(heap) if heap.dialect.finalizes_tables else UserdataFinalizers(heap)
        self.coroutines: list[Thread] = []
        self._is_watched = False  # A weak table or a reader of the count needs collections.
        self._is_pressed = False  # The memory limit needs one, even if the script has stopped them.
        self._step_progress = 0
        # Sizes in bytes. `_estimate` is the last measure plus what was allocated up to the last grant of credit.
        self._live = self._estimate = 0
        self._threshold = _MINIMUM_GROWTH
        self._limit_threshold = 0
        self._unswept = 0
        self._granted = self._memory.credit = _IDLE_CREDIT

    def size(self) -> int:
        """The live size at the last mark, plus what has been allocated since."""
        return self._estimate + self._granted - self._memory.credit

    def set_limit(self, limit: int | None) -> None:
        self.limit = limit
        if limit is not None:
            self.start_counting()
            self._limit_threshold = limit
        self._grant()

    def pace(self) -> list[int]:
        """For a snapshot: all that decides when the next collection comes."""
        flags = self._is_watched, self._memory.is_counting, self._is_pressed
        sizes = self._step_progress, self.size(), self._live, self._threshold
        return [*map(int, flags), *(max(min(size, _GREATEST_SAVED), -_GREATEST_SAVED) for size in sizes)]

    def resume_at(self, pace: Sequence[int]) -> None:
        is_watched, is_counting, is_pressed, self._step_progress, self._estimate, self._live, self._threshold = pace
        self._is_watched, self._is_pressed = bool(is_watched), bool(is_pressed)
        self._estimate, self._live = max(self._estimate, 0), max(self._live, 0)
        if is_watched or is_counting:
            self.start_counting()
        self._granted = self._memory.credit
        self._grant()

    def check_limit(self) -> None:
        """For a heap that has been restored, whose own account of its size is not to be trusted."""
        if self.limit is not None:
            live, retained = self._measure_for_limit()
            if live > self.limit or retained > MOST_RETAINED * self.limit:
                raise LimitReached("memory")
            self._estimate += max(live - self.size(), 0)
            self._grant()

    def is_near_limit(self, wanted: int) -> bool:
        """Whether allocating `wanted` bytes would have the live data measured."""
        return self.limit is not None and self.size() + wanted > self._limit_threshold

    def start_counting(self) -> bool:
        """Have every allocation paid for. Returns True if the caller must raise `DeoptimiseAll`."""
        if self._memory.is_counting:
            return False
        self._memory.is_counting = True
        return self._heap.discard_compiled_code()

    def watch(self) -> bool:
        """A script is about to look at the collector. Returns True if the caller must raise `DeoptimiseAll`."""
        self._is_watched = True
        must_deoptimise = self.start_counting()
        self._grant()
        return must_deoptimise

    def notice_metatable(self, value: Value, metatable: Table, is_input: bool = False) -> bool:
        """Returns True if the caller must raise `DeoptimiseAll`.

        The finalizer of what `is_input` only gives back a descriptor, so a few of those need no collections.
        """
        must_deoptimise = False
        if self.finalizers.wants(value, metatable):
            was_idle = not (self.finalizers.registered and self._memory.is_counting)
            self.finalizers.registered[value] = None
            if was_idle and (self._memory.is_counting or not is_input or len(self.finalizers.registered) > _FEW_INPUTS):
                must_deoptimise = self.start_counting()
                if not (self._is_watched or self.limit):
                    # What is older needs no collection. So a script that closes its files never has one.
                    self._threshold = max(self._threshold, self.size() + _MINIMUM_GROWTH)
                self._grant()
        if not self._is_watched and metatable.hash.get(MODE) is not None:
            must_deoptimise |= self.watch()
        return must_deoptimise

    def notice_coroutine(self, thread: Thread) -> None:
        if self._is_watched and self.limit is None and self.keeps_open_upvalues:
            self.coroutines.append(thread)

    def forget(self, value: Value) -> None:
        self.finalizers.registered.pop(value, None)

    def set_running(self, is_running: bool) -> None:
        self.is_running = is_running
        self._grant()

    def enforce_limit(self, wanted: int) -> None:
        """End the call if live data and `wanted` more bytes, which are charged already, pass the limit."""
        if self.limit is None or self.size() <= self._limit_threshold:
            return
        live, retained = self._measure_for_limit() if wanted <= self.limit else (self._live, 0)
        self._is_pressed |= retained > self.limit // 2
        if retained > MOST_RETAINED * self.limit:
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

    def run_if_due(self, depth: Depth) -> None:
        """Called where the interpreter can run a finalizer, when the credit has run out."""
        if self._needs_collections() and self.size() > self._threshold:
            self.collect(depth)
        else:
            self.enforce_limit(0)
        self._grant()

    def step(self, depth: Depth, kilobytes: int) -> bool:
        """Stand in for a step of an incremental collector. Returns True if it finished a cycle."""
        multiplier = max(self.step_multiplier, SLOWEST_STEP_MULTIPLIER)
        self._step_progress += (kilobytes or _BASIC_STEP // 2) * 1024 * multiplier // 100
        if self._step_progress < (self._live or self.size()):
            return False
        self.collect(depth, is_requested=True)
        return True

    def measure(self) -> None:
        """Bring the count up to date if nothing has been counting."""
        if not self._live:
            self._record(self._mark().size, self.size())
            self._grant()

    def collect(self, depth: Depth, is_requested: bool = False) -> None:
        marker = self._mark()
        marks = marker.marks
        abandoned = [thread for thread in self.coroutines if marks.is_dead(thread)]
        self.coroutines = [thread for thread in self.coroutines if not marks.is_dead(thread)]
        marker.keep_open_upvalues(abandoned)
        live = marker.size
        self.finalizers.rescue_dead(marker)
        marker.weak.clear_dead_keys()
        marker.leftovers.release(marks)
        self._heap.discard_compiled_code(marks.is_unmarked)
        for thread in marker.leftovers.compiled_coroutines if self._is_pressed else ():
            self._heap.deoptimise_coroutine(thread)
        work = marker.work
        self._step_progress = 0
        self._is_pressed = False
        self._record(marker.size, self.size())
        # The doomed are about to go. If they counted towards the pause, each collection would come later than the last.
        self._threshold = marker.size + self._growth_from(live)
        del marker, marks, abandoned
        self._grant()
        if is_requested:
            self._heap.meter.charge(work // _MARKS_PER_STEP)
        self._run_finalizers(depth)
        if self.limit is not None and live > self.limit:
            raise LimitReached("memory")

    def close(self) -> None:
        """Run every finalizer that is still to run. Their errors are ignored, as in lua5.3."""
        finalizers = self.finalizers
        finalizers.is_closed, finalizers.are_running = True, False
        finalizers.doom(list(finalizers.registered))
        while finalizers.doomed:
            try:
                self._run_finalizers(self._heap.stack.entry)
            except ScriptError:
                pass

    def _needs_collections(self) -> bool:
        finalizers = self.finalizers
        has_work = self._is_watched or (finalizers.has_work() and self._memory.is_counting)
        return (self._is_pressed or (bool(has_work) and self.is_running)) and not finalizers.are_running

    def _mark(self) -> Marker:
        from moonlet.runtime.gc.marking import Marker

        marker = Marker(self._heap)
        marker.mark_heap([self.finalizers.doomed, *(list(source()) for source in self.host_roots)])
        return marker

    def _measure_for_limit(self) -> tuple[int, int]:
        """The size of the live data, and that of the garbage which only a collection can free."""
        marker = self._mark()
        marker.mark_running_natives()
        marker.mark_ended_frames()
        live = marker.size
        marker.mark_retained([*self.finalizers.held(), *self.coroutines])
        return live, marker.size - live

    def _record(self, live: int, previous_size: int) -> None:
        self._unswept += max(previous_size - self._live, 0)
        self._live = self._estimate = live
        self._granted = self._memory.credit
        self._threshold = live + self._growth_from(live)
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

    def _growth_from(self, live: int) -> int:
        return max(live * max(self.pause - 100, 0) // 100 * _PAUSE_STRETCH, _MINIMUM_GROWTH)

    def _grant(self) -> None:
        """Set the state's credit to run out when there is next something to do."""
        size = self.size()
        credit = _IDLE_CREDIT
        if self._needs_collections():
            credit = min(credit, self._threshold - size)
        if self.limit is not None:
            credit = min(credit, self._limit_threshold - size)
        self._estimate = size
        self._granted = self._memory.credit = credit

    def _run_finalizers(self, depth: Depth) -> None:
        stack, finalizers = self._heap.stack, self.finalizers
        were_running, outer_entry = finalizers.are_running, stack.entry
        finalizers.are_running, stack.entry = True, depth.inner
        self._grant()
        try:
            finalizers.run()
        finally:
            finalizers.are_running, stack.entry = were_running, outer_entry
            self._grant()
