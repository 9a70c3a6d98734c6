"""Metamethods that are inlined or called directly, where an instruction has only ever used one function as such.

Nothing may fail between a metamethod's end and the next instruction, since that would run it twice.
"""

from __future__ import annotations

from moonlet.bytecode.names import is_field_name
from moonlet.interpreter import feedback
from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.ir import Block, Node
from moonlet.jit.translate.builder import Builder
from moonlet.jit.translate.inlining import decide_to_inline, inline
from moonlet.jit.translate.merging import merge_results
from moonlet.jit.translate.results import adjusted, results_of
from moonlet.runtime.values import Builtin, Routine


def noted_handler(b: Builder) -> Routine | None:
    target = b.routine.targets[b.pc]
    is_reliable = b.unit.has_plain_tables and not b.routine.seen[b.pc] & feedback.FAILED
    return target if type(target) is Routine and is_reliable else None


def handler_of(b: Builder, table: Node, event: str) -> Node:
    return b.emit(ops.GET_FIELD, b.emit(ops.METATABLE, table), detail=event)


def has_native_handler(b: Builder) -> bool:
    """Whether the instruction has only needed one native, from a userdata. That is how the host's objects work."""
    return type(b.routine.targets[b.pc]) is Builtin and not b.routine.seen[b.pc] & feedback.FAILED


def native_handler_of(b: Builder, userdata: Node, event: str) -> Node:
    handler = b.emit(ops.USERDATA_HANDLER, userdata, detail=event)
    b.check(b.emit(ops.RUNS, handler, detail=b.routine.targets[b.pc]))
    return handler


def call_native_handler(b: Builder, event: str, operands: list[Node]) -> Node:
    """Returns its results."""
    handler = native_handler_of(b, operands[0], event)
    b.step()
    return b.emit(ops.CALL, handler, *operands, detail=False)


def is_direct(b: Builder) -> bool:
    """Whether `call_handler` applies. Native code calls a handler that it does not inline, to stay out of Python."""
    routine = noted_handler(b)
    return routine is not None and (b.unit.is_native or decide_to_inline(b, routine, None))


def call_handler(b: Builder, event: str, operands: list[Node]) -> Node | None:
    """The first result of the first operand's handler. None if control does not come back."""
    routine = noted_handler(b)
    assert routine is not None
    handler = handler_of(b, operands[0], event)
    if b.unit.is_native and not decide_to_inline(b, routine, None):
        b.check(b.emit(ops.RUNS, handler, detail=routine))
        b.step()
        return adjusted(b, b.emit(ops.CALL, handler, *operands, detail=False), 1)[0]
    results = inline(b, handler, routine, operands, None, 1)
    return None if results is None else adjusted(b, results, 1)[0]


def _raw_value(b: Builder, table: Node, key: Node) -> Node:
    if is_field_name(key.value):
        return b.emit(ops.FIND_FIELD, table, detail=key.value)
    return b.emit(ops.RAW_GET, b.guard(table, types.TABLE), key)


def index(b: Builder, table: Node, key: Node) -> Node:
    """The interpreter keeps no note of finding the key in the table itself, so both ways are kept."""
    value = _raw_value(b, table, key)
    blocks = Block(), Block()
    b.terminate(ops.BRANCH, b.emit(ops.IS_NOT_NIL, value), targets=blocks)
    outcomes = [(b.path.branch_to(blocks[0]), results_of([value]))]
    b.path = b.path.branch_to(blocks[1])
    supplied = call_handler(b, "__index", [table, key])
    if supplied is not None:
        outcomes.append((b.path, results_of([supplied])))
    path, results = merge_results(b, outcomes, 1)
    b.path = path
    return results.operands[0]


def store(b: Builder, table: Node, key: Node, value: Node) -> bool:
    """Returns whether control comes back."""
    if b.dialect.makes_key_before_newindex and not key.is_a(types.STRING | types.INTEGER):
        b.check(b.emit(ops.IS_NOT_NIL, key))
        b.check(b.emit(ops.EQUAL, key, key, detail=True))
    b.check(b.emit(ops.IS_NOT_NIL, _raw_value(b, table, key)), False)
    return call_handler(b, "__newindex", [table, key, value]) is not None
