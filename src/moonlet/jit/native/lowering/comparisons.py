"""Conditions, which are flags."""

from __future__ import annotations

import operator

from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.ir import Node
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import CLASS
from moonlet.jit.native.low import FLAG, FLOAT, INTEGER, Value
from moonlet.jit.native.lowering.function import Function, is_object, is_of_kind, lowers
from moonlet.jit.native.subroutines import numbers, strings, tables
from moonlet.jit.native.subroutines.references import is_a, is_nil
from moonlet.jit.python.templates import CLASSES_BY_TYPE_NAME
from moonlet.runtime.values import FALSE, TRUE, Closure, Native, Routine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Relation = Callable[[Value, Value | int], Value]

_EXACT_IN_A_FLOAT = 2**53


def _is_exact_as_float(f: Function, node: Node) -> bool:
    is_small = node.low >= -_EXACT_IN_A_FLOAT and node.high <= _EXACT_IN_A_FLOAT
    return is_small or is_of_kind(f.form(node), FLOAT) or not f.state.dialect.has_integers


def compare_numbers(f: Function, relation: Relation, a: Node, b: Node) -> Value:
    left, right = f.as_number(a), f.as_number(b)
    if is_of_kind(left, INTEGER) and is_of_kind(right, INTEGER):
        return relation(f.as_integer(a), f.as_integer(b))
    if _is_exact_as_float(f, a) and _is_exact_as_float(f, b):
        return relation(f.as_float(a), f.as_float(b))
    x, y = f.as_mixed(a), f.as_mixed(b)
    # Rounding keeps the order, so only a tie between large numbers needs a closer look.
    is_clear = x.as_float.differs(y.as_float) | (numbers.absolute(x.as_float) < _EXACT_IN_A_FLOAT)
    outcome = f.either(
        is_clear,
        lambda: relation(x.as_float, y.as_float),
        lambda: relation(numbers.order_if_tied(x.is_integer, x.integer, y.is_integer, y.integer, x.as_float), 0),
    )
    assert outcome is not None
    return outcome


@lowers(ops.LESS, ops.LESS_EQUAL)
def _order(f: Function, node: Node, a: Node, b: Node) -> Value:
    relation: Relation = operator.lt if node.operation is ops.LESS else operator.le
    if str in (f.class_of(a), f.class_of(b)):
        return relation(strings.order_of_strings(f.as_instance(a, str), f.as_instance(b, str)), 0)
    if is_object(f.form(a)) and is_object(f.form(b)) and a.types & b.types & types.STRING:
        return f.by_stub()
    return compare_numbers(f, relation, a, b)


@lowers(ops.LOOP_CONTINUES)
def _loop_continues(f: Function, node: Node, index: Node, limit: Node, step: Node) -> Value:
    return _continues(f, index, limit, step)


def _continues(f: Function, index: Node, limit: Node, step: Node) -> Value:
    upwards, downwards = compare_numbers(f, operator.le, index, limit), compare_numbers(f, operator.le, limit, index)
    return (f.as_float(step) > 0).choose(upwards, downwards)


@lowers(ops.LOOP_STARTS_OR_CONTINUES)
def _loop_starts_or_continues(f: Function, node: Node, index: Node, limit: Node, step: Node, before: Node) -> Value:
    is_first = _unless_number(f, before, lambda value: is_a(value, tuple), False)
    return _continues(f, index, limit, step) | is_first


@lowers(ops.EQUAL_PRIMITIVE)
def _equal_primitive(f: Function, node: Node, a: Node, b: Node) -> Value:
    if not is_object(f.form(a)):
        a, b = b, a
    left, right = f.form(a), f.form(b)
    if not is_object(left):
        return compare_numbers(f, Value.equals, a, b)
    if is_of_kind(right, INTEGER):
        return numbers.equals_integer(f.as_object(a), f.as_integer(b))
    if is_of_kind(right, FLOAT):
        return numbers.equals_float(f.as_object(a), f.as_float(b))
    for value, string in ((a, b), (b, a)):
        if f.class_of(string) is str:
            return strings.equals_string(f.as_object(value), f.as_object(string))
    return strings.equal_primitives(f.as_object(a), f.as_object(b))


@lowers(ops.EQUAL)
def _equal(f: Function, node: Node, a: Node, b: Node) -> Value:
    if not (is_object(f.form(a)) and is_object(f.form(b))) or str in (f.class_of(a), f.class_of(b)):
        outcome = _equal_primitive(f, node, a, b)
        assert isinstance(outcome, Value)
        return outcome
    outcome = tables.equality(f.as_object(a), f.as_object(b))
    f.guard(outcome.differs(tables.UNDECIDED))
    return outcome.differs(0)


def _unless_number(f: Function, a: Node, test: Callable[[Value], Value], for_numbers: bool) -> Value:
    return test(f.as_object(a)) if is_object(f.form(a)) else f.constant(int(for_numbers), FLAG)


@lowers(ops.SAME)
def _same(f: Function, node: Node, a: Node, b: Node) -> Value:
    return _unless_number(f, a, lambda left: _unless_number(f, b, left.equals, False), False)


@lowers(ops.IS_TRUE)
def _is_true(f: Function, node: Node, a: Node) -> Value:
    return _unless_number(f, a, lambda value: ~is_nil(value) & value.differs(f.refer_to(FALSE)), True)


@lowers(ops.IS_NOT_FALSE)
def _is_not_false(f: Function, node: Node, a: Node) -> Value:
    return _unless_number(f, a, lambda value: value.differs(f.refer_to(FALSE)), True)


@lowers(ops.IS_NOT_NIL)
def _is_not_nil(f: Function, node: Node, a: Node) -> Value:
    return _unless_number(f, a, lambda value: value.differs(f.refer_to(None)), True)


@lowers(ops.HAS_TYPE_NAME)
def _has_type_name(f: Function, node: Node, a: Node) -> Value:
    kinds = CLASSES_BY_TYPE_NAME[node.detail_as(str)]
    return _unless_number(f, a, lambda value: is_a(value, kinds[0]) | is_a(value, kinds[-1]), int in kinds)


@lowers(ops.TYPE_NAME)
def _type_name(f: Function, node: Node, a: Node) -> Value:
    return tables.type_name(f.as_object(a)[CLASS]) if is_object(f.form(a)) else f.refer_to("number")


@lowers(ops.RUNS)
def _runs(f: Function, node: Node, a: Node) -> Value:
    kind, field = (Closure, s.CLOSURE_ROUTINE) if type(node.detail) is Routine else (Native, s.NATIVE_ROUTINE)
    return f.as_instance(a, kind)[field].equals(f.refer_to(node.detail))


@lowers(ops.TO_BOOLEAN)
def _to_boolean(f: Function, node: Node, condition: Node) -> Value:
    booleans = (TRUE, FALSE) if node.detail else (FALSE, TRUE)
    return f.as_flag(condition).choose(*map(f.refer_to, booleans))


@lowers(ops.CHECK)
def _check(f: Function, node: Node, condition: Node) -> None:
    flag = f.as_flag(condition)
    f.guard(flag if node.detail else ~flag)
