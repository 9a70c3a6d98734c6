"""`for` loops and varargs. A loop over small integers or over a plain table runs on an iterator."""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.interpreter import feedback
from moonlet.interpreter.feedback import ASCENDING, DESCENDING, OTHER, SMALL
from moonlet.jit import operations as ops
from moonlet.jit.details import Bounds
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder
from moonlet.jit.translate.calls import call
from moonlet.jit.translate.expressions import checked, exactly, fitted
from moonlet.jit.translate.results import results_of
from moonlet.jit.types import INTEGER, NUMBER, TUPLE
from moonlet.runtime.values import Builtin, Intrinsic, Native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.translate.control import Walk

_MAX_KNOWN_VARARGS = 6


def _direction(b: Builder, loop_pc: int) -> int | None:
    """ASCENDING or DESCENDING, if the numeric loop that ends at `loop_pc` has only been a plain one."""
    seen = b.seen(effects.jump_target(b.code, loop_pc) - 1) | b.routine.seen[loop_pc] & feedback.FAILED
    return seen or ASCENDING if seen in (0, ASCENDING, DESCENDING) else None


def _small_integer(b: Builder, value: Node, low: int, high: int) -> Node:
    return b.emit(ops.BOUNDED, b.guard(value, INTEGER), detail=Bounds(low, high))


def prepare_numeric(b: Builder, a: int) -> None:
    start, limit, step = (b.read(register) for register in range(a, a + 3))
    direction = _direction(b, effects.jump_target(b.code, b.pc))
    if direction is None:
        bounds = b.emit(ops.LOOP_BOUNDS, start, limit, step)
        prepared = [b.emit(ops.ITEM, bounds, detail=index) for index in range(3)]
    else:
        start, limit, step = _checked_bounds(b, direction, start, limit, step)
        iterator = b.emit(ops.RANGE, start, limit, step, detail=direction == ASCENDING)
        prepared = [b.emit(ops.STEP_BACK, iterator, start, step), limit, step]
    for register, value in enumerate(prepared, a):
        b.write(register, value)


def _checked_bounds(b: Builder, direction: int, start: Node, limit: Node, step: Node) -> tuple[Node, Node, Node]:
    """With these guards the index cannot overflow on its way past the limit."""
    if direction == ASCENDING:
        step = _small_integer(b, step, 1, SMALL)
        limit = limit if limit.high < 2**62 else b.emit(ops.BOUNDED, limit, detail=Bounds(None, SMALL))
    else:
        step = _small_integer(b, step, -SMALL, -1)
        limit = limit if limit.low > -(2**62) else b.emit(ops.BOUNDED, limit, detail=Bounds(-SMALL, None))
    return start, limit, step


def _iterator_intrinsic(b: Builder, function: Node) -> Intrinsic | None:
    """That of the library function that a generic loop calls, if it has always been the same."""
    is_known = function.is_constant() and type(function.value) is Native
    target = function.value.routine if is_known else b.routine.targets[b.pc]
    if b.seen() & OTHER or type(target) is not Builtin or not b.unit.has_plain_tables:
        return None
    return target.intrinsic


def _guard_iterator(b: Builder, function: Node) -> None:
    if not function.is_constant():
        target = b.routine.targets[b.pc]
        assert type(target) is Builtin
        b.check(b.emit(ops.SAME, function, b.constant(target.light_function)))


def make_iterator(b: Builder, members: set[int]) -> Node | None:
    """Called before the header of any loop, with the first pc of each of its blocks."""
    opcode, a, _, _ = op.decode(b.code[b.pc])
    if b.pc + (2 if opcode == op.TFORCALL else 1) in members:
        return None  # Crafted bytecode can come back to a loop that has ended, which an iterator cannot.
    if opcode == op.FORLOOP and (direction := _direction(b, b.pc)) is not None:
        index, limit, step = (b.read(register) for register in range(a, a + 3))
        if index.operation is ops.STEP_BACK:
            return index.operands[0]
        index, limit, step = _checked_bounds(b, direction, _small_integer(b, index, -SMALL, SMALL), limit, step)
        return b.emit(ops.RANGE, b.emit(ops.ADD, index, step), limit, step, detail=direction == ASCENDING)
    if opcode == op.TFORCALL and _iterator_intrinsic(b, b.read(a)) is Intrinsic.NEXT:
        _guard_iterator(b, b.read(a))
        return b.emit(ops.ENTRIES, b.read(a + 1), b.read(a + 2), detail=b.unit.counts_steps)
    return None


def _step_and_go(walk: Walk, pc: int) -> None:
    """Count a step that is complete, and so is never redone, at the start of the block at `pc`."""
    b = walk.b
    b.pc, b.path.checkpoint = pc, None
    if b.unit.counts_steps:
        b.checkpoint(may_fail=False)
        b.emit(ops.STEP, detail=0)
    walk.go_to(pc)


def _next_index(b: Builder, a: int) -> tuple[Node, Node]:
    """For any numeric loop: its next index, and the condition on which it goes on."""
    before = b.read(a)
    limit, step = (b.guard(b.read(register), NUMBER) for register in (a + 1, a + 2))
    if b.dialect.loops_start_in_body:
        index = b.emit(ops.NEXT_INDEX, b.emit(ops.HAS_TYPE, before, detail=NUMBER | TUPLE), step)
        return index, b.emit(ops.LOOP_STARTS_OR_CONTINUES, index, limit, step, before)
    index = fitted(b, exactly(b, ops.ADD, b.guard(before, NUMBER), step))
    return index, b.emit(ops.LOOP_CONTINUES, index, limit, step)


def continue_numeric(walk: Walk, a: int, iterator: Node | None) -> bool:
    b, pc = walk.b, walk.b.pc
    body = effects.jump_target(b.code, pc)
    if iterator is not None:
        inside, b.path = walk.fork(ops.ITERATE_RANGE, iterator)
        b.path.checkpoint = None
        walk.go_to(pc + 1)
        b.pc, b.path = pc, inside
        index = b.emit(ops.ITERATED, iterator, detail=0)
    else:
        index, goes_on = _next_index(b, a)
        if walk.split(goes_on, True, body, pc + 1) is None:
            return False
    b.write(a, index)
    b.write(a + 3, index)
    _step_and_go(walk, body)
    return False


def continue_generic(walk: Walk, a: int, wanted: int, iterator: Node | None) -> bool:
    b, pc = walk.b, walk.b.pc
    body = effects.jump_target(b.code, pc + 1)
    function, subject, control = (b.read(register) for register in range(a, a + 3))
    if iterator is not None:
        inside, b.path = walk.fork(ops.ITERATE_ENTRIES, iterator)
        _step_and_go(walk, pc + 2)
        b.pc, b.path = pc, inside
        key, value = (b.emit(ops.ITERATED, iterator, detail=part) for part in range(2))
    elif _iterator_intrinsic(b, function) is Intrinsic.NEXT_INDEX:
        _guard_iterator(b, function)
        key = checked(b, feedback.INTEGERS, exactly(b, ops.ADD, b.guard(control, INTEGER), b.constant(1)))
        value = b.emit(ops.FIND_INTEGER, subject, key)
        inside, b.path = walk.fork(ops.BRANCH, b.emit(ops.IS_NOT_NIL, value))
        b.check(b.emit(ops.ENDS_LIST, subject, key))
        _step_and_go(walk, pc + 2)
        b.pc, b.path = pc, inside
    else:
        results = call(b, function, [subject, control], None, wanted)
        if results is not None:
            walk.deliver(a + 3, wanted, results)
        return results is not None
    b.write(a + 2, key)
    walk.deliver(a + 3, wanted, results_of([key, value]))
    _step_and_go(walk, body)
    return False


def finish_generic(walk: Walk, a: int) -> bool:
    b = walk.b
    body, control = effects.jump_target(b.code, b.pc), b.read(a + 1)
    goes_on = b.constant(control is not b.nil) if control.is_constant() else b.emit(ops.IS_NOT_NIL, control)
    if walk.split(goes_on, True, body, b.pc + 1) is not None:
        b.write(a, control)
        walk.go_to(body)
    return False


def varargs(b: Builder) -> Node:
    """All of `...`, as separate values if there have always been the same few."""
    if b.varargs.operation is ops.UNMADE_RESULTS:
        return b.varargs
    count = b.routine.targets[b.pc]
    if type(count) is int and count <= _MAX_KNOWN_VARARGS and not b.seen() & OTHER:
        b.check(b.emit(ops.EQUAL_PRIMITIVE, b.emit(ops.COUNT, b.varargs), b.constant(count)))
        return results_of([b.emit(ops.ITEM, b.varargs, detail=index) for index in range(count)])
    if b.unit.counts_steps or b.unit.counts_memory:
        b.pc += 1
        b.path.values[effects.open_register(b.code, b.pc)], b.path.checkpoint = b.varargs, None
        b.emit(ops.CHARGE_VALUES, b.varargs)
        b.pc -= 1
    return b.varargs
