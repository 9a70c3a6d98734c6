"""Upvalues, closures and tuples. What is made is in the pool, or is null if there is no memory."""

from __future__ import annotations

from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import CONTENT, FLOAT_VALUE, LIST_ITEMS, SIZE, TUPLE_ITEMS, WORD
from moonlet.jit.native.low import ADDRESS, FLAG, INTEGER, OBJECT, REUSES_BOXES, Builder, Value
from moonlet.jit.native.subroutines import Address, Flag, Float, Integer, Object, c_library, numbers, subroutine
from moonlet.jit.native.subroutines.references import is_a, is_nil, make_container, retain, store_object
from moonlet.runtime.values import Closure, Upvalue


def item(items: Value, index: Value | int) -> Value:
    """The slot, in a tuple."""
    return items + (index * WORD + TUPLE_ITEMS)


@subroutine()
def new_tuple(b: Builder, segment: Address, count: Integer) -> Object:
    """Of nils."""
    made = make_container(segment, c_library.new_tuple, count)
    for index in b.count_to(count):
        item(made, index)[CONTENT] = retain(b.refer_to(None))
    return made


@subroutine()
def tuple_of(b: Builder, segment: Address, values: Address, count: Integer) -> Object:
    made = make_container(segment, c_library.new_tuple, count)
    for index in b.count_to(count):
        item(made, index)[CONTENT] = retain((values + index * WORD)[CONTENT])
    return made


@subroutine(inline=True)
def result_at(b: Builder, results: Object, index: Integer) -> Object:
    """One of a call's results, or nil."""
    with b.when(is_a(results, tuple)):
        with b.when(index < results[SIZE], expected=True):
            b.give(item(results, index)[CONTENT])
        b.give(b.refer_to(None))
    return index.equals(0).choose(results, b.refer_to(None))


@subroutine()
def spread(b: Builder, segment: Address, results: Object) -> Object:
    with b.when(is_a(results, tuple)):
        b.give(results)
    made = make_container(segment, c_library.new_tuple, 1)
    item(made, 0)[CONTENT] = retain(results)
    return made


@subroutine()
def new_upvalue(b: Builder, segment: Address) -> Object:
    upvalue = make_container(segment, c_library.new_instance, b.refer_to(Upvalue, ADDRESS), 0)
    upvalue[s.UPVALUE_VALUE], upvalue[s.UPVALUE_REGISTERS] = retain(b.refer_to(None)), retain(b.refer_to(None))
    return upvalue


@subroutine()
def new_closure(b: Builder, segment: Address, routine: Object, upvalues: Object) -> Object:
    closure = make_container(segment, c_library.new_instance, b.refer_to(Closure, ADDRESS), 0)
    closure[s.CLOSURE_ROUTINE], closure[s.CLOSURE_ENTRIES] = retain(routine), retain(routine[s.ROUTINE_ENTRIES])
    closure[s.CLOSURE_UPVALUES] = retain(upvalues)
    return closure


@subroutine()
def instantiate(b: Builder, segment: Address, routine: Object, upvalues: Object) -> Object:
    """`Routine.instantiate`, in a dialect that reuses closures. Null for a routine's first closure and its second."""
    last, is_same = routine[s.ROUTINE_LAST_CLOSURE], b.variable(b.constant(1))
    with b.when(~is_nil(last)):
        for index in b.count_to(upvalues[SIZE]):
            matches = item(upvalues, index)[CONTENT].equals(item(last[s.CLOSURE_UPVALUES], index)[CONTENT])
            is_same.set(is_same.get() & matches.to(INTEGER))
        with b.when(is_same.get().differs(0)):
            b.give(last)
    with b.when(numbers.integer_in(routine[s.ROUTINE_CLOSURE_COUNT]) < 2):
        b.give(b.constant(0, OBJECT))
    closure = new_closure(segment, routine, upvalues)
    with b.when(closure.differs(0)):
        store_object(segment, routine + s.ROUTINE_LAST_CLOSURE.offset, closure)
    return closure


def _register_of(upvalue: Value) -> Value:
    return upvalue[s.UPVALUE_REGISTERS][LIST_ITEMS] + numbers.integer_in(upvalue[s.UPVALUE_INDEX]) * WORD


@subroutine()
def write_through(b: Builder, segment: Address, upvalue: Object) -> None:
    """Give the register of an upvalue that is open the value that has just been assigned."""
    with b.when(~is_nil(upvalue[s.UPVALUE_REGISTERS])):
        store_object(segment, _register_of(upvalue), upvalue[s.UPVALUE_VALUE])


def _is_box_of_open(upvalue: Value, kind: type) -> Value:
    """Whether the value is of this class, and is held by the upvalue and its register alone."""
    box = upvalue[s.UPVALUE_VALUE]
    return numbers.is_reusable(box, kind, holders=2) & _register_of(upvalue)[CONTENT].equals(box)


@subroutine(REUSES_BOXES, quick=True)
def assign_integer(b: Builder, segment: Address, upvalue: Object, integer: Integer) -> Flag:
    with b.when(~is_nil(upvalue[s.UPVALUE_REGISTERS])), b.when(_is_box_of_open(upvalue, int)):
        numbers.overwrite_integer(upvalue[s.UPVALUE_VALUE], integer)
    is_stored = numbers.store_integer(segment, upvalue + s.UPVALUE_VALUE.offset, integer)
    write_through(segment, upvalue)
    return is_stored


@subroutine(REUSES_BOXES, quick=True)
def assign_float(b: Builder, segment: Address, upvalue: Object, number: Float) -> Flag:
    with b.when(~is_nil(upvalue[s.UPVALUE_REGISTERS])), b.when(_is_box_of_open(upvalue, float)):
        upvalue[s.UPVALUE_VALUE][FLOAT_VALUE] = number
        b.give(b.constant(1, FLAG))
    is_stored = numbers.store_float(segment, upvalue + s.UPVALUE_VALUE.offset, number)
    write_through(segment, upvalue)
    return is_stored
