"""What can be known about a function from its bytecode alone. Sets of registers are bit masks."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate, count

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.jit.graphs import natural_loops, reverse_postorder, side_entries
from moonlet.runtime.limits.long_work import LONG_PASS, check_clock_after

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.values import Routine


_MAX_INSTRUCTIONS = 50_000


def is_analysable(routine: Routine) -> bool:
    """The analysis of a larger function would take more time and memory than a sandbox allows for."""
    return len(routine.prototype.code) <= _MAX_INSTRUCTIONS


def flow_of(routine: Routine) -> Flow:
    shared = routine.shared
    if not isinstance(shared.analysis, Flow):
        shared.analysis = Flow(shared.prototype)
    return shared.analysis


def registers_in(mask: int) -> list[int]:
    return [register for register in range(mask.bit_length()) if mask >> register & 1]


class Structure:
    """A function's blocks in order, and its loops by their headers.

    `goto` can enter a loop in several places. Such a loop gets a *dispatcher* for its header: a block past the end of
    the code, to which every jump to those places goes first.
    """

    def __init__(self, block_exits: dict[int, tuple[int, ...]], code_size: int) -> None:
        self._block_exits = block_exits
        self.entries_of: dict[int, list[int]] = {}
        self.dispatcher_of: dict[int, int] = {}
        self.order = reverse_postorder(0, block_exits.__getitem__)
        loops = natural_loops(self.order, block_exits.__getitem__)
        if loops is None:
            for dispatcher, entries in enumerate(side_entries(0, block_exits.__getitem__), code_size):
                self.entries_of[dispatcher] = sorted(entries)
                self.dispatcher_of.update(dict.fromkeys(entries, dispatcher))
            self.order = reverse_postorder(0, self._exits)
            loops = natural_loops(self.order, self._exits)
        assert loops is not None
        self.loops = loops

    def header_for(self, pc: int) -> int:
        """The block to which a jump to `pc` goes."""
        return self.dispatcher_of.get(pc, pc)

    def _exits(self, block: int) -> list[int]:
        return self.entries_of.get(block) or [*map(self.header_for, self._block_exits[block])]


class Flow:
    def __init__(self, prototype: Prototype) -> None:
        self.prototype = prototype
        self.code = code = prototype.code
        self.successors = [effects.successors(code, pc) for pc in range(len(code))]
        self.written = [*map(effects.written, code)]

    @cached_property
    def block_exits(self) -> dict[int, tuple[int, ...]]:
        """By the first pc of each basic block, the blocks that follow it."""
        starts = {0}
        for pc, successors in enumerate(self.successors):
            if successors != (pc + 1,):
                starts.update(successors)
        exits = {}
        for start in starts:
            pc = start
            while self.successors[pc] == (pc + 1,) and pc + 1 not in starts:
                pc += 1
            exits[start] = self.successors[pc]
        return exits

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.block_exits, len(self.code))

    def instructions_in(self, blocks: Iterable[int]) -> list[int]:
        found = []
        for pc in self.block_exits.keys() & blocks:
            found.append(pc)
            while self.successors[pc] == (pc + 1,) and (pc := pc + 1) not in self.block_exits:
                found.append(pc)
        return found

    def captured_by(self, pc: int) -> int:
        """The registers that the CLOSURE at `pc` captures."""
        origins = self.prototype.children[op.bx(self.code[pc])].upvalues
        return sum({1 << origin.index for origin in origins if origin.in_register})

    @cached_property
    def captured(self) -> list[int]:
        """Before each instruction, the registers that may have an open upvalue."""
        code = self.code
        captured = [0] * len(code)
        pending = [pc for pc, instruction in enumerate(code) if instruction & 63 == op.CLOSURE][::-1]
        visits = count()
        while pending:
            pc = pending.pop()
            if not next(visits) % LONG_PASS:
                check_clock_after(len(code))
            after = captured[pc]
            opcode, a = code[pc] & 63, code[pc] >> 6 & 255
            if opcode == op.CLOSURE:
                after |= self.captured_by(pc)
            elif opcode == op.JMP and a:
                after &= effects.span(0, a - 1)
            for successor in self.successors[pc]:
                if after & ~captured[successor]:
                    captured[successor] |= after
                    pending.append(successor)
        return captured

    @cached_property
    def named_counts(self) -> list[int]:
        """Before each instruction, how many registers are named variables."""
        changes = [0] * (len(self.code) + 1)
        for local in self.prototype.locals:
            changes[local.start_pc] += 1
            changes[local.end_pc] -= 1
        return list(accumulate(changes))

    @cached_property
    def kept(self) -> list[int]:
        """Before each instruction, the registers that a record must hold.

        Those are the ones read later, and the ones that the collector and `debug` can see: named variables,
        and everything below a call.
        """
        code = self.code
        needed, overwritten = [], []
        to_close = effects.variables_to_close(self.prototype) if self.prototype.dialect.has_closable_variables else {}
        for pc, (instruction, named, captured) in enumerate(zip(code, self.named_counts, self.captured, strict=False)):
            opcode = instruction & 63
            mask = effects.read(code, pc) | (1 << named) - 1 | captured | to_close.get(pc, 0)
            if opcode in effects.CALLS:
                mask |= (1 << (instruction >> 6 & 255)) - 1
            elif opcode == op.CLOSURE:
                mask |= self.captured_by(pc) & ~self.written[pc]
            needed.append(mask)
            overwritten.append(0 if opcode in (op.TESTSET, op.TFORLOOP) else self.written[pc])
        kept = needed[:]
        predecessors: list[list[int]] = [[] for _ in code]
        for pc, successors in enumerate(self.successors):
            for successor in successors:
                predecessors[successor].append(pc)
        # Not whole passes, since a chain of backward jumps would need one for each.
        pending = [*range(len(code))]
        visits = count()
        while pending:
            pc = pending.pop()
            if not next(visits) % LONG_PASS:
                check_clock_after(len(code))
            for predecessor in predecessors[pc]:
                if added := kept[pc] & ~overwritten[predecessor] & ~kept[predecessor]:
                    kept[predecessor] |= added
                    pending.append(predecessor)
        return kept

    @cached_property
    def changing_variables(self) -> int:
        """The captured registers that may be assigned after a closure has captured them."""
        changing = 0
        for written, captured in zip(self.written, self.captured, strict=True):
            changing |= written & captured
        for child in self.prototype.children:
            for index in _assigned_upvalues(child):
                origin = child.upvalues[index]
                changing |= origin.in_register << origin.index
        return changing

    @cached_property
    def assigned_upvalues(self) -> set[int]:
        return _assigned_upvalues(self.prototype)

    @cached_property
    def tail_calls(self) -> list[int]:
        return [pc for pc, instruction in enumerate(self.code) if instruction & 63 == op.TAILCALL]

    @cached_property
    def returns_one_value(self) -> bool:
        returns = [pc for pc in self.instructions_in(self.structure.order) if self.code[pc] & 63 == op.RETURN]
        return all(op.decode(self.code[pc])[2] == 2 for pc in returns)


def _assigned_upvalues(root: Prototype) -> set[int]:
    """The upvalues of `root` that it, or a function inside it, assigns."""
    assigned = set()
    pending = [(root, {index: index for index in range(len(root.upvalues))})]
    while pending:
        prototype, as_in_root = pending.pop()
        check_clock_after(len(prototype.code))
        targets = {instruction >> 23 for instruction in prototype.code if instruction & 63 == op.SETUPVAL}
        assigned |= {as_in_root[index] for index in targets if index in as_in_root}
        for child in prototype.children:
            inherited = {
                index: as_in_root[origin.index]
                for index, origin in enumerate(child.upvalues)
                if not origin.in_register and origin.index in as_in_root
            }
            if inherited:
                pending.append((child, inherited))
    return assigned


def upvalue_origin(routine: Routine, index: int) -> tuple[bool, bool]:
    """Whether an upvalue never changes its value, and whether all closures of `routine` share it."""
    has_environment = routine.prototype.dialect.has_function_environments
    while not (has_environment and index == 0):
        if routine.parent is None:
            return is_analysable(routine) and index not in flow_of(routine).assigned_upvalues, True
        origin = routine.prototype.upvalues[index]
        routine, index = routine.parent, origin.index
        if origin.in_register:
            return is_analysable(routine) and not flow_of(routine).changing_variables >> index & 1, False
    return False, False
