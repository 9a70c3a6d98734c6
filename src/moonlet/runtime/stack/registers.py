"""Which of a frame's registers are alive, for the collector and for `debug`."""

from __future__ import annotations

from itertools import islice

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.effects import CALLS
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame, TailCalls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.values import Frame


def registers_in_use(frame: LuaFrame, above: Frame | None) -> int:
    """How many of a frame's registers hold variables or pending values. `above` is the next frame in."""
    prototype = frame.function.routine.prototype
    opcode, a, _, c = op.decode(prototype.code[frame.pc])
    if isinstance(above, (LuaFrame, NativeFrame, TailCalls)) and opcode in CALLS:
        return a + 3 if opcode == op.TFORCALL else a
    if opcode in (op.NEWTABLE, op.CLOSURE):
        return max(a, len(prototype.locals_at(frame.pc)))
    if opcode == op.CONCAT:
        return c + 1
    if opcode in (op.FORLOOP, op.TFORCALL):
        return a + 3
    if above is None and prototype.lines and _starts_loop(prototype, frame.pc):
        return len(prototype.locals_at(frame.pc))
    return len(frame.registers)


def _starts_loop(prototype: Prototype, pc: int) -> bool:
    """Whether a backward jump goes to `pc`. No temporary is alive there."""
    return any(
        instruction & 63 in (op.JMP, op.TFORLOOP) and source + 1 + op.sbx(instruction) == pc
        for source, instruction in enumerate(islice(prototype.code, pc, None), pc)
    )
