import pytest
from jit.sketching import Sketch

from moonlet.jit import operations as ops
from moonlet.jit.details import Bounds
from moonlet.jit.passes.implied_checks import drop_implied_checks
from moonlet.jit.passes.uses import count_uses
from moonlet.jit.types import INTEGER, NIL


def run(s, result=None):
    graph = s.finish(result)
    count_uses(graph)
    drop_implied_checks(graph)


# What follows a check that `v` is not nil, and whether the check can then go.
AFTER_NOT_NIL = {
    "arithmetic": (lambda s, v: s.emit(ops.NEGATE, v), True),
    "a guard on its type": (lambda s, v: s.emit(ops.HAS_TYPE, v, detail=INTEGER), True),
    "a check that it is true": (lambda s, v: s.emit(ops.CHECK, s.emit(ops.IS_TRUE, v), detail=True), True),
    "a check that it is 5": (lambda s, v: s.emit(ops.CHECK, s.emit(ops.SAME, v, 5), detail=True), True),
    "a check that it is false": (lambda s, v: s.emit(ops.CHECK, s.emit(ops.IS_TRUE, v), detail=False), False),
    "a check that it is nil": (lambda s, v: s.emit(ops.CHECK, s.emit(ops.SAME, v, None), detail=True), False),
    "a guard that allows nil": (lambda s, v: s.emit(ops.HAS_TYPE, v, detail=INTEGER | NIL), False),
    "its use as a key": (lambda s, v: s.emit(ops.FIND_KEY, s.parameter(), v), False),
    "arithmetic on another value": (lambda s, v: s.emit(ops.NEGATE, s.parameter()), False),
    "arithmetic after a new checkpoint": (lambda s, v: (s.checkpoint(), s.emit(ops.NEGATE, v)), False),
    "arithmetic on one side of a branch": (lambda s, v: s.either(True, lambda: s.emit(ops.NEGATE, v)), False),
    "arithmetic after a use that trusts it": (lambda s, v: (s.emit(ops.MODULO, v, 3), s.emit(ops.NEGATE, v)), False),
}


@pytest.mark.parametrize("name", AFTER_NOT_NIL)
def test_a_check_for_nil_goes_only_if_what_follows_fails_in_its_place(name):
    s, (follow, is_dropped) = Sketch(), AFTER_NOT_NIL[name]
    follow(s, s.emit(ops.NOT_NIL, s.parameter()))
    run(s)
    assert (ops.NOT_NIL not in s.operations()) == is_dropped


def test_a_dropped_check_is_no_longer_a_use():
    s = Sketch()
    value = s.emit(ops.GET_FIELD, s.parameter(), detail="x")
    negated = s.emit(ops.NEGATE, s.emit(ops.NOT_NIL, value))
    run(s)
    assert (value.uses, value.user) == (1, negated)


def element(s, key):
    return s.emit(ops.GET_ELEMENT, s.parameter(), s.emit(ops.BOUNDED, key, detail=Bounds(1, None)))


AFTER_NO_OVERFLOW = {
    "an index": (element, True),
    "a key that may be past the array": (lambda s, v: s.emit(ops.FIND_INTEGER, s.parameter(), v), False),
    "a stored value": (lambda s, v: s.emit(ops.SET_ELEMENT, s.parameter(), 1, v), False),
    "a factor, and then an index": (lambda s, v: (s.emit(ops.MULTIPLY, v, 2), element(s, v)), False),
}


@pytest.mark.parametrize("name", AFTER_NO_OVERFLOW)
def test_a_check_for_overflow_goes_only_for_an_index(name):
    s, (follow, is_dropped) = Sketch(), AFTER_NO_OVERFLOW[name]
    follow(s, s.emit(ops.NO_OVERFLOW, s.emit(ops.ADD, s.parameter(), 1), detail=Bounds(None, 99)))
    run(s)
    assert (ops.NO_OVERFLOW not in s.operations()) == is_dropped


AFTER_WRAP = {
    "a mask": (lambda s, v: s.emit(ops.BIT_AND, v, 255), True),
    "a sum that is wrapped": (lambda s, v: s.emit(ops.WRAP, s.emit(ops.ADD, v, 1)), True),
    "a negative mask": (lambda s, v: s.emit(ops.BIT_AND, v, -256), False),
    "an unknown mask": (lambda s, v: s.emit(ops.BIT_AND, v, s.parameter(INTEGER)), False),
    "a sum with a float": (lambda s, v: s.emit(ops.WRAP, s.emit(ops.ADD, v, 0.5)), False),
    "a sum that is not wrapped": (lambda s, v: s.emit(ops.ADD, v, 1), False),
    "a quotient": (lambda s, v: s.emit(ops.WRAP, s.emit(ops.FLOOR_DIVIDE, v, 3)), False),
    "a mask and another use": (lambda s, v: (s.emit(ops.NEGATE, v), s.emit(ops.BIT_AND, v, 255))[1], False),
    "a mask and a snapshot": (lambda s, v: s.checkpoint(v) or s.emit(ops.BIT_AND, v, 255), False),
}


@pytest.mark.parametrize("name", AFTER_WRAP)
def test_wrapping_goes_only_if_the_high_bits_are_never_seen(name):
    s, (follow, is_dropped) = Sketch(), AFTER_WRAP[name]
    wrapped = s.emit(ops.WRAP, s.emit(ops.MULTIPLY, s.parameter(INTEGER), 31))
    run(s, follow(s, wrapped))
    assert wrapped.operation is (ops.COPY if is_dropped else ops.WRAP)
