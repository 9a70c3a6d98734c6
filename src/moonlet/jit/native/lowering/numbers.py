"""Guards of types and ranges, and arithmetic.

Integers wrap by themselves, so the IR's "exact" results are already wrapped here. Only where all numbers are doubles
must one be known to be too large, and there a product is the only result that may not fit.
"""

from __future__ import annotations

import math
import operator

from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.details import Bounds
from moonlet.jit.ir import Node
from moonlet.jit.native.low import FLAG, FLOAT, INTEGER, Callee, Value
from moonlet.jit.native.lowering.function import Function, float_of, is_object, is_of_kind, lowers
from moonlet.jit.native.sites import Mixed, parts_of
from moonlet.jit.native.subroutines import c_library, closures, numbers
from moonlet.jit.native.subroutines.references import is_a, is_nil
from moonlet.numeric import arithmetic
from moonlet.numeric.arithmetic import MIN_INTEGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.jit.native.sites import Form

    Operator = Callable[[Value, Value], Value]

_CLASSES = {bit: kind for kind, bit in types.OF_CLASS.items() if kind is not bool}
_OPERATORS: dict[ops.Operation, Operator] = {
    ops.ADD: operator.add,
    ops.SUBTRACT: operator.sub,
    ops.MULTIPLY: operator.mul,
    ops.BIT_AND: operator.and_,
    ops.BIT_OR: operator.or_,
    ops.BIT_XOR: operator.xor,
}


@lowers(ops.HAS_TYPE)
def _has_type(f: Function, node: Node, a: Node) -> None:
    allowed = node.detail_as(int)
    wanted = allowed & (a.types | types.TUPLE)  # The index of a loop in 5.4 can be one, whatever its types say.
    if wanted == types.INTEGER:
        f.as_integer(a)
    elif wanted == types.FLOAT:
        f.as_strict_float(a)
    elif wanted == types.NUMBER:
        f.as_number(a)
    elif wanted in _CLASSES:
        f.as_instance(a, _CLASSES[wanted])
    elif not (allowed & types.NUMBER == types.NUMBER and not is_object(f.form(a))):
        subject = f.as_object(a)
        listed = a.types & ~allowed if allowed & types.OBJECT else allowed
        is_listed = f.constant(0, FLAG)
        for bit, kind in _CLASSES.items():
            is_listed = is_listed | is_a(subject, kind) if listed & bit else is_listed
        f.guard(~is_listed if allowed & types.OBJECT else is_listed)
        if not allowed & types.NUMBER:
            f.note_no_number(subject)


@lowers(ops.NOT_NIL)
def _not_nil(f: Function, node: Node, a: Node) -> None:
    if is_object(f.form(a)) and f.class_of(a) in (None, type(None)):
        f.guard(~is_nil(f.as_object(a)))


@lowers(ops.BOUNDED)
def _bounded(f: Function, node: Node, a: Node) -> None:
    bounds, integer = node.detail_as(Bounds), f.as_integer(a)
    if bounds.low is not None:
        f.guard(integer >= bounds.low)
    if bounds.high is not None:
        f.guard(integer <= bounds.high)


@lowers(ops.NO_OVERFLOW)
def _no_overflow(f: Function, node: Node, a: Node) -> None:
    if is_of_kind(f.as_number(a), FLOAT):
        return
    _bounded(f, node, a)


def on_either_kind(f: Function, a: Node, b: Node, on_integers: Operator, on_floats: Operator) -> Form:
    """`on_integers` must be safe for any operands, since it is run for floats too."""
    left, right = f.as_number(a), f.as_number(b)
    if is_of_kind(left, INTEGER) and is_of_kind(right, INTEGER):
        return on_integers(f.as_integer(a), f.as_integer(b))
    if is_of_kind(left, FLOAT) or is_of_kind(right, FLOAT):
        return on_floats(f.as_float(a), f.as_float(b))
    x, y = f.as_mixed(a), f.as_mixed(b)
    is_integer, integer = x.is_integer & y.is_integer, on_integers(x.integer, y.integer)
    return Mixed(is_integer, integer, is_integer.choose(integer.to(FLOAT), on_floats(x.as_float, y.as_float)))


@lowers(ops.ADD, ops.SUBTRACT)
def _linear(f: Function, node: Node, a: Node, b: Node) -> Form:
    return on_either_kind(f, a, b, _OPERATORS[node.operation], _OPERATORS[node.operation])


@lowers(ops.MULTIPLY)
def _multiply(f: Function, node: Node, a: Node, b: Node) -> Form:
    product = on_either_kind(f, a, b, operator.mul, operator.mul)
    if (
        node.detail is None
        or is_of_kind(product, FLOAT)
        or -node.detail_as(int) <= node.low <= node.high <= node.detail_as(int)
    ):
        return product
    is_integer, integer, _ = parts_of(_mixed(f, product))
    double = f.as_float(a) * f.as_float(b)
    fits = is_integer & (numbers.absolute(double) <= node.detail_as(int))
    return Mixed(fits, integer, fits.choose(integer.to(FLOAT), double))


def _mixed(f: Function, number: Form) -> Mixed:
    """Of one that is not known to be a float."""
    return number if isinstance(number, Mixed) else Mixed(f.constant(1, FLAG), number, number.to(FLOAT))


def _map_number(f: Function, a: Node, on_integer: Callable[[Value], Value], on_float: Callable[[Value], Value]) -> Form:
    number = f.as_number(a)
    if isinstance(number, Value):
        return on_integer(number) if number.kind is INTEGER else on_float(number)
    integer = on_integer(number.integer)
    return Mixed(number.is_integer, integer, number.is_integer.choose(integer.to(FLOAT), on_float(number.as_float)))


def _negated(f: Function, number: Value) -> Value:
    return (number.bits_as(INTEGER) ^ f.opaque_float(-0.0).bits_as(INTEGER)).bits_as(FLOAT)


@lowers(ops.NEGATE)
def _negate(f: Function, node: Node, a: Node) -> Form:
    return _map_number(f, a, lambda integer: integer * -1, lambda number: _negated(f, number))


@lowers(ops.ABSOLUTE)
def _absolute(f: Function, node: Node, a: Node) -> Form:
    return _map_number(f, a, numbers.absolute, numbers.absolute)


@lowers(ops.WRAP, ops.WRAP_OR_FAIL)
def _wrap(f: Function, node: Node, a: Node) -> Form:
    return f.as_number(a)


@lowers(ops.COPY)
def _copy(f: Function, node: Node, a: Node) -> Form:
    return f.form(a)


@lowers(ops.TO_DOUBLE)
def _to_double(f: Function, node: Node, a: Node) -> Form:
    number, greatest = f.as_number(a), node.detail_as(int)
    if is_of_kind(number, FLOAT):
        return number
    number = _mixed(f, number)
    return Mixed(number.is_integer & number.integer.is_within(-greatest, greatest), number.integer, number.as_float)


def _is_negative(f: Function, node: Node) -> Value:
    """-0.0 counts."""
    number = f.as_number(node)
    return (f.as_integer(node) if is_of_kind(number, INTEGER) else float_of(number).bits_as(INTEGER)) < 0


@lowers(ops.UNSIGNED_ZERO)
def _unsigned_zero(f: Function, node: Node, a: Node, *sources: Node) -> None:
    has_sign = _is_negative(f, sources[0]) | _is_negative(f, sources[-1])
    number = f.as_number(a)
    f.guard((f.as_integer(a) if is_of_kind(number, INTEGER) else float_of(number)).differs(0) | ~has_sign)


@lowers(ops.SIGNED_ZERO)
def _signed_zero(f: Function, node: Node, a: Node, x: Node, y: Node) -> Form:
    product, double = f.as_mixed(a), f.as_float(x) * f.as_float(y)
    is_negative_zero = product.is_integer & double.bits_as(INTEGER).equals(MIN_INTEGER)
    as_float = is_negative_zero.choose(double, product.as_float)
    return Mixed(product.is_integer & ~is_negative_zero, product.integer, as_float)


@lowers(ops.FLOOR_DIVIDE, ops.MODULO)
def _integer_division(f: Function, node: Node, a: Node, b: Node) -> Value:
    dividend, divisor = f.as_integer(a), f.as_integer(b)
    if type(b.value) is int and b.value > 0 and b.value.bit_count() == 1:
        return (
            dividend & b.value - 1 if node.operation is ops.MODULO else dividend.signed_shift(b.value.bit_length() - 1)
        )
    f.guard(divisor.differs(0))
    return (numbers.modulo if node.operation is ops.MODULO else numbers.floor_divide)(dividend, divisor)


@lowers(ops.DIVIDE)
def _divide(f: Function, node: Node, a: Node, b: Node) -> Value:
    dividend, divisor = f.as_float(a), f.as_float(b)
    if not b.value:
        f.guard(divisor.differs(0))
    return dividend / divisor


@lowers(ops.NUMBER_DIVIDE)
def _number_divide(f: Function, node: Node, a: Node, b: Node) -> Value:
    return numbers.divide(f.as_float(a), f.as_float(b))


def _division_of_either_kind(f: Function, a: Node, b: Node, on_integers: Callee, on_floats: Operator) -> Form:
    """Fails if both are integers, and the divisor is zero."""
    dividend, divisor = f.as_mixed(a), f.as_mixed(b)
    is_zero = divisor.integer.equals(0)
    f.guard(~(dividend.is_integer & divisor.is_integer & is_zero))
    return on_either_kind(f, a, b, lambda x, y: on_integers(x, is_zero.choose(1, y)), on_floats)


@lowers(ops.NUMBER_MODULO)
def _number_modulo(f: Function, node: Node, a: Node, b: Node) -> Form:
    on_floats = numbers.float_modulo if node.detail is arithmetic.modulo else numbers.float_modulo_by_signs
    return _division_of_either_kind(f, a, b, numbers.modulo, on_floats)


@lowers(ops.DOUBLE_MODULO)
def _double_modulo(f: Function, node: Node, a: Node, b: Node) -> Form:
    return _division_of_either_kind(f, a, b, numbers.modulo, lambda x, y: x - numbers.floor(x / y) * y)


@lowers(ops.NUMBER_RULE)
def _number_rule(f: Function, node: Node, a: Node, b: Node) -> Form:
    if node.detail is arithmetic.shift_left or node.detail is arithmetic.shift_right:
        count = f.as_integer(b)
        return numbers.shift_left(f.as_integer(a), count if node.detail is arithmetic.shift_left else count * -1)
    if node.detail is arithmetic.power:
        return c_library.power(f.as_float(a), f.as_float(b))
    if node.detail is arithmetic.floor_divide:
        return _division_of_either_kind(f, a, b, numbers.floor_divide, lambda x, y: numbers.floor(x / y))
    return f.by_stub()


@lowers(ops.POWER, ops.SQUARE_OR_POWER)
def _power(f: Function, node: Node, a: Node, b: Node) -> Value | None:
    base, exponent = f.as_float(a), f.as_float(b)
    if node.operation is ops.POWER:
        return c_library.power(base, exponent)
    return f.either(exponent.equals(2), lambda: base * base, lambda: c_library.power(base, exponent), None)


@lowers(ops.NEXT_INDEX)
def _next_index(f: Function, node: Node, before: Node, step: Node) -> Form:
    """A sum that does not fit is given as an infinity, which is past the limit just as well."""
    subject, by = f.as_object(before), f.as_mixed(step)
    index, is_first = f.unbox(closures.result_at(subject, 0)), is_a(subject, tuple)
    integer = index.integer + is_first.choose(0, by.integer)
    is_integer = index.is_integer & (by.is_integer | is_first)
    overflows = is_integer & ~is_first & (((integer ^ index.integer) & (integer ^ by.integer)) < 0)
    as_float = is_integer.choose(integer.to(FLOAT), is_first.choose(index.as_float, index.as_float + by.as_float))
    return Mixed(is_integer & ~overflows, integer, overflows.choose(by.as_float * f.opaque_float(math.inf), as_float))


@lowers(ops.TO_FLOAT)
def _to_float(f: Function, node: Node, a: Node) -> Value:
    return f.as_float(a)


@lowers(ops.TO_INTEGER)
def _to_integer(f: Function, node: Node, a: Node) -> Value:
    if is_of_kind(f.as_number(a), INTEGER):
        return f.as_integer(a)
    number = f.as_mixed(a)
    f.guard(number.is_integer | numbers.is_whole(number.as_float))
    return number.is_integer.choose(number.integer, number.as_float.to(INTEGER))


@lowers(ops.FLOOR, ops.CEILING)
def _round(f: Function, node: Node, a: Node) -> Value:
    if is_of_kind(f.as_number(a), INTEGER):
        return f.as_integer(a)
    number, is_floor = f.as_mixed(a), node.operation is ops.FLOOR
    f.guard(number.is_integer | (numbers.absolute(number.as_float) < f.constant(numbers.PAST_INTEGERS, FLOAT)))
    whole = numbers.floor(number.as_float if is_floor else _negated(f, number.as_float)).to(INTEGER)
    return number.is_integer.choose(number.integer, whole if is_floor else whole * -1)


@lowers(ops.SQUARE_ROOT)
def _square_root(f: Function, node: Node, a: Node) -> Value:
    number = f.as_float(a)
    f.guard(number >= 0)
    return f.emit("square_root", FLOAT, number)


@lowers(ops.FLOAT_FUNCTION)
def _float_function(f: Function, node: Node, a: Node) -> Value:
    function = c_library.FLOAT_FUNCTIONS.get(getattr(node.detail, "__name__", ""))
    if function is None:
        return f.by_stub()
    result = function(f.as_float(a))
    f.guard(numbers.absolute(result) < f.constant(math.inf, FLOAT))
    return result


@lowers(ops.BIT_AND, ops.BIT_OR, ops.BIT_XOR)
def _logical(f: Function, node: Node, a: Node, b: Node) -> Value:
    return _OPERATORS[node.operation](f.as_integer(a), f.as_integer(b))


@lowers(ops.BIT_NOT)
def _bit_not(f: Function, node: Node, a: Node) -> Value:
    return ~f.as_integer(a)


@lowers(ops.SHIFT_LEFT)
def _shift_left(f: Function, node: Node, a: Node, b: Node) -> Value:
    return f.as_integer(a) << (f.as_integer(b) & 63)


@lowers(ops.SHIFT_RIGHT)
def _shift_right(f: Function, node: Node, a: Node, b: Node) -> Value:
    integer, count = f.as_integer(a), f.as_integer(b)
    f.guard(count >= 0)
    return (count < 64).choose(integer >> (count & 63), 0)


@lowers(ops.TO_INT32)
def _to_int32(f: Function, node: Node, a: Node) -> Value:
    return (f.as_integer(a) << 32).signed_shift(32)


@lowers(ops.STEP_BACK)
def _step_back(f: Function, node: Node, iterator: Node, start: Node, step: Node) -> Value:
    return f.as_integer(start) - f.as_integer(step)


@lowers(ops.SELECT)
def _select(f: Function, node: Node, condition: Node, a: Node, b: Node) -> Form:
    flag, left, right = f.as_flag(condition), f.as_number(a), f.as_number(b)
    if isinstance(left, Value) and isinstance(right, Value) and left.kind is right.kind:
        return flag.choose(left, right)
    return Mixed(*map(flag.choose, parts_of(f.as_mixed(a)), parts_of(f.as_mixed(b))))
