"""Inlined calls, and the loops that cycles of tail calls become.

An inlined frame that was itself tail-called can be started again by a jump, since a script cannot tell one
tail call from several. So the outermost frame runs once, and the loop is round the first inlined copy.
In 5.1 a script can count them, so there the loop does too.
"""

from __future__ import annotations

from moonlet.interpreter.decode import count_run
from moonlet.jit import operations as ops
from moonlet.jit.flow import flow_of, is_analysable
from moonlet.jit.ir import Block, Node
from moonlet.jit.translate.builder import Builder, Path
from moonlet.jit.translate.merging import merge_results
from moonlet.jit.translate.results import adjusted, results_of
from moonlet.runtime.values import Routine

# In instructions that have run: one callee, a recursive one, one in a cycle of tail calls, and all of a unit's.
_MAX_INLINED_SIZE, _MAX_RECURSIVE_SIZE, _MAX_LOOPING_SIZE, _INLINING_BUDGET = 48, 32, 120, 240
_MAX_INLINING_DEPTH = 4
_ALWAYS_INLINED_SIZE = 6


def decide_to_inline(b: Builder, routine: Routine, rest: Node | None) -> bool:
    """Inlining doubles the time to compile, and most functions never make the calls to repay that."""
    if not _is_worth_inlining(b, routine, rest):
        return False
    if b.unit.inlining_countdown is None or count_run(routine) <= _ALWAYS_INLINED_SIZE:
        return True
    b.emit(ops.COUNT_DOWN, b.unit.inlining_countdown)
    return False


def _is_worth_inlining(b: Builder, routine: Routine, rest: Node | None) -> bool:
    if not routine.code or len(routine.code) > 4 * _MAX_LOOPING_SIZE:
        return False
    if routine.prototype.is_vararg and rest is not None:
        return False
    outer: list[Routine] = []
    frame: Builder | None = b
    while frame is not None:
        outer.append(frame.routine)
        frame = frame.caller
    if _may_loop(b, routine):
        if _frame_to_restart(b, routine) is not None:
            return True
        limit = _MAX_LOOPING_SIZE
    else:
        limit = (_MAX_INLINED_SIZE, _MAX_RECURSIVE_SIZE, 0)[min(outer.count(routine), 2)]
    size = count_run(routine)
    if size > limit or len(outer) > _MAX_INLINING_DEPTH or b.unit.inlined_size + size > _INLINING_BUDGET:
        return False
    return len(routine.code) <= 4 * limit


def _may_loop(b: Builder, routine: Routine) -> bool:
    """Whether this is a tail call of a routine whose own tail calls have led back to it."""
    if not b.is_tail_calling() or routine.prototype.is_vararg:
        return False
    reached = {routine}
    for _ in range(_MAX_INLINING_DEPTH):
        targets = [
            each.targets[pc]
            for each in reached
            if each.targets and is_analysable(each)
            for pc in flow_of(each).tail_calls
        ]
        reached = {each for each in targets if type(each) is Routine and len(each.code) <= 4 * _MAX_LOOPING_SIZE}
        if routine in reached:
            return True
    return False


def _frame_to_restart(b: Builder, routine: Routine) -> Builder | None:
    frame: Builder | None = b
    while frame is not None and frame.is_tail_calling():
        if frame.routine is routine and frame.restart is not None:
            return frame
        frame = frame.caller
    return None


def _known_closure(b: Builder, function: Node, routine: Routine) -> Node:
    if routine.closure_count == 1 and routine.last_closure is not None:
        only = b.constant(routine.last_closure)
        if function is not only:
            b.check(b.emit(ops.SAME, function, only))
        return only
    if not function.is_constant():
        b.check(b.emit(ops.RUNS, function, detail=routine))
    return function


def inline(
    b: Builder, function: Node, routine: Routine, arguments: list[Node], rest: Node | None, wanted: int
) -> Node | None:
    """The results, or None if control does not come back."""
    function = _known_closure(b, function, routine)
    looping = _frame_to_restart(b, routine)
    if looping is not None and not b.unit.counts_steps:
        b.allocate(0)  # As in any loop, for the library functions that allocate without looking.
    if looping is not None:
        b.go_round()
    b.step()
    count = routine.prototype.parameter_count
    parameters = adjusted(b, results_of(arguments, rest), count)
    if looping is not None:
        assert looping.restart is not None
        b.terminate(ops.JUMP, function, *parameters, *_count_round(b, looping), targets=(looping.restart,))
        return None
    b.unit.inlined_size += count_run(routine)
    callee = Builder(b.unit, routine, function, results_of(arguments[count:] if routine.prototype.is_vararg else []), b)
    if _may_loop(b, routine):
        parameters = _open_loop(b, callee, parameters)
    registers = parameters + [b.nil] * len(routine.shared.blank_registers)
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


def _open_loop(b: Builder, callee: Builder, arguments: list[Node]) -> list[Node]:
    """Start the block that takes the closure and its arguments. Returns the parameters for the arguments."""
    header = callee.restart = Block()
    counter = [b.constant(0)] if b.dialect.counts_tail_calls else []
    b.terminate(ops.JUMP, callee.function, *arguments, *counter, targets=(header,))
    header.parameters = [Node(ops.PARAMETER, []) for _ in range(1 + len(arguments) + len(counter))]
    if counter:
        callee.tail_calls = header.parameters[-1]
    if callee.routine.closure_count > 1 or not callee.function.is_constant():
        callee.function = header.parameters[0]
    b.path.block, b.path.checkpoint = header, None
    return header.parameters[1 : 1 + len(arguments)]


def _count_round(b: Builder, looping: Builder) -> list[Node]:
    """The next value of the loop's counter, if it has one. A round replaces `looping`, and the frames within it."""
    if looping.tail_calls is None:
        return []
    frames = [b]
    while frames[-1] is not looping:
        assert frames[-1].caller is not None
        frames.append(frames[-1].caller)
    count = b.constant(len(frames))
    for frame in frames:
        if frame.tail_calls is not None:
            count = b.emit(ops.ADD, frame.tail_calls, count)
    return [count]
