"""Calls and their results, closures and upvalues, steps and allowances, and the record that a loop starts from."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Node
from moonlet.jit.native import callbacks
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import CONTENT, LIST_ITEMS, POSITION, SIZE, WORD
from moonlet.jit.native.low import FLOAT, INTEGER, Value
from moonlet.jit.native.lowering.function import Function, is_object, lowers
from moonlet.jit.native.subroutines import calls, closures
from moonlet.jit.native.subroutines.closures import item
from moonlet.jit.native.subroutines.references import is_a
from moonlet.jit.python.support import Caught
from moonlet.runtime.limits.meter import MAX_BATCH
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.values import Closure, Upvalue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.native.sites import Form

# A step that can end its batch does so this many early. Those that follow it then need no site of their own.
_STEPS_IN_HAND = 16


@lowers(ops.INVOKE)
def _invoke(f: Function, node: Node, *operands: Node) -> Value:
    return f.call_at_site(calls.invoke, callbacks.call, [f.as_object(each) for each in operands], len(operands) - 1)


@lowers(ops.STEP)
def _step(f: Function, node: Node) -> None:
    ticks, refund = f.refer_to(f.state.meter.ticks), node.detail_as(int)
    position = ticks[POSITION]
    if refund and f.facts.steps_in_hand:
        f.guard(position < MAX_BATCH)  # Only where the meter grants short batches does this fail.
        f.facts.steps_in_hand -= 1
        ticks[POSITION] = position + 1
        return
    ticks[POSITION] = position + 1
    in_hand = _STEPS_IN_HAND * (f.graph.counts_steps and not f.state.meter.has_long_strings())
    f.either(
        position < MAX_BATCH - in_hand,
        lambda: None,
        lambda: f.call_at_site(calls.end_batch, callbacks.end_batch, [f.refer_to(refund)]),
    )
    f.facts.steps_in_hand = in_hand


@lowers(ops.SAFEPOINT)
def _safepoint(f: Function, node: Node) -> None:
    safepoints = f.refer_to(f.state.meter.safepoints)
    position = safepoints[POSITION]
    safepoints[POSITION] = position + 1
    f.either(position < MAX_BATCH, lambda: None, lambda: f.call_at_site(calls.call_out, callbacks.poll, []))


@lowers(ops.ALLOCATE)
def _allocate(f: Function, node: Node) -> None:
    f.guard(calls.pay(f.segment, node.detail_as(int)))


@lowers(ops.CHARGE_VALUES)
def _charge_values(f: Function, node: Node, values: Node) -> None:
    f.either(f.as_instance(values, tuple)[SIZE] < BYTES_PER_STEP, lambda: None, f.by_stub)


@lowers(ops.DESCEND)
def _descend(f: Function, node: Node) -> None:
    """Native frames take none of Python's stack."""


@lowers(ops.STATE)
def _state(f: Function, node: Node) -> Value:
    return f.refer_to(f.state)


@lowers(ops.INNER_DEPTH)
def _inner_depth(f: Function, node: Node) -> Value:
    return f.segment[s.SEGMENT_DEPTH][s.DEPTH_INNER]


@lowers(ops.SUCCEEDED)
def _succeeded(f: Function, node: Node, outcome: Node) -> Value:
    return ~is_a(f.as_object(outcome), Caught)


@lowers(ops.OUTCOME)
def _outcome(f: Function, node: Node, a: Node) -> Value | None:
    outcome = f.as_object(a)
    return f.either(~is_a(outcome, Caught), lambda: outcome, lambda: outcome[s.CAUGHT_VALUE])


def _new_tuple(f: Function, values: tuple[Node, ...]) -> Value:
    made = f.made(closures.new_tuple(f.segment, len(values)))
    for index, value in enumerate(values):
        f.assign(item(made, index), value)
    return made


@lowers(ops.PACK)
def _pack(f: Function, node: Node, *values: Node) -> Value:
    f.facts.classes[node] = tuple
    if node.detail:
        return f.by_stub()
    return _new_tuple(f, values) if values else f.refer_to(())


@lowers(ops.SPREAD)
def _spread(f: Function, node: Node, results: Node) -> Value:
    f.facts.classes[node] = tuple
    return f.made(closures.spread(f.segment, f.as_object(results)))


@lowers(ops.FIRST)
def _first(f: Function, node: Node, results: Node) -> Form:
    return closures.result_at(f.as_object(results), 0) if is_object(f.form(results)) else f.form(results)


@lowers(ops.UNPACK)
def _unpack(f: Function, node: Node, results: Node) -> Value:
    """Only ITEM takes this, and that pads by itself."""
    return f.as_object(results)


@lowers(ops.ITEM)
def _item(f: Function, node: Node, results: Node) -> Value:
    return closures.result_at(f.as_object(results), node.detail_as(int))


@lowers(ops.NTH)
def _nth(f: Function, node: Node, a: Node, position: Node) -> Value:
    values, index = f.as_instance(a, tuple), f.as_integer(position) - 1
    f.guard(index.is_below(values[SIZE]))
    return item(values, index)[CONTENT]


@lowers(ops.COUNT)
def _count(f: Function, node: Node, values: Node) -> Value:
    return f.as_instance(values, tuple)[SIZE]


@lowers(ops.UPVALUE_OF)
def _upvalue_of(f: Function, node: Node, closure: Node) -> Value:
    f.facts.classes[node] = Upvalue
    return item(f.as_instance(closure, Closure)[s.CLOSURE_UPVALUES], node.detail_as(int))[CONTENT]


@lowers(ops.NEW_UPVALUE)
def _new_upvalue(f: Function, node: Node, value: Node) -> Value:
    upvalue = f.made(closures.new_upvalue(f.segment))
    f.facts.classes[node] = Upvalue
    f.assign(upvalue + s.UPVALUE_VALUE.offset, value)
    return upvalue


@lowers(ops.GET_UPVALUE, ops.GET_FIXED_UPVALUE)
def _get_upvalue(f: Function, node: Node, upvalue: Node) -> Value:
    return f.as_instance(upvalue, Upvalue)[s.UPVALUE_VALUE]


@lowers(ops.SET_OWN_UPVALUE)
def _set_own_upvalue(f: Function, node: Node, upvalue: Node, value: Node) -> None:
    f.assign(f.as_instance(upvalue, Upvalue) + s.UPVALUE_VALUE.offset, value)


@lowers(ops.SET_UPVALUE)
def _set_upvalue(f: Function, node: Node, a: Node, value: Node) -> None:
    upvalue = f.as_instance(a, Upvalue)
    form = f.refer_to(value.value) if value.is_constant() else f.form(value)
    if isinstance(form, Value) and form.kind in (INTEGER, FLOAT):
        assign = closures.assign_integer if form.kind is INTEGER else closures.assign_float
        f.require_memory(assign(f.segment, upvalue, form))
    else:
        f.assign(upvalue + s.UPVALUE_VALUE.offset, value)
        closures.write_through(f.segment, upvalue)


@lowers(ops.NEW_CLOSURE)
def _new_closure(f: Function, node: Node, routine: Node, *upvalues: Node) -> Value:
    f.facts.classes[node] = Closure
    return f.made(closures.new_closure(f.segment, f.as_object(routine), _new_tuple(f, upvalues)))


@lowers(ops.CACHED_CLOSURE)
def _cached_closure(f: Function, node: Node, routine: Node, *upvalues: Node) -> Value | None:
    if not f.state.dialect.reuses_closures:
        return f.by_stub()  # There is a NEW_CLOSURE from the next version on.
    closure = closures.instantiate(f.segment, f.as_object(routine), _new_tuple(f, upvalues))
    return f.either(closure.differs(0), lambda: closure, f.by_stub)


@lowers(ops.FRAME_FUNCTION, ops.FRAME_VARARGS)
def _part_of_record(f: Function, node: Node, record: Node) -> Value:
    return f.as_object(record)[s.RECORD_FUNCTION if node.operation is ops.FRAME_FUNCTION else s.RECORD_VARARGS]


@lowers(ops.FRAME_REGISTER)
def _frame_register(f: Function, node: Node, record: Node) -> Value:
    return (f.as_object(record)[s.RECORD_REGISTERS][LIST_ITEMS] + node.detail_as(int) * WORD)[CONTENT]
