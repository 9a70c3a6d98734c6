"""Refuses compiled Lua that could use something after it has gone. It runs on all code, not only in tests.

It shares no analysis with ownership.py. That works backwards from the uses; this goes forwards, with the set of values
that are still valid, and takes out of it whatever each instruction could destroy.
"""

from __future__ import annotations

from moonlet.jit.checker import BrokenGraph
from moonlet.jit.native.liveness import used_by
from moonlet.jit.native.low import FREES, MOVES_SLOTS, OBJECT, REUSES_BOXES, SLOT, Block, Builder, Value
from moonlet.jit.native.subroutines import Subroutine
from moonlet.jit.native.subroutines.references import hold


def check_ownership(function: Builder) -> None:
    values = [value for block in function.blocks for value in (*block.parameters, *block.instructions)]
    bits = {value: 1 << index for index, value in enumerate(values)}
    slots = sum(bits[value] for value in values if value.kind is SLOT)
    borrowed = sum(bits[value] for value in values if value.kind is OBJECT and not value.is_lent)
    # For each block: what is valid on every way to it, and what is on some way a box that nothing holds.
    before: dict[Block, tuple[int, int]] = {function.blocks[0]: (0, 0)}
    pending = {function.blocks[0]}
    while pending:
        for block in function.blocks:
            if block in pending:
                pending.remove(block)
                valid, exposed = _check_block(block, *before[block], bits, slots, borrowed)
                for target in block.targets:
                    earlier = before.get(target)
                    before[target] = (valid, exposed) if earlier is None else (earlier[0] & valid, earlier[1] | exposed)
                    if before[target] != earlier:
                        pending.add(target)


def _check_block(
    block: Block, valid: int, exposed: int, bits: dict[Value, int], slots: int, borrowed: int
) -> tuple[int, int]:
    for value in (*block.parameters, *block.instructions):
        effects, site = value.effects, value.site
        _check_instruction(value, effects)
        if effects & REUSES_BOXES and site is not None:
            valid &= ~exposed  # The callee and Python use the operands for as long as the call lasts.
        for operand in used_by(value):
            if operand.opcode != "constant" and not bits.get(operand, 0) & valid:
                raise BrokenGraph(f"{value.opcode} uses the {operand.kind} of a {operand.opcode} that may have gone")
        if value.opcode == "no_number" or value.detail is hold:
            exposed &= ~bits.get(value.operands[-1], 0)
        if effects & REUSES_BOXES:
            valid &= ~exposed
        if effects & (MOVES_SLOTS | FREES):
            valid &= ~slots
        if effects & FREES and site is not None:
            valid &= ~borrowed | sum({bits.get(root, 0) for root in (*site.roots, *site.operands())})
        valid |= bits[value]
        exposed = exposed | bits[value] if value.may_be_box and not value.is_lent else exposed
    return valid, exposed & valid


def _check_instruction(value: Value, effects: int) -> None:
    if effects & FREES and value.site is None:
        raise BrokenGraph("a safe point has no site")
    if value.opcode == "store" and value.operands[1].kind in (OBJECT, SLOT):
        raise BrokenGraph("only a subroutine may store a reference")
    if value.opcode == "call" and value.kind is OBJECT and not isinstance(value.detail, Subroutine):
        raise BrokenGraph("only a subroutine may take a reference from CPython")
