"""Calls: inlined, straight to a native's body or the host's function, or through the callee's entries."""

from __future__ import annotations

from moonlet.interpreter import feedback
from moonlet.jit import operations as ops
from moonlet.jit.details import HostCall
from moonlet.jit.flow import flow_of, is_analysable
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder
from moonlet.jit.translate.inlining import decide_to_inline, inline
from moonlet.jit.translate.intrinsics import call_native, likely_type
from moonlet.jit.translate.metamethods import handler_of, has_native_handler, native_handler_of, noted_handler
from moonlet.jit.translate.results import results_of
from moonlet.jit.types import ANY
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.values import MANY, Builtin, Closure, Native, Routine


def call(b: Builder, function: Node, arguments: list[Node], rest: Node | None, wanted: int) -> Node | None:
    """The results, of which `wanted` are used if it is not negative. None if control does not come back."""
    seen = b.routine.seen[b.pc]
    b.unit.has_yielding_calls |= bool(seen & feedback.YIELDS)
    if seen & feedback.OTHER:
        if has_native_handler(b):
            handler = native_handler_of(b, function, "__call")
        elif noted_handler(b) is not None:
            handler = handler_of(b, function, "__call")
            b.check(b.emit(ops.RUNS, handler, detail=noted_handler(b)))
        else:
            b.step()
            return b.emit(ops.CALL_ANYTHING, function, *results_of(arguments, rest).operands, detail=rest is not None)
        function, arguments = handler, [function, *arguments]
    listed = results_of(arguments, rest).operands
    is_known = function.is_constant() and type(function.value) in (Closure, Native)
    target = function.value.routine if is_known else b.routine.targets[b.pc]
    if seen & feedback.FAILED:
        target = None
    if type(target) is Builtin and target.light_function is not None:
        if (results := call_native(b, function, target.light_function, arguments, rest, wanted)) is not None:
            return results
    elif type(target) is Builtin and target.calls_host and rest is None and len(arguments) <= MANY:
        return _call_host(b, function, target, arguments, wanted)
    elif type(target) is Routine and len(arguments) < BYTES_PER_STEP and decide_to_inline(b, target, rest):
        return inline(b, function, target, arguments, rest, wanted)
    b.step()
    # Other calls have a much lower limit on their depth, which a trampoline does not count.
    if b.unit.graph.is_recursive and type(target) is not Builtin and b.is_in_plain_calls():
        operation = ops.CALL_RECURSIVE
    else:
        operation = ops.CALL_YIELDING if b.may_yield() and seen & feedback.YIELDS else ops.CALL
    results = b.emit(operation, function, *listed, detail=rest is not None)
    if is_known and type(target) is Routine and is_analysable(target) and flow_of(target).returns_one_value:
        results.types = ANY
    return results


def _call_host(b: Builder, function: Node, builtin: Builtin, arguments: list[Node], wanted: int) -> Node:
    if not function.is_constant():
        b.check(b.emit(ops.RUNS, function, detail=builtin))
    b.step()
    likely = tuple(likely_type(b, argument, index) for index, argument in enumerate(arguments))
    detail = HostCall(likely, wanted in (0, 1), b.greatest_whole_double)
    return b.emit(ops.CALL_HOST, function, *arguments, detail=detail, native=function)
