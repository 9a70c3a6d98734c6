"""Keeps alive what compiled Lua refers to. checker.py checks the outcome.

Compiled Lua owns no reference, and so has none to release, however it ends. That works because nothing is freed between
*safe points*: a new object, or one that loses its last reference, goes to the segment's pool. A safe point puts the
roots of every frame in the pool, and only then releases what else is there. So this pass has two jobs.

- An object that is used after a safe point must be a root of its site.
- Storing a number overwrites the old number's box, if only the slot refers to that. So an object that may be such a
  box, and is used after such a store or after a call, is *held*: the pool gets a reference to it.

A slot cannot be kept valid, so lowering must not use one after anything that may move it.
"""

from __future__ import annotations

from moonlet.jit.native.liveness import Liveness
from moonlet.jit.native.low import FREES, NOTHING, OBJECT, REUSES_BOXES, Block, Builder, Value
from moonlet.jit.native.subroutines.references import hold


def assign_ownership(function: Builder, liveness: Liveness) -> None:
    objects = liveness.mask(value for value in liveness.values if value.kind is OBJECT and not value.is_lent)
    for value in liveness.values:
        if value.effects & FREES:
            assert value.site is not None
            value.site.roots = [*liveness.members(liveness.after[value] & objects & ~liveness.bits[value])]
    endangered = _endangered_boxes(function, liveness)
    segment = function.blocks[0].parameters[0]
    for block in function.blocks if endangered else ():
        instructions = [_hold(segment, each) for each in block.parameters if liveness.bits[each] & endangered]
        for instruction in block.instructions:
            instructions.append(instruction)
            if liveness.bits[instruction] & endangered:
                instructions.append(_hold(segment, instruction))
        block.instructions = instructions


def _endangered_boxes(function: Builder, liveness: Liveness) -> int:
    boxes = liveness.mask(value for value in liveness.values if value.may_be_box and not value.is_lent)
    endangered = 0
    # What guards have shown to be no number, on every way to a block. A back edge can only add to that.
    cleared_before: dict[Block, int] = {}
    for block in function.blocks:
        cleared = cleared_before.get(block, 0)
        for instruction in block.instructions:
            if instruction.opcode == "no_number":
                cleared |= liveness.uses[instruction]
            elif instruction.effects & REUSES_BOXES:
                # A callee uses its arguments, and Python may read the site, after boxes have been reused.
                at_site = liveness.uses[instruction] if instruction.site else 0
                endangered |= (liveness.after[instruction] & ~liveness.bits[instruction] | at_site) & boxes & ~cleared
        for target in block.targets:
            cleared_before[target] = cleared_before.get(target, cleared) & cleared
    return endangered


def _hold(segment: Value, subject: Value) -> Value:
    call = Value(subject.builder, "call", NOTHING, [segment, subject], hold)
    call.is_hot = subject.is_hot
    return call
