"""The instructions at which a debug hook may have something to be told.

A line event comes when control moves to another line, or backwards. For most instructions every way in gives the same
answer, so it is known without running them.
"""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype

STARTS_LINE = 1  # However it is reached.
MAY_START_LINE = 2  # That depends on the instruction before.
# It must be known that this ran: it is the first, or the one before an instruction that has to ask.
NOTED = 4
SECOND_HALF = 8  # lua5.3 runs it as part of the instruction before it, so it has no events of its own.
CALLS = 16
RETURNS = 32
# In a dialect whose numeric loops start in their body: a FORPREP, and its FORLOOP, which at first has no events.
PREPARES_LOOP = 64
ENTERS_LOOP = 128


def starts_line(prototype: Prototype, previous: int, pc: int) -> bool:
    return pc <= previous or prototype.line_at(pc) != prototype.line_at(previous)


def find_waypoints(prototype: Prototype) -> bytes:
    """The flags of each instruction."""
    code = prototype.code
    flags = [_own_flags(code, pc) for pc in range(len(code))]
    sources: list[list[int]] = [[] for _ in code]
    for pc in range(len(code)):
        for successor in effects.successors(code, pc):
            if successor < len(code) and not flags[successor] & SECOND_HALF:
                sources[successor].append(pc)
    for pc, its_sources in enumerate(sources):
        answers = {starts_line(prototype, whole_instruction(flags[source], source), pc) for source in its_sources}
        if pc == 0 or answers == {True}:
            flags[pc] |= STARTS_LINE
        elif True in answers:
            flags[pc] |= MAY_START_LINE
        # A jump to the first instruction must be told from a call.
        if pc == 0 or flags[pc] & MAY_START_LINE:
            _note(flags, its_sources)
    flags[0] |= NOTED
    if code[0] & 63 == op.PACKARGS:  # It is part of the call.
        flags[0], flags[1] = NOTED, flags[1] & ~MAY_START_LINE | STARTS_LINE
    if prototype.dialect.loops_start_in_body:
        _skip_first_loop_ends(code, flags, sources)
    return bytes(flags)


def _skip_first_loop_ends(code: list[int], flags: list[int], sources: list[list[int]]) -> None:
    """What follows the end of such a loop may then seem to follow its start."""
    for pc in range(len(code)):
        if code[pc] & 63 == op.FORPREP:
            end = effects.jump_target(code, pc)
            flags[pc] |= PREPARES_LOOP | NOTED
            flags[end] |= ENTERS_LOOP | NOTED
            for successor in effects.successors(code, end):
                flags[successor] = flags[successor] & ~STARTS_LINE | MAY_START_LINE
                _note(flags, sources[successor])


def _note(flags: list[int], sources: list[int]) -> None:
    for source in sources:
        flags[source] |= NOTED
        flags[whole_instruction(flags[source], source)] |= NOTED


def whole_instruction(flags: int, pc: int) -> int:
    """The pc of the instruction that the one at `pc` counts as part of."""
    return pc - 1 if flags & SECOND_HALF else pc


def _own_flags(code: list[int], pc: int) -> int:
    opcode = code[pc] & 63
    if pc and (opcode == op.TFORLOOP or (opcode == op.JMP and code[pc - 1] & 63 in effects.TESTS)):
        return SECOND_HALF
    return CALLS if opcode in effects.CALLS else RETURNS if opcode == op.RETURN else 0
