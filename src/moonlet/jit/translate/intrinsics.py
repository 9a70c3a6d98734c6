"""Calls to library functions: as a few operations, or straight to the body without the argument checks.

Both rest on a guard that the callee is still that function, and on the types of the arguments of the
site's first call. An intrinsic returns None, before it has emitted anything, if it does not apply.
"""

from __future__ import annotations

from moonlet.interpreter import feedback
from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.details import BodyCall, Bounds, Pieces, Shape
from moonlet.jit.ir import Node, unguarded
from moonlet.jit.translate import bits
from moonlet.jit.translate.builder import Builder
from moonlet.jit.translate.expressions import truth
from moonlet.jit.translate.results import as_tuple, results_of
from moonlet.jit.types import ANY, FLOAT, INTEGER, NUMBER, RESULTS, STRING, TABLE
from moonlet.runtime.calls.natives import Signature
from moonlet.runtime.limits.sizes import SLOT_SIZE, STRING_SIZE
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.stack.activations import position_of
from moonlet.runtime.tables.metatables import MODE
from moonlet.runtime.values import Intrinsic, is_true
from moonlet.runtime.values.natives import SHORTCUTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.runtime.values import Native, Value

_ARGUMENT_TYPES = {"str": STRING, "int": INTEGER, "float": FLOAT, "Number": NUMBER, "Table": TABLE, "Value": ANY}
_RETURN_TYPES = _ARGUMENT_TYPES | {"Table": TABLE | types.OBJECT, "Results": RESULTS}
_ARGUMENT_TYPES["bool"] = ANY
_SAMPLED_TYPES = [*(types.OF_CLASS[kind] for kind in feedback.SAMPLED_CLASSES), types.OBJECT]
_MOST_FREE_EXTREMES = 3  # `math.max` and `min` charge for more arguments.


def likely_type(b: Builder, argument: Node, index: int) -> int:
    """The type that an argument has, or had on the first call."""
    sample = feedback.sampled_class(b.seen(), index)
    return argument.types if argument.types.bit_count() == 1 or sample is None else _SAMPLED_TYPES[sample]


class Site:
    """A call to a known native."""

    def __init__(
        self, b: Builder, function: Node, native: Native, arguments: list[Node], rest: Node | None, wanted: int
    ) -> None:
        self.b = b
        self.function = function
        self.builtin = native.routine
        self.callee = function if self.builtin.takes_realm else b.constant(native)
        self.arguments = arguments
        self.rest = rest
        self.wanted = wanted

    def likely(self, index: int) -> int:
        return likely_type(self.b, self.arguments[index], index)

    def takes(self, *wanted: int) -> bool:
        """If the arguments are likely to be of these types, commit and return True."""
        if self.rest is not None or len(self.arguments) != len(wanted):
            return False
        if any(self.likely(index) & ~allowed for index, allowed in enumerate(wanted)):
            return False
        self.commit()
        return True

    def commit(self) -> None:
        """Guard the callee, and take the call's step."""
        b, function = self.b, self.function
        if not function.is_constant():
            if self.builtin.takes_realm:
                b.check(b.emit(ops.RUNS, function, detail=self.builtin))
            else:
                b.check(b.emit(ops.SAME, function, self.callee))
        b.step()

    def guarded(self, index: int) -> Node:
        return self.b.guard(self.arguments[index], self.likely(index))


def call_native(
    b: Builder, function: Node, native: Native, arguments: list[Node], rest: Node | None, wanted: int
) -> Node | None:
    site = Site(b, function, native, arguments, rest, wanted)
    intrinsic = _INTRINSICS.get(native.routine.intrinsic)
    return (intrinsic and intrinsic(site)) or _call_body(site)


def _call_body(site: Site) -> Node | None:
    b, arguments = site.b, site.arguments
    signature = Signature(site.builtin.body)
    kinds = [kind for kind, _ in signature.parameters]
    if signature.rest == "Value":
        kinds += ["Value"] * (len(arguments) - len(kinds))
    is_resumable = "Resumable" in signature.returns
    if (
        site.rest is not None
        or site.builtin.reads_arguments
        or not signature.required_count() <= len(arguments) <= len(kinds)
        or not all(kind in _ARGUMENT_TYPES for kind in kinds[: len(arguments)])
        or not (is_resumable or signature.returns in _RETURN_TYPES)
        or not site.takes(*[_ARGUMENT_TYPES[kind] for kind in kinds[: len(arguments)]])
    ):
        return None
    operands = [_as_argument(b, argument, kind) for argument, kind in zip(arguments, kinds, strict=False)]
    supplied = {"State": b.emit(ops.STATE), "Depth": b.emit(ops.INNER_DEPTH), "Native": site.callee}
    supplied["Dialect"] = b.constant(b.dialect)
    if site.builtin.takes_realm:
        supplied["Realm"] = b.emit(ops.REALM, site.callee)
    operands[:0] = [supplied[kind] for kind in signature.supplied]
    shortcut = site.builtin.intrinsic if site.builtin.intrinsic in SHORTCUTS else None
    detail = BodyCall(site.builtin.body, RESULTS if is_resumable else _RETURN_TYPES[signature.returns], shortcut)
    return b.emit(ops.CALL_RESUMABLE if is_resumable else ops.CALL_BODY, *operands, detail=detail, native=site.callee)


def _as_argument(b: Builder, value: Node, kind: str) -> Node:
    if kind != "bool":
        return b.guard(value, _ARGUMENT_TYPES[kind])
    return b.constant(is_true(value.value)) if value.is_constant() else b.emit(ops.IS_TRUE, value)


def _type(site: Site) -> Node | None:
    return site.b.emit(ops.TYPE_NAME, site.arguments[0]) if site.takes(ANY) else None


def _assert(site: Site) -> Node | None:
    if not site.arguments:
        return None
    site.commit()
    site.b.check(*truth(site.b, site.arguments[0]))
    return results_of(site.arguments, site.rest)


def _select(site: Site) -> Node | None:
    b = site.b
    if not site.arguments:
        return None
    if not site.arguments[0].is_constant():
        if site.wanted != 1 or site.likely(0) != INTEGER:
            return None
        site.commit()
        position = b.emit(ops.BOUNDED, site.arguments[0], detail=Bounds(1, None))
        return b.emit(ops.NTH, as_tuple(b, site.arguments[1:], site.rest), position)
    selector, values = site.arguments[0].value, site.arguments[1:]
    if type(selector) is str and selector == "#":
        site.commit()
        count = b.constant(len(values))
        return count if site.rest is None else b.emit(ops.ADD, count, b.emit(ops.COUNT, site.rest))
    if type(selector) is int and selector > 0 and (site.rest is None or selector <= len(values) + 1):
        site.commit()
        return results_of(values[selector - 1 :], site.rest)
    return None


def _set_metatable(site: Site) -> Node | None:
    b = site.b
    if not site.takes(TABLE, TABLE):
        return None
    table, metatable = site.arguments
    if not b.is_untouched(table):
        b.check(b.emit(ops.LACKS_HANDLER, table, detail="__metatable"))
    for event in ("__gc", MODE):
        if not b.is_untouched(metatable) or event in metatable.detail_as(Shape).names:
            b.check(b.emit(ops.LACKS_FIELD, metatable, detail=event))
    b.emit(ops.SET_METATABLE, table, metatable)
    return table


def _get_metatable(site: Site) -> Node | None:
    if not site.takes(TABLE):
        return None
    site.b.check(site.b.emit(ops.LACKS_HANDLER, site.arguments[0], detail="__metatable"))
    return site.b.emit(ops.METATABLE, site.arguments[0])


def _raw_get(site: Site) -> Node | None:
    return site.b.emit(ops.RAW_GET, site.guarded(0), site.arguments[1]) if site.takes(TABLE, ANY) else None


def _pairs(site: Site) -> Node | None:
    b = site.b
    if not site.takes(TABLE):
        return None
    b.check(b.emit(ops.LACKS_HANDLER, site.arguments[0], detail="__pairs"))
    return results_of([b.constant(site.builtin.intrinsic_operand), site.arguments[0], b.nil])


def _ipairs(site: Site) -> Node | None:
    b = site.b
    allowed = _ARGUMENT_TYPES[Signature(site.builtin.body).parameters[0][0]]
    if not site.takes(allowed):
        return None
    return results_of([b.constant(site.builtin.intrinsic_operand), b.guard(site.arguments[0], allowed), b.constant(0)])


def _to_string(site: Site) -> Node | None:
    b = site.b
    if not b.unit.metatables_are_stable or "number" in b.state.type_metatables or not site.takes(INTEGER):
        return None
    b.allocate(STRING_SIZE)
    return b.emit(ops.JOIN, site.guarded(0), detail=Pieces((INTEGER,)))


def _protected_call(site: Site) -> Node | None:
    b = site.b
    if not site.arguments:
        return None
    site.commit()
    b.step()
    is_yielding = b.may_yield() and b.dialect.yields_across_natives and b.seen() & feedback.YIELDS
    outcome = b.emit(
        ops.CALL_PROTECTED_YIELDING if is_yielding else ops.CALL_PROTECTED,
        *results_of(site.arguments, site.rest).operands,
        detail=site.rest is not None,
        native=site.callee,
    )
    succeeded = b.emit(ops.TO_BOOLEAN, b.emit(ops.SUCCEEDED, outcome), detail=True)
    return results_of([succeeded], b.emit(ops.SPREAD, b.emit(ops.OUTCOME, outcome)))


def _raise_at(state: State, position: str, value: Value) -> None:
    if type(value) is str and position:
        state.memory.pay_for_string(len(position) + len(value))
        value = position + value
    raise ScriptError(value)


def _error(site: Site) -> Node | None:
    """The position is known here, so whoever catches the error need not read the stack for it."""
    b, prototype = site.b, site.b.routine.prototype
    allowed = ANY & ~NUMBER if b.dialect.numbers_are_messages else ANY
    if not site.takes(allowed):
        return None
    position = b.constant(position_of(prototype, b.pc))
    operands = b.emit(ops.STATE), position, b.guard(site.arguments[0], allowed)
    return b.emit(ops.CALL_BODY, *operands, detail=BodyCall(_raise_at, ANY), native=site.callee)


def _yield(site: Site) -> Node | None:
    b = site.b
    if not b.may_yield():
        return None
    site.commit()
    return b.emit(ops.YIELD, b.made(results_of(site.arguments, site.rest)), native=site.callee)


def _round(site: Site) -> Node | None:
    if not site.takes(NUMBER):
        return None
    b, number = site.b, site.arguments[0]
    whole = b.emit(ops.FLOOR if site.builtin.intrinsic is Intrinsic.FLOOR else ops.CEILING, number)
    if not number.types & FLOAT:
        return whole
    greatest = b.greatest_whole_double or 2**53
    whole = b.emit(ops.BOUNDED, whole, detail=Bounds(-greatest, greatest))
    return whole if b.dialect.has_integers else b.emit(ops.UNSIGNED_ZERO, whole, number)


def _absolute(site: Site) -> Node | None:
    if not site.takes(NUMBER):
        return None
    return site.b.emit(ops.WRAP, site.b.emit(ops.ABSOLUTE, site.arguments[0]))


def _square_root(site: Site) -> Node | None:
    return site.b.emit(ops.SQUARE_ROOT, site.arguments[0]) if site.takes(NUMBER) else None


def _float_function(site: Site) -> Node | None:
    if not site.takes(NUMBER):
        return None
    function = site.builtin.intrinsic_operand
    return site.b.emit(ops.FLOAT_FUNCTION, site.b.emit(ops.TO_FLOAT, site.arguments[0]), detail=function)


def _extreme(site: Site) -> Node | None:
    b, count = site.b, len(site.arguments)
    if count < 2 or (b.unit.counts_steps and count > _MOST_FREE_EXTREMES) or not site.takes(*[NUMBER] * count):
        return None
    best, *others = site.arguments
    for other in others:
        # Two strings would compare as well, but the library charges for that.
        best = best if other.is_a(NUMBER) else b.guard(best, NUMBER)
        pair = (best, other) if site.builtin.intrinsic is Intrinsic.MAXIMUM else (other, best)
        best = b.emit(ops.SELECT, b.emit(ops.LESS, *pair), other, best)
    return best


def _bits(site: Site) -> Node | None:
    name, count = str(site.builtin.intrinsic_operand), len(site.arguments)
    if not bits.takes_count(name, count) or not site.takes(*[INTEGER] * count):
        return None
    return bits.bit_function(site.b, name, [site.guarded(index) for index in range(count)])


def _string_length(site: Site) -> Node | None:
    return site.b.emit(ops.STRING_LENGTH, site.guarded(0)) if site.takes(STRING) else None


def _is_one_byte(arguments: list[Node]) -> bool:
    return len(arguments) == 3 and unguarded(arguments[1]) is unguarded(arguments[2])


def _byte(site: Site) -> Node | None:
    b = site.b
    positions = [INTEGER] * (len(site.arguments) - 1)
    is_range = len(positions) > 1 and not _is_one_byte(site.arguments)
    is_from_end = any(position.high < 1 for position in site.arguments[1:])
    if b.seen() & feedback.NOT_ONE_RESULT or is_range or is_from_end or not site.takes(STRING, *positions):
        return None
    position = b.emit(ops.BOUNDED, site.arguments[1], detail=Bounds(1, None)) if site.arguments[1:] else b.constant(1)
    return b.emit(ops.BYTE_AT, site.guarded(0), position)


def _substring(site: Site) -> Node | None:
    b, arguments = site.b, site.arguments
    is_one_byte = _is_one_byte(arguments)
    if (b.unit.counts_steps or b.unit.counts_memory) and not is_one_byte:
        return None  # Only the library pays for a longer piece.
    if not (site.takes(STRING, INTEGER, INTEGER) or site.takes(STRING, INTEGER)):
        return None
    if len(arguments) == 2 or min(arguments[1].high, arguments[2].high) < 1:
        end = site.guarded(2) if arguments[2:] else b.constant(-1)
        return b.emit(ops.SLICE, site.guarded(0), site.guarded(1), end)
    start = b.emit(ops.BOUNDED, arguments[1], detail=Bounds(1, None))
    end = start if is_one_byte else b.emit(ops.BOUNDED, arguments[2], detail=Bounds(0, None))
    return b.emit(ops.SUBSTRING, site.guarded(0), start, end)


def _insert(site: Site) -> Node | None:
    b = site.b
    if not site.takes(TABLE, ANY):
        return None
    table, value = site.arguments
    b.check(b.emit(ops.IS_PLAIN_LIST, table))
    b.allocate(SLOT_SIZE)
    position = b.emit(ops.ADD, b.emit(ops.TABLE_LENGTH, table), b.constant(1))
    b.emit(ops.SET_INTEGER, table, position, value, detail=feedback.APPEND)
    return results_of([])


_INTRINSICS: dict[Intrinsic | None, Callable[[Site], Node | None]] = {
    Intrinsic.ABSOLUTE: _absolute,
    Intrinsic.ASSERT: _assert,
    Intrinsic.BITS: _bits,
    Intrinsic.BYTE: _byte,
    Intrinsic.CEILING: _round,
    Intrinsic.ERROR: _error,
    Intrinsic.FLOAT_FUNCTION: _float_function,
    Intrinsic.FLOOR: _round,
    Intrinsic.GET_METATABLE: _get_metatable,
    Intrinsic.INSERT: _insert,
    Intrinsic.IPAIRS: _ipairs,
    Intrinsic.MAXIMUM: _extreme,
    Intrinsic.MINIMUM: _extreme,
    Intrinsic.PAIRS: _pairs,
    Intrinsic.PROTECTED_CALL: _protected_call,
    Intrinsic.RAW_GET: _raw_get,
    Intrinsic.SELECT: _select,
    Intrinsic.SET_METATABLE: _set_metatable,
    Intrinsic.SQUARE_ROOT: _square_root,
    Intrinsic.STRING_LENGTH: _string_length,
    Intrinsic.SUBSTRING: _substring,
    Intrinsic.TO_STRING: _to_string,
    Intrinsic.TYPE: _type,
    Intrinsic.YIELD: _yield,
}
