from jit.sketching import Sketch

from moonlet.jit import operations as ops
from moonlet.jit.passes.loop_types import infer_loop_types
from moonlet.jit.types import ANY, FLOAT, INTEGER, NUMBER, STRING
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER


def carried_round(initial, update):
    s = Sketch()
    carried = s.loop(initial, lambda value: update(s, value))
    infer_loop_types(s.finish(carried))
    return carried


def facts(node):
    return node.types, node.low, node.high


def test_a_value_that_never_changes_keeps_its_range():
    assert facts(carried_round(5, lambda s, value: value)) == (INTEGER, 5, 5)


def test_a_float_stays_a_float():
    assert carried_round(0.5, lambda s, value: s.emit(ops.ADD, value, 1)).types == FLOAT


def test_a_value_that_only_grows_keeps_its_lower_bound():
    assert facts(carried_round(0, lambda s, value: s.emit(ops.BIT_OR, value, 4))) == (INTEGER, 0, MAX_INTEGER)


def test_a_value_that_shrinks_to_zero_is_not_negative():
    assert facts(carried_round(99, lambda s, value: s.emit(ops.MODULO, value, 7))) == (INTEGER, 0, 99)


def test_a_counter_that_wraps_has_no_bounds():
    carried = carried_round(0, lambda s, value: s.emit(ops.WRAP, s.emit(ops.ADD, value, 1)))
    assert facts(carried) == (INTEGER, MIN_INTEGER, MAX_INTEGER)


def test_the_type_on_entry_is_not_trusted():
    assert carried_round(1, lambda s, value: s.emit(ops.ADD, value, 0.5)).types == NUMBER
    assert carried_round(1, lambda s, value: "text").types == INTEGER | STRING
    assert carried_round(1, lambda s, value: s.emit(ops.FIND_FIELD, value, detail="x")).types == ANY


def test_what_an_inner_loop_does_reaches_the_outer_one_and_its_users():
    s = Sketch()
    outer = s.loop(1, lambda value: s.loop(value, lambda _: 0.5))
    negated = s.emit(ops.NEGATE, outer)
    infer_loop_types(s.finish(negated))
    assert outer.types == negated.types == NUMBER


def test_users_are_narrowed_too():
    s = Sketch()
    negated = s.emit(ops.NEGATE, s.loop(5, lambda value: value))
    infer_loop_types(s.finish(negated))
    assert facts(negated) == (INTEGER, -5, -5)
