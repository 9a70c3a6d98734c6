"""What names mean at a point in the source: locals, upvalues and labels, in nested blocks and functions."""

from __future__ import annotations

from moonlet.bytecode.metering import metered
from moonlet.bytecode.prototype import MAX_UPVALUES, LocalVariable, UpvalueOrigin
from moonlet.compiler.assembler import Assembler, too_many
from moonlet.compiler.operands import LOCAL, UPVALUE, Operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.assembler import Jumps
    from moonlet.compiler.tokens import TokenReader

ENVIRONMENT = "_ENV"
BREAK = "break"  # A `break` is a goto to a label of this name, which ends every loop.

MAX_LOCALS = 200
MAX_DECLARATIONS = 2**15 - 1  # Of locals in a whole function, of visible labels, and of unresolved gotos.


class Label:
    __slots__ = ("line", "local_count", "name", "pc")

    def __init__(self, name: str, line: int, pc: int, local_count: int) -> None:
        self.name = name
        self.line = line
        self.pc = pc
        self.local_count = local_count


class _Goto:
    __slots__ = ("jumps", "line", "local_count")

    def __init__(self, jumps: Jumps, line: int, local_count: int) -> None:
        self.jumps = jumps
        self.line = line
        self.local_count = local_count


class Block:
    """`gotos` holds, by name, those that still look for their label."""

    __slots__ = ("first_register", "gotos", "has_captured_local", "is_loop", "labels")

    def __init__(self, first_register: int, is_loop: bool) -> None:
        self.first_register = first_register
        self.is_loop = is_loop
        self.has_captured_local = False
        self.labels: dict[str, Label] = {}
        self.gotos: dict[str, list[_Goto]] = {}


class FunctionScope(Assembler):
    """A function being compiled. A local is declared first, and comes into scope after its initialiser."""

    __slots__ = ("_blocks", "_goto_count", "_label_count", "_locals", "_registers", "_upvalue_indexes", "enclosing")

    def __init__(self, prototype: Prototype, reader: TokenReader, enclosing: FunctionScope | None) -> None:
        super().__init__(prototype, reader, enclosing.constant_indexes if enclosing else {})
        self.enclosing = enclosing
        self._blocks = [Block(0, is_loop=False)]
        self._locals: list[LocalVariable] = []  # By register, with those not yet in scope at the end.
        self._registers: dict[str, list[int]] = {}  # The last one shadows the others.
        self._upvalue_indexes: dict[str, int] = {}
        self._label_count: int = enclosing._label_count if enclosing else 0
        self._goto_count: int = enclosing._goto_count if enclosing else 0
        if not enclosing:
            self._add_upvalue(ENVIRONMENT, True, 0)

    # Variables

    def declare_local(self, name: str) -> LocalVariable:
        if len(self.prototype.locals) == MAX_DECLARATIONS:
            raise too_many("local variables", MAX_DECLARATIONS)
        if len(self._locals) == MAX_LOCALS:
            self.fail_limit("local variables", MAX_LOCALS)
        local = LocalVariable(name, 0, 0)
        self.prototype.locals.append(local)
        self._locals.append(local)
        return local

    def activate_locals(self, count: int) -> None:
        for register in range(self.local_count, self.local_count + count):
            local = self._locals[register]
            local.start_pc = len(self.code)
            self._registers.setdefault(local.name, []).append(register)
        self.local_count += count

    def find_variable(self, name: str) -> Operand | None:
        """The local or upvalue of this name. None means a global."""
        if registers := self._registers.get(name):
            return Operand(LOCAL, registers[-1])
        index = self._upvalue_indexes.get(name)
        if index is None:
            index = self._capture(name)
        return None if index is None else Operand(UPVALUE, index)

    def _capture(self, name: str) -> int | None:
        """Pass a variable of an enclosing function down to this one, as an upvalue of each function between."""
        borrowers = [self]
        owner = self.enclosing
        while owner and not owner._registers.get(name) and name not in owner._upvalue_indexes:
            borrowers.append(owner)
            owner = owner.enclosing
        if not owner:
            return None
        if registers := owner._registers.get(name):
            in_register, index = True, registers[-1]
            next(block for block in reversed(owner._blocks) if block.first_register <= index).has_captured_local = True
        else:
            in_register, index = False, owner._upvalue_indexes[name]
        for borrower in reversed(borrowers):
            in_register, index = False, borrower._add_upvalue(name, in_register, index)
        return index

    def _add_upvalue(self, name: str, in_register: bool, index: int) -> int:
        upvalues = self.prototype.upvalues
        if len(upvalues) == MAX_UPVALUES:
            self.fail_limit("upvalues", MAX_UPVALUES)
        self._upvalue_indexes[name] = len(upvalues)
        upvalues.append(UpvalueOrigin(name, in_register, index))
        return len(upvalues) - 1

    # Blocks

    def enter_block(self, is_loop: bool = False) -> Block:
        block = Block(self.local_count, is_loop)
        self._blocks.append(block)
        return block

    def leave_block(self) -> None:
        block = self._blocks[-1]
        if block.has_captured_local and len(self._blocks) > 1:
            closing = self.jump()
            self.close_upvalues(closing, block.first_register)
            self.land_here(closing)
        if block.is_loop:
            self.resolve_gotos(self._add_label(BREAK, 0, len(self.code)), ends_block=False)
        self._blocks.pop()
        while len(self._locals) > block.first_register:
            local = self._locals.pop()
            local.end_pc = len(self.code)
            self._registers[local.name].pop()
        self.local_count = self.free_register = block.first_register
        self._label_count -= len(block.labels)
        if block.gotos:
            self._pass_gotos_outwards(block)

    # Labels and gotos

    def check_label_is_new(self, name: str) -> None:
        if earlier := self._blocks[-1].labels.get(name):
            self.reader.fail_without_token(f"label '{name}' already defined on line {earlier.line}")

    def define_label(self, name: str, line: int) -> Label:
        return self._add_label(name, line, self.label())

    def resolve_gotos(self, label: Label, ends_block: bool) -> None:
        """Land the gotos that wait for `label`. At the end of a block, its locals are out of scope already."""
        block = self._blocks[-1]
        if ends_block:
            label.local_count = block.first_register
        for goto in block.gotos.pop(label.name, ()):
            self._land(goto, label)

    def add_goto(self, name: str, line: int, jumps: Jumps) -> None:
        if self._goto_count == MAX_DECLARATIONS:
            raise too_many("labels/gotos", MAX_DECLARATIONS)
        self._goto_count += 1
        self._look_back(name, _Goto(jumps, line, self.local_count))

    def _add_label(self, name: str, line: int, pc: int) -> Label:
        if self._label_count == MAX_DECLARATIONS:
            raise too_many("labels/gotos", MAX_DECLARATIONS)
        self._label_count += 1
        label = self._blocks[-1].labels[name] = Label(name, line, pc, self.local_count)
        return label

    def _look_back(self, name: str, goto: _Goto) -> None:
        """Land on a label that the current block already has, or else wait in that block."""
        block = self._blocks[-1]
        if label := block.labels.get(name):
            if goto.local_count > label.local_count:
                self.close_upvalues(goto.jumps, label.local_count)
            self._land(goto, label)
        else:
            block.gotos.setdefault(name, []).append(goto)

    def _land(self, goto: _Goto, label: Label) -> None:
        if goto.local_count < label.local_count:
            local = self._locals[goto.local_count].name
            self.reader.fail_without_token(
                f"<goto {label.name}> at line {goto.line} jumps into the scope of local '{local}'"
            )
        self.land_at(goto.jumps, label.pc)
        self._goto_count -= 1

    def _pass_gotos_outwards(self, block: Block) -> None:
        for name, gotos in block.gotos.items():
            if not self._blocks:
                line = gotos[0].line
                self.reader.fail_without_token(
                    f"<break> at line {line} not inside a loop"
                    if name == BREAK
                    else f"no visible label '{name}' for <goto> at line {line}"
                )
            for goto in metered(gotos, self.reader.charge, 1):
                if goto.local_count > block.first_register:
                    if block.has_captured_local:
                        self.close_upvalues(goto.jumps, block.first_register)
                    goto.local_count = block.first_register
                self._look_back(name, goto)
