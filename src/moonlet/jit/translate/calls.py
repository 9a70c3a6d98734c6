"""Calls: inlined, straight to a native's body or the host's function, or through the callee's entries."""

from __future__ import annotations

from moonlet.interpreter import feedback
from moonlet.jit import operations as ops
from moonlet.jit.flow import flow_of
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder, Path
from moonlet.jit.translate.intrinsics import call_native, likely_type
from moonlet.jit.translate.merging import merge_results
from moonlet.jit.translate.results import adjusted, results_of
from moonlet.jit.types import ANY
from moonlet.runtime.natives import Builtin
from moonlet.runtime.routine import Routine
from moonlet.runtime.sizes import BYTES_PER_STEP
from moonlet.runtime.values import MANY, Closure, Native

# In instructions that have run: one callee, a recursive one, and all the callees of a unit.
_MAX_INLINED_SIZE, _MAX_RECURSIVE_SIZE, _INLINING_BUDGET = 48, 32, 240
_MAX_INLINING_DEPTH = 4


def call(b: Builder, function: Node, arguments: list[Node], rest: Node | None, wanted: int) -> Node | None:
    """The results, of which `wanted` are used if it is not negative. None if control does not come back."""
    seen = b.routine.seen[b.pc]
    listed = results_of(arguments, rest).operands
    if seen & feedback.OTHER:
        b.step()
        return b.emit(ops.CALL_ANYTHING, function, *listed, detail=rest is not None)
    is_known = function.is_constant() and type(function.detail) in (Closure, Native)
    target = function.detail.routine if is_known else b.routine.targets[b.pc]
    if seen & feedback.FAILED:
        target = None
    if type(target) is Builtin and target.light_function is not None:
        if (results := call_native(b, function, target.light_function, arguments, rest, wanted)) is not None:
            return results
    elif type(target) is Builtin and target.calls_host and rest is None and len(arguments) <= MANY:
        return _call_host(b, function, target, arguments, wanted)
    elif type(target) is Routine and len(arguments) < BYTES_PER_STEP and _is_worth_inlining(b, target, rest):
        return _inline(b, _known_closure(b, function, target), target, arguments, rest, wanted)
    b.step()
    is_yielding = b.unit.graph.is_yielding and seen & feedback.YIELDS
    results = b.emit(ops.CALL_YIELDING if is_yielding else ops.CALL, function, *listed, detail=rest is not None)
    if is_known and type(target) is Routine and flow_of(target).returns_one_value:
        results.types = ANY
    return results


def _call_host(b: Builder, function: Node, builtin: Builtin, arguments: list[Node], wanted: int) -> Node:
    if not function.is_constant():
        b.check(b.emit(ops.RUNS, function, detail=builtin))
    b.step()
    likely = tuple(likely_type(b, argument, index) for index, argument in enumerate(arguments))
    return b.emit(ops.CALL_HOST, function, *arguments, detail=(likely, wanted in (0, 1)), native=function)


def _known_closure(b: Builder, function: Node, routine: Routine) -> Node:
    if function.is_constant():
        return function
    if routine.closure_count == 1 and routine.last_closure is not None:
        only = b.constant(routine.last_closure)
        b.check(b.emit(ops.SAME, function, only))
        return only
    b.check(b.emit(ops.RUNS, function, detail=routine))
    return function


def _is_worth_inlining(b: Builder, routine: Routine, rest: Node | None) -> bool:
    if not routine.decoded_count or (routine.is_vararg and rest is not None):
        return False
    outer: list[Routine] = []
    frame: Builder | None = b
    while frame is not None:
        outer.append(frame.routine)
        frame = frame.caller
    limit = (_MAX_INLINED_SIZE, _MAX_RECURSIVE_SIZE, 0)[min(outer.count(routine), 2)]
    size = routine.decoded_count
    if size > limit or len(outer) > _MAX_INLINING_DEPTH or b.unit.inlined_size + size > _INLINING_BUDGET:
        return False
    return len(routine.code) <= 4 * limit and flow_of(routine).loops is not None


def _inline(
    b: Builder, function: Node, routine: Routine, arguments: list[Node], rest: Node | None, wanted: int
) -> Node | None:
    b.step()
    b.unit.inlined_size += routine.decoded_count
    count = routine.parameter_count
    parameters = adjusted(b, results_of(arguments, rest), count)
    callee = Builder(b.unit, routine, function, results_of(arguments[count:] if routine.is_vararg else []), b)
    registers = parameters + [b.nil] * len(routine.blank_registers)
    callee.path = Path(b.path.block, registers, 0, b.path.checkpoint)
    returns = b.inline(callee)
    if not returns:
        return None
    path, results = merge_results(callee, returns, wanted)
    b.path.block = path.block
    # The callee's checkpoint would do, but would keep its registers alive.
    if path.checkpoint is not b.path.checkpoint:
        b.path.checkpoint = None
    return results
