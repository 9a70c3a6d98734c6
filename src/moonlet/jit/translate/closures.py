"""Upvalues, the making of closures, and variables that are closed."""

from __future__ import annotations

from moonlet.interpreter import feedback
from moonlet.jit import operations as ops
from moonlet.jit.flow import upvalue_origin
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder
from moonlet.runtime.limits.sizes import FUNCTION_SIZE, UPVALUE_SIZE


def upvalue(b: Builder, index: int) -> Node:
    """The upvalue itself. It is a constant if the closure is, or if all closures of the routine share it."""
    if b.unit.upvalues_are_stable:
        if b.function.is_constant():
            return b.constant(b.function.value.upvalues[index])
        if b.routine.last_closure is not None and upvalue_origin(b.routine, index)[1]:
            return b.constant(b.routine.last_closure.upvalues[index])
    return b.emit(ops.UPVALUE_OF, b.function, detail=index)


def get_upvalue(b: Builder, index: int) -> Node:
    variable = upvalue(b, index)
    if not (b.unit.upvalues_are_stable and upvalue_origin(b.routine, index)[0]):
        return b.emit(ops.GET_UPVALUE, variable)
    return b.constant(variable.value.value) if variable.is_constant() else b.emit(ops.GET_FIXED_UPVALUE, variable)


def _is_always_nil(b: Builder, value: Node) -> bool:
    """As the closing value of nearly every generic `for` is. If it has been so far, this guards it."""
    if value is not b.nil and not b.seen() & feedback.OTHER:
        b.check(b.emit(ops.SAME, value, b.nil))
        return True
    return value is b.nil


def mark_closable(b: Builder, value: Node) -> Node:
    if _is_always_nil(b, value):
        return b.nil
    b.emit(ops.CHECK_CLOSABLE, value, b.constant(b.routine.prototype), detail=b.pc)
    return value


def close(b: Builder, register: int) -> None:
    if not _is_always_nil(b, value := b.read(register)):
        b.emit(ops.CLOSE, value)


def make_closure(b: Builder, register: int, index: int) -> None:
    origins = b.routine.prototype.children[index].upvalues
    b.allocate(FUNCTION_SIZE + UPVALUE_SIZE * len(origins))
    captured = b.flow.captured_by(b.pc)
    if b.unit.graph.is_portable:
        routine, is_new = b.emit(ops.CHILD_ROUTINE, b.function, detail=index), False
    else:
        routine = b.constant(b.routine.child(index))
        # An upvalue that is never open before this instruction is new each time, so the cache could never hit.
        is_new = (
            bool(captured & ~b.path.captured) or not b.dialect.reuses_closures
        ) and routine.value.closure_count > 1
    if captured & ~b.path.captured & 1 << register:
        b.path.values[register] = b.nil
    b.capture(captured)
    upvalues = [b.path.values[origin.index] if origin.in_register else upvalue(b, origin.index) for origin in origins]
    if b.dialect.has_function_environments:
        upvalues[0] = b.emit(ops.NEW_UPVALUE, b.emit(ops.GET_UPVALUE, upvalues[0]))
    b.write(register, b.emit(ops.NEW_CLOSURE if is_new else ops.CACHED_CLOSURE, routine, *upvalues))
