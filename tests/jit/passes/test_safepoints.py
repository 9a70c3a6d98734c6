import pytest
from jit.sketching import Sketch

from moonlet.bytecode.prototype import MAX_SHORT_STRING
from moonlet.jit import operations as ops
from moonlet.jit.ir import Node
from moonlet.jit.passes.safepoints import place_safepoints
from moonlet.jit.types import ANY, NUMBER, STRING
from moonlet.runtime.limits.meter import SCANS_BETWEEN_SAFEPOINTS as MOST_SCANS


def scan(s, count, other=None):
    return [s.emit(ops.LESS, s.parameter(), other or s.parameter()) for _ in range(count)]


def count_safepoints(s):
    place_safepoints(s.finish())
    return s.operations().count(ops.SAFEPOINT)


@pytest.mark.parametrize(("scans", "expected"), [(MOST_SCANS, 0), (MOST_SCANS + 1, 1), (3 * MOST_SCANS + 1, 3)])
def test_only_so_many_scans_come_between_safepoints(scans, expected):
    s = Sketch(counts_steps=True)
    scan(s, scans)
    assert count_safepoints(s) == expected


def test_code_that_counts_no_steps_has_none():
    s = Sketch(counts_steps=False)
    scan(s, 3 * MOST_SCANS)
    assert count_safepoints(s) == 0


@pytest.mark.parametrize(("types", "expected"), [(NUMBER, 0), (STRING, 1), (ANY, 1)])
def test_a_comparison_scans_only_if_both_operands_may_be_strings(types, expected):
    s = Sketch(counts_steps=True)
    scan(s, MOST_SCANS + 1, s.parameter(types))
    assert count_safepoints(s) == expected


@pytest.mark.parametrize(("length", "expected"), [(MAX_SHORT_STRING, 0), (MAX_SHORT_STRING + 1, 1)])
def test_a_short_constant_bounds_the_scan(length, expected):
    s = Sketch(counts_steps=True)
    scan(s, MOST_SCANS + 1, "x" * length)
    assert count_safepoints(s) == expected


def test_a_step_does_as_well():
    s = Sketch(counts_steps=True)
    scan(s, MOST_SCANS)
    s.emit(ops.STEP, detail=0)
    scan(s, MOST_SCANS - 1)
    assert count_safepoints(s) == 0


def test_simple_work_adds_up_too():
    s = Sketch(counts_steps=True)
    scan(s, 1200, 1)
    assert count_safepoints(s) == 2


def test_the_longer_way_to_a_merge_counts():
    s = Sketch(counts_steps=True)
    s.either(True, lambda: s.emit(ops.STEP, detail=0), lambda: scan(s, MOST_SCANS))
    scan(s, 1)
    assert count_safepoints(s) == 1


@pytest.mark.parametrize(("other", "expected"), [(None, 1), (1, 0)])
def test_a_scan_after_a_call_has_one_but_simple_work_does_not(other, expected):
    s = Sketch(counts_steps=True)
    s.emit(ops.CALL, s.parameter(), detail=False)
    scan(s, 1, other)
    assert count_safepoints(s) == expected


def test_it_comes_before_the_work_and_has_its_snapshot():
    s = Sketch(counts_steps=True)
    scan(s, MOST_SCANS)
    s.checkpoint()
    (last,) = scan(s, 1)
    place_safepoints(s.finish())
    safepoint = s.nodes()[s.nodes().index(last) - 1]
    assert (safepoint.operation, safepoint.snapshot) == (ops.SAFEPOINT, last.snapshot)


def test_none_comes_between_a_loop_and_its_variables():
    s = Sketch(counts_steps=True)
    scan(s, MOST_SCANS)
    s.block.nodes.append(Node(ops.ITERATED, [s.parameter()], 0))
    assert count_safepoints(s) == 0
