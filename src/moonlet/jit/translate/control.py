"""Walks a frame's basic blocks in order, translating each instruction and the control flow between them."""

from __future__ import annotations

from functools import reduce
from operator import or_

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.bytecode.opcodes import EVENTS
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import field_name, has_run
from moonlet.jit import operations as ops
from moonlet.jit.flow import registers_in
from moonlet.jit.ir import Block, Node, Refusal
from moonlet.jit.translate import closures, expressions, loops, metamethods, tables
from moonlet.jit.translate.builder import LEAVE, Builder, Path
from moonlet.jit.translate.calls import call
from moonlet.jit.translate.merging import merge
from moonlet.jit.translate.results import adjusted, as_tuple, read_list, results_of, split
from moonlet.jit.types import ANY, INTERNAL, TUPLE
from moonlet.runtime.values import FALSE, TRUE

# These need no feedback, so a short run of them is translated even if it has never run.
_TRIVIAL = frozenset((op.MOVE, op.LOADK, op.LOADBOOL, op.LOADNIL, op.GETUPVAL, op.JMP, op.NOT, op.CLOSE))
_LOOKAHEAD = 6


def translate_frame(b: Builder, loop: int | None = None) -> list[tuple[Path, Node]]:
    """Translate the whole frame, or only the loop with the given header. Returns an inlined frame's returns."""
    b.inline = translate_frame
    return Walk(b, loop).run()


class Walk:
    def __init__(self, b: Builder, loop: int | None) -> None:
        self.b = b
        self.structure = structure = b.flow.structure
        self.loops = structure.loops
        self.region = None if loop is None else self.loops[structure.header_for(loop)]
        self.pending: dict[int, list[Path]] = {self._aim_at(loop or 0): [b.path]}
        # By pc, each open loop's first block, the registers that it carries round, and the calls before it.
        self.headers: dict[int, tuple[Block, list[int], int]] = {}
        self.iterators: dict[int, Node | None] = {}
        self.returns: list[tuple[Path, Node]] = []
        self.in_loop = False

    def run(self) -> list[tuple[Path, Node]]:
        b = self.b
        looping = set().union(*self.loops.values())
        for start in self.structure.order:
            if start not in self.pending:
                continue
            self.in_loop = start in looping
            if start in self.structure.entries_of:
                self._dispatch(start)
                continue
            b.pc = start
            b.path = merge(b, self.pending.pop(start), b.flow.kept[start])
            if start in self.loops and not self._is_cold(start):
                self.iterators[start] = loops.make_iterator(b, self.loops[start])
                self._open_loop(start, b.flow.kept[start], may_guard=b.unit.is_native and not b.has_varied())
            self._translate_block()
        return self.returns

    def _aim_at(self, pc: int) -> int:
        """The block to go to for `pc`. A dispatcher finds `pc` in a register past the frame's own."""
        b, header = self.b, self.structure.header_for(pc)
        if header != pc:
            kept = b.flow.kept[pc]
            b.path.values = [*[v if kept >> r & 1 else b.nil for r, v in enumerate(b.path.values)], b.constant(pc)]
        return header

    def _dispatch(self, dispatcher: int) -> None:
        b, entries = self.b, self.structure.entries_of[dispatcher]
        if len({b.flow.captured[pc] for pc in entries}) > 1:
            raise Refusal("a goto enters a loop past a captured variable")
        label = 1 << b.routine.prototype.register_count
        kept = reduce(or_, [b.flow.kept[pc] for pc in entries], label)
        b.pc = entries[0]
        b.path = merge(b, self.pending.pop(dispatcher), kept)
        self._open_loop(dispatcher, kept, written=label)
        wanted = b.path.values.pop()
        if b.unit.counts_steps:
            b.emit(ops.SAFEPOINT)  # A forward `goto` comes round here without a step.
        for pc in entries[:-1]:
            taken, b.path = self.fork(ops.BRANCH, b.emit(ops.EQUAL_PRIMITIVE, wanted, b.constant(pc)))
            self.pending[pc] = [taken]
        self.pending[entries[-1]] = [b.path]

    def _open_loop(self, start: int, kept: int, written: int = 0, may_guard: bool = False) -> None:
        b = self.b
        b.state.meter.check_clock()
        for member in b.flow.instructions_in(self.loops[start]):
            written |= b.flow.written[member]
        values = b.path.values = [b.made(v) if kept >> r & 1 else b.nil for r, v in enumerate(b.path.values)]
        carried = registers_in(kept & written)
        header = Block()
        if may_guard:
            b.checkpoint()
        else:
            b.path.checkpoint = None
        b.terminate(ops.JUMP, *[values[register] for register in carried], targets=(header,))
        for register in carried:
            values[register] = Node(ops.PARAMETER, [])
            values[register].types = INTERNAL if b.path.captured >> register & 1 else ANY
            header.parameters.append(values[register])
        b.path.block, b.path.checkpoint = header, None
        self.headers[start] = header, carried, b.unit.call_count

    def _is_cold(self, pc: int) -> bool:
        b = self.b
        if b.unit.cold_code != LEAVE:
            return False
        for _ in range(_LOOKAHEAD):
            opcode = b.code[pc] & 63
            if opcode == op.RETURN or has_run(b.routine, pc):
                return False
            if opcode not in _TRIVIAL:
                break
            pc = b.flow.successors[pc][0]
        return True

    def _leaves_region(self, pc: int) -> bool:
        return self.region is not None and pc not in self.region

    def go_to(self, pc: int) -> None:
        b = self.b
        b.pc = pc
        if self._leaves_region(pc):
            b.path.checkpoint = None
            b.terminate(ops.DEOPTIMISE, detail=True)
            return
        b.capture(b.flow.captured[pc])
        start = self._aim_at(pc)
        if start not in self.headers:
            self.pending.setdefault(start, []).append(b.path)
            return
        header, carried, calls_before = self.headers[start]
        if b.unit.counts_memory and not b.unit.counts_steps and b.unit.call_count > calls_before:
            # Library functions allocate without looking, so a loop looks for them. So does each batch of steps.
            b.path.checkpoint = None
            b.allocate(0)
        if b.unit.is_native or b.unit.counts_warm_up:
            b.path.checkpoint = None
            b.go_round()
        b.terminate(ops.JUMP, *[b.made(b.path.values[register]) for register in carried], targets=(header,))

    def fork(self, operation: ops.Operation, operand: Node) -> tuple[Path, Path]:
        b = self.b
        blocks = Block(), Block()
        b.terminate(operation, operand, targets=blocks)
        return b.path.branch_to(blocks[0]), b.path.branch_to(blocks[1])

    def split(self, condition: Node, expected: bool, if_so: int, otherwise: int) -> Path | None:
        """Go to `otherwise` unless the condition is as expected. Returns the path on which it is, if any."""
        b = self.b
        if condition.is_constant():
            goes_on, goes_away = condition.value is expected, condition.value is not expected
        else:
            goes_on = self._leaves_region(if_so) or not self._is_cold(if_so)
            goes_away = not goes_on or self._leaves_region(otherwise) or not self._is_cold(otherwise)
        if not (goes_on and goes_away):
            b.check(condition, expected == goes_on)
            if expected == goes_on:
                expressions.learn_from(b, condition)
            if goes_on:
                return b.path
            self.go_to(otherwise)
            return None
        pc = b.pc
        paths = self.fork(ops.BRANCH, condition)
        b.path = paths[0]
        expressions.learn_from(b, condition)
        taken, b.path = paths if expected else paths[::-1]
        self.go_to(otherwise)
        b.pc, b.path = pc, taken
        return taken

    def _translate_block(self) -> None:
        b = self.b
        starts, named_counts = b.flow.block_exits, b.flow.named_counts
        while True:
            pc = b.pc
            if not has_run(b.routine, pc) and self._is_cold(pc):
                b.terminate(ops.DEOPTIMISE, detail=False)
                return
            if not self._translate(*op.decode(b.code[pc])):
                return
            # A fresh checkpoint lets a loop's variable be updated in place: its old value is not needed.
            if self.in_loop and b.flow.written[pc] & (1 << named_counts[pc]) - 1:
                b.path.checkpoint = None
            b.pc = b.flow.successors[pc][0]
            if b.pc in starts:
                self.go_to(b.pc)
                return

    def _translate(self, opcode: int, a: int, x: int, y: int) -> bool:
        """Returns True if control goes on to the instruction's only successor."""
        b = self.b
        if op.ADD <= opcode <= op.BNOT:
            left = b.operand(x)
            return self._arithmetic(opcode, a, left, left if opcode >= op.UNM else b.operand(y))
        match opcode:
            case op.MOVE:
                b.write(a, b.read(x))
            case op.GETTABLE | op.GETTABUP | op.SELF:
                self._get(opcode, a, x, y)
            case op.GETUPVAL:
                b.write(a, closures.get_upvalue(b, x))
            case op.LOADK | op.LOADKX:
                index = op.bx(b.code[b.pc]) if opcode == op.LOADK else op.ax(b.code[b.pc + 1])
                b.write(a, b.constant(b.routine.shared.constant(index)))
            case op.CALL | op.TAILCALL:
                return self._call(a, x - 1, y - 1 if opcode == op.CALL else -1)
            case op.SETTABLE | op.SETTABUP:
                return self._set(opcode, a, x, y)
            case op.EQ | op.LT | op.LE:
                return self._test(expressions.comparison(b, opcode, b.operand(x), b.operand(y)), bool(a))
            case op.TEST | op.TESTSET:
                value = b.read(a if opcode == op.TEST else x)
                condition, when_true = expressions.truth(b, value)
                return self._test(condition, when_true == bool(y), None if opcode == op.TEST else (a, value))
            case op.JMP:
                if effects.jump_target(b.code, b.pc) <= b.pc:
                    b.step()
                for register in registers_in(b.path.captured >> a - 1 << a - 1 if a else 0):
                    is_kept = b.flow.kept[effects.jump_target(b.code, b.pc)] >> register & 1
                    b.path.values[register] = b.read(register) if is_kept else b.nil
                    b.path.captured ^= 1 << register
            case op.RETURN:
                is_bare = not x and effects.open_register(b.code, b.pc) == a
                results = b.path.values[a] if is_bare else results_of(*read_list(b, a, x - 1))
                if b.is_last:
                    b.terminate(ops.RETURN, b.made(results))
                else:
                    self.returns.append((b.path, results))
                return False
            case op.LOADBOOL:
                b.write(a, b.constant(TRUE if x else FALSE))
            case op.LOADNIL:
                for register in range(a, a + x + 1):
                    b.write(register, b.nil)
            case op.NOT:
                condition, when_true = expressions.truth(b, b.read(x))
                b.write(a, expressions.to_boolean(b, condition, not when_true))
            case op.LEN:
                b.write(a, expressions.length(b, b.read(x)))
            case op.CONCAT:
                b.write(a, expressions.concatenation(b, [b.read(register) for register in range(x, y + 1)]))
            case op.NEWTABLE:
                table = tables.new_table(b, op.decode_size(x), op.decode_size(y))
                b.write(a, b.made(table) if b.path.captured >> a & 1 else table)
            case op.SETLIST:
                tables.set_list(b, a, effects.first_list_key(b.code, b.pc), *read_list(b, a + 1, x or -1))
                self._drop_open_results(not x)
            case op.SETUPVAL:
                b.emit(ops.SET_UPVALUE, closures.upvalue(b, x), b.read(a))
            case op.CLOSURE:
                closures.make_closure(b, a, op.bx(b.code[b.pc]))
            case op.VARARG:
                self.deliver(a, x - 1, loops.varargs(b) if not x else b.varargs)
            case op.FORPREP:
                loops.prepare_numeric(b, a)
            case op.FORLOOP:
                return loops.continue_numeric(self, a, self.iterators.get(b.pc))
            case op.PACKARGS:
                b.write(a, b.emit(ops.PACK_ARGUMENTS, as_tuple(b, *split(b, b.varargs))))
            case op.TBC:
                b.write(a, closures.mark_closable(b, b.read(x)))
            case op.CLOSE:
                closures.close(b, x)
            case op.TFORCALL:
                return loops.continue_generic(self, a, y, self.iterators.get(b.pc))
            case _:
                return loops.finish_generic(self, a)
        return True

    def _arithmetic(self, opcode: int, a: int, left: Node, right: Node) -> bool:
        b = self.b
        if not b.seen() & feedback.NUMBERS and metamethods.is_direct(b):
            value = metamethods.call_handler(b, EVENTS[opcode], [left, right])
        else:
            value = expressions.arithmetic(b, opcode, left, right)
        if value is not None:
            b.write(a, value)
        return value is not None

    def _is_name(self, field: int) -> bool:
        return field_name(self.b.routine, field) is not None

    def _get(self, opcode: int, a: int, x: int, y: int) -> None:
        b = self.b
        table = closures.get_upvalue(b, x) if opcode == op.GETTABUP else b.read(x)
        key = b.operand(y)
        if opcode == op.SELF:
            b.checkpoint()
            b.write(a + 1, table)
        if metamethods.is_direct(b):
            b.write(a, metamethods.index(b, table, key))
        elif metamethods.has_native_handler(b):
            self.deliver(a, 1, metamethods.call_native_handler(b, "__index", [table, key]))
        elif self._is_name(y):
            b.write(a, tables.get_field(b, table, key, opcode == op.SELF))
        else:
            b.write(a, b.emit(ops.INDEX, table, key) if opcode == op.SELF else tables.get_index(b, table, key))

    def _set(self, opcode: int, a: int, x: int, y: int) -> bool:
        b = self.b
        key, value = b.operand(x), b.operand(y)
        if opcode == op.SETTABLE and self._is_name(x) and tables.add_to_unmade(b, a, key.value, value):
            return True
        table = closures.get_upvalue(b, a) if opcode == op.SETTABUP else b.read(a)
        if metamethods.is_direct(b):
            return metamethods.store(b, table, key, value)
        if metamethods.has_native_handler(b):
            metamethods.call_native_handler(b, "__newindex", [table, key, value])
        elif self._is_name(x):
            tables.set_field(b, table, key, value)
        else:
            tables.set_index(b, table, key, value, pops=value is b.nil and bool(y & op.CONSTANT_BIT))
        return True

    def _call(self, a: int, count: int, wanted: int) -> bool:
        b = self.b
        results = call(b, b.read(a), *read_list(b, a + 1, count), wanted)
        if results is None:
            return False
        self._drop_open_results(count < 0)
        self.deliver(a, wanted, results)
        is_passed_on = b.code[b.pc + 1] & 63 == op.RETURN
        may_be_many = results.types & TUPLE and results.operation is not ops.UNMADE_RESULTS
        if (
            wanted < 0
            and may_be_many
            and not is_passed_on
            and not b.seen() & (feedback.NOT_ONE_RESULT | feedback.OTHER)
        ):
            # The guard belongs to the call, but a failure must not redo it.
            origin, b.pc = (b.routine, b.pc), b.pc + 1
            b.guard(results, ANY).origin = origin
            b.pc -= 1
        return True

    def _drop_open_results(self, were_taken: bool) -> None:
        """They are not a value, and crafted bytecode could read their register."""
        b = self.b
        if were_taken:
            b.path.values[effects.open_register(b.code, b.pc)] = b.nil

    def deliver(self, first: int, wanted: int, results: Node) -> None:
        b = self.b
        if wanted < 0:
            if b.path.captured >> first & 1:
                raise Refusal("a list of values is left in a captured variable")
            b.path.values[first] = results
        else:
            for register, value in enumerate(adjusted(b, results, wanted), first):
                b.write(register, value)

    def _test(self, condition: Node, jumps_if: bool, assignment: tuple[int, Node] | None = None) -> bool:
        b, code, pc = self.b, self.b.code, self.b.pc
        if assignment is None and self._only_makes_boolean(pc):
            b.write(code[pc + 2] >> 6 & 255, expressions.to_boolean(b, condition, jumps_if))
            self.go_to(pc + 4)
            return False
        if b.path.checkpoint is None and not condition.operation.writes:
            b.checkpoint()
        if condition.operation.writes:
            # A metamethod has run, so the test cannot be redone: both ways are kept.
            taken, b.path = self.fork(ops.BRANCH, condition)[:: 1 if jumps_if else -1]
            self.go_to(pc + 2)
            b.pc, b.path = pc, taken
        elif self.split(condition, jumps_if, pc + 1, pc + 2) is None:
            return False
        if assignment is not None:
            b.write(*assignment)
        self.go_to(pc + 1)
        return False

    def _only_makes_boolean(self, pc: int) -> bool:
        """Whether a test is followed by just: jump to `true`; `false` and skip; `true`."""
        code = self.b.code
        if pc + 4 >= len(code) or code[pc + 1] >> 6 & 255 or effects.jump_target(code, pc + 1) != pc + 3:
            return False
        register = code[pc + 2] >> 6 & 255
        loads = op.decode(code[pc + 2]), op.decode(code[pc + 3])
        return loads == ((op.LOADBOOL, register, 0, 1), (op.LOADBOOL, register, 1, 0))
