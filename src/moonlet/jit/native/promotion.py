"""Decides what goes native, and when.

Machine code comes in two grades, because LLVM takes eight times as long to optimise as not to. Python code counts its
calls and iterations, and becomes *plain* machine code once it has lost enough time to repay that. Plain code is sampled
at the ends of batches, and is *optimised* by the same rule.
"""

from __future__ import annotations

from itertools import chain, repeat
from time import monotonic, process_time

from moonlet.jit import operations as ops
from moonlet.jit.grades import PLAIN, PYTHON
from moonlet.jit.ir import Refusal
from moonlet.jit.native import availability
from moonlet.jit.native.gains import Region, regions_of
from moonlet.jit.specialised import SpecialisedCode
from moonlet.runtime.signals import pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.jit.compilation import Compilation
    from moonlet.jit.tiering import Jit
    from moonlet.jit.translate.builder import Unit
    from moonlet.runtime.values import Routine

# In the unit of gains.py: loading LLVM and the subroutines, any compilation, and each node of one by its grade.
_START_UP_COST, _COST_OF_ANY, _COST_PER_NODE = 13_000_000, 300_000, (0, 15_000, 60_000)
_SECONDS_PER_UNIT = 1e-8
# Code that has run for long is likely to run for longer, so it is promoted when it has lost this share of the cost.
_SHARE_LOST = 0.3
# Code that would gain less than this share of its work stays as it is.
_LEAST_GAIN = 0.25
# Reviews take time too, so small code is counted for longer between them.
_FEWEST_COUNTS_PER_REVIEW, _WORK_PER_REVIEW = 1000, 50_000
# LLVM is loaded when the loss is this multiple of its cost. The loss is weighted by its share of all the time so far.
_LOSS_BEFORE_LOADING, _LEAST_WEIGHT = 1.5, 0.4
# A compilation cannot be interrupted, so it may take at most this share of the time that its call has left.
_SHARE_OF_TIME = 0.25
# The most nodes that one state has as machine code at once. With its sites, that is some 100 MB.
_MOST_NODES, _NODES_PER_LIBRARY = 100_000, 12

_NO_GAIN = "most of its work would be calls into Python"


class Promotion:
    """One state's native tier."""

    is_loaded = False  # Of the process.

    def __init__(self, jit: Jit) -> None:
        self._jit = jit
        self._lost = 0.0  # By all of the state's code, until LLVM is loaded.
        self._nodes = 0
        self._started = process_time()
        self._unavailable: str | None = None

    def make(self, owner: Compilation, unit: Unit, pc: int | None, grade: int) -> SpecialisedCode:
        """Raises `Refusal`."""
        if grade == PYTHON:
            self._set_counters(owner, unit, pc)
            return SpecialisedCode(owner, unit, pc)
        refusal = self._obstacle(unit)
        if refusal is None and not self._has_room():
            refusal = "the state has too much machine code"
        if refusal is not None or (refusal := self._load()) is not None:
            raise Refusal(refusal)
        from moonlet.jit.native.code import NativeCode

        self._nodes += unit.node_count + _NODES_PER_LIBRARY
        return NativeCode(owner, unit, pc, grade)

    def _obstacle(self, unit: Unit) -> str | None:
        if unit.graph.is_yielding or unit.has_yielding_calls:
            return "it yields"
        return self._unavailable if unit.has_plain_tables else "its tables have PUC-Rio's layout"

    def _has_room(self) -> bool:
        if self._nodes >= _MOST_NODES:  # Some of it may have been dropped since.
            alive = [code for code in self._jit.specialised_code() if code.grade != PYTHON]
            self._nodes = sum(code.size + _NODES_PER_LIBRARY for code in alive)
        return self._nodes < _MOST_NODES

    def _load(self) -> str | None:
        """Returns why that has failed, if it has. The command does not look before it needs to."""
        if not Promotion.is_loaded:
            try:
                availability.require_support()
                availability.require_layouts()
                from moonlet.jit.native.shelter import sheltered

                sheltered(_import_back_end)
            except (ImportError, OSError, RuntimeError, ValueError) as error:
                pass_on_interruption(error)
                self._unavailable = str(error)
                return self._unavailable
            Promotion.is_loaded = True
        return None

    def can_wait_for(self, size: int, grade: int) -> bool:
        """Whether the running call has the time for a compilation of so many nodes."""
        cost = _COST_OF_ANY + _COST_PER_NODE[grade] * size + _START_UP_COST * (not Promotion.is_loaded)
        return cost * _SECONDS_PER_UNIT < _SHARE_OF_TIME * (self._jit.state.meter.budget.deadline - monotonic())

    def _set_counters(self, owner: Compilation, unit: Unit, pc: int | None) -> None:
        """Give each WARM_UP its iterator, or take them all out if the code has nothing to gain."""
        regions = regions_of(unit.graph) if unit.counts_warm_up else []
        refusal = self._obstacle(unit)
        if regions and (refusal or not any(_gains_enough(*region.work_and_gain(_may_be_native)) for region in regions)):
            owner.refuse_native(pc, refusal or _NO_GAIN)
            for block in unit.graph.blocks:
                block.nodes = [node for node in block.nodes if node.operation is not ops.WARM_UP]
            return
        for region in regions:
            countdown = unit.constant(self._countdown(owner, pc, unit.node_count, region))
            for counter in region.counters:
                counter.operands = [countdown]

    def _countdown(self, owner: Compilation, pc: int | None, size: int, region: Region) -> Iterator[None]:
        """It runs out when there is a verdict. Python code runs only between its runs of counts."""
        work, _ = region.work_and_gain(_may_be_native)
        counts = max(_FEWEST_COUNTS_PER_REVIEW, int(_WORK_PER_REVIEW / work))

        def next_run() -> Iterator[None] | None:
            return None if self._review(owner, pc, size, region, counts) else repeat(None, counts)

        return chain(repeat(None, counts), chain.from_iterable(iter(next_run, None)))

    def _is_worth_loading(self) -> bool:
        """A program that mostly does other things is likely to end before loading LLVM has been repaid."""
        if Promotion.is_loaded:
            return True
        share_of_time = self._lost * _SECONDS_PER_UNIT / (process_time() - self._started + _SECONDS_PER_UNIT)
        return self._lost * max(share_of_time, _LEAST_WEIGHT) > _LOSS_BEFORE_LOADING * _START_UP_COST

    def _review(self, owner: Compilation, pc: int | None, size: int, region: Region, counts: int) -> bool:
        work, gain = (counts * each for each in region.work_and_gain(_may_be_native))
        self._lost += gain
        account = owner.accounts[pc]
        account.work += work
        account.gain += gain
        due = _SHARE_LOST * (_COST_OF_ANY + _COST_PER_NODE[PLAIN] * size)
        if not _gains_enough(account.work, account.gain):
            if account.work > due:
                owner.refuse_native(pc, _NO_GAIN)
            return account.work > due
        if (
            account.gain > due * account.patience
            and self._is_worth_loading()
            and self.can_wait_for(size, account.grade)
        ):
            owner.grades[pc] = account.grade
            return True
        return False


def _import_back_end() -> None:
    availability.import_llvmlite()
    import moonlet.jit.native.code  # noqa: F401


def _gains_enough(work: float, gain: float) -> bool:
    return gain > _LEAST_GAIN * work


def _may_be_native(routine: Routine) -> bool:
    compilation: Compilation | None = routine.compilation  # type: ignore[assignment]  # The JIT has one kind.
    return compilation is None or None not in compilation.refused_native
