"""What names mean at a point in the source: locals, upvalues and labels, in nested blocks and functions."""

from __future__ import annotations

from moonlet.bytecode.metering import metered
from moonlet.bytecode.opcodes import RETURN
from moonlet.bytecode.prototype import MAX_UPVALUES, LocalVariable, UpvalueOrigin
from moonlet.compiler.assembler import Assembler, too_many
from moonlet.compiler.operands import LOCAL, UPVALUE, Operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.assembler import Jumps
    from moonlet.compiler.tokens import TokenReader

BREAK = "break"  # A `break` is a goto to a label of this name, which ends every loop.

MAX_LOCALS = 200
MAX_DECLARATIONS = 2**15 - 1  # Of locals in a whole function, of visible labels, and of unresolved gotos.


class Variable:
    """A local. `register` is the number of registers below it, and is its own unless it is a `constant`.

    Only 5.4 has an `attribute`, and with it constants: their uses are replaced by a copy of this operand.
    """

    __slots__ = ("attribute", "constant", "name", "record", "register")
    record: LocalVariable
    register: int

    def __init__(self, name: str) -> None:
        self.name = name
        self.attribute = ""
        self.constant: Operand | None = None


class Label:
    __slots__ = ("line", "name", "pc", "variable_count")

    def __init__(self, name: str, line: int, pc: int, variable_count: int) -> None:
        self.name = name
        self.line = line
        self.pc = pc
        self.variable_count = variable_count


class Goto:
    __slots__ = ("jumps", "line", "variable_count")

    def __init__(self, jumps: Jumps, line: int, variable_count: int) -> None:
        self.jumps = jumps
        self.line = line
        self.variable_count = variable_count


class Block:
    """`gotos` holds, by name, those that still look for their label."""

    __slots__ = ("first_register", "first_variable", "gotos", "has_captured_local", "is_loop", "labels")

    def __init__(self, first_variable: int, first_register: int, is_loop: bool) -> None:
        self.first_variable = first_variable
        self.first_register = first_register
        self.is_loop = is_loop
        self.has_captured_local = False
        self.labels: dict[str, Label] = {}
        self.gotos: dict[str, list[Goto]] = {}


class FunctionScope(Assembler):
    """A function being compiled. A local is declared first, and comes into scope after its initialiser."""

    __slots__ = (
        "_active_count",
        "_blocks",
        "_goto_count",
        "_label_count",
        "_upvalue_indexes",
        "_variables",
        "_visible",
        "enclosing",
    )

    stray_break = "<break> at line {} not inside a loop"

    def __init__(self, prototype: Prototype, reader: TokenReader, enclosing: FunctionScope | None) -> None:
        super().__init__(prototype, reader, enclosing.constant_indexes if enclosing else {})
        self.enclosing = enclosing
        self._blocks = [Block(0, 0, is_loop=False)]
        self._variables: list[Variable] = []  # Those in scope, and then those that are only declared.
        self._active_count = 0
        self._visible: dict[str, list[Variable]] = {}  # The last one shadows the others.
        self._upvalue_indexes: dict[str, int] = {}
        self._label_count: int = enclosing._label_count if enclosing else 0
        self._goto_count: int = enclosing._goto_count if enclosing else 0
        if not enclosing:
            self._add_upvalue(prototype.dialect.environment_name, True, 0)

    def returns_at_once(self) -> bool:
        """Whether nothing runs between the expressions of a `return` here and the return itself."""
        return True

    def emit_return(self, first: int, count: int) -> None:
        self.emit(RETURN, first, count + 1, 0)

    def finish(self) -> None:
        self.emit_return(0, 0)
        self.leave_block()

    # Variables

    def declare_local(self, name: str) -> Variable:
        if len(self.prototype.locals) + self.declared_count() == MAX_DECLARATIONS:
            raise too_many("local variables", MAX_DECLARATIONS)
        if len(self._variables) == MAX_LOCALS:
            self.fail_limit("local variables", MAX_LOCALS)
        variable = Variable(name)
        self._variables.append(variable)
        return variable

    def declared_count(self) -> int:
        """Of the locals that are not yet in scope."""
        return len(self._variables) - self._active_count

    def activate_locals(self, count: int) -> None:
        for variable in self._variables[self._active_count : self._active_count + count]:
            variable.register = self.local_count
            self._visible.setdefault(variable.name, []).append(variable)
            if variable.constant is None:
                variable.record = LocalVariable(variable.name, len(self.code), 0)
                self.prototype.locals.append(variable.record)
                self.local_count += 1
        self._active_count += count

    def find_variable(self, name: str) -> Operand | None:
        """The local or upvalue of this name. None means a global."""
        if variables := self._visible.get(name):
            return Operand(LOCAL, variables[-1].register)
        index = self._upvalue_indexes.get(name)
        if index is None:
            index = self._capture(name)
        return None if index is None else Operand(UPVALUE, index)

    def _capture(self, name: str) -> int | None:
        """Pass a variable of an enclosing function down to this one, as an upvalue of each function between."""
        borrowers = [self]
        owner = self.enclosing
        while owner and not owner._visible.get(name) and name not in owner._upvalue_indexes:
            borrowers.append(owner)
            owner = owner.enclosing
        if not owner:
            return None
        if variables := owner._visible.get(name):
            in_register, index = True, variables[-1].register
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

    def enter_block(self, is_loop: bool = False) -> None:
        self._blocks.append(Block(self._active_count, self.local_count, is_loop))

    def repeat_block(self, jumps: Jumps) -> Jumps:
        """Have `jumps`, which go back to the start of the current block, leave its variables first."""
        block = self._blocks[-1]
        if block.has_captured_local:
            self.close_upvalues(jumps, block.first_register)
        return jumps

    def leave_block(self) -> None:
        block = self._blocks[-1]
        if block.has_captured_local and len(self._blocks) > 1:
            closing = self.jump()
            self.close_upvalues(closing, block.first_register)
            self.land_here(closing)
        if block.is_loop:
            self.resolve_gotos(self._add_label(BREAK, 0, len(self.code)), ends_block=False)
        self._leave_variables(block)
        self._blocks.pop()
        while len(self._variables) > block.first_variable:
            variable = self._variables.pop()
            if variable.constant is None:
                variable.record.end_pc = len(self.code)
            self._visible[variable.name].pop()
        self._active_count = block.first_variable
        self.local_count = self.free_register = block.first_register
        self._label_count -= len(block.labels)
        if block.gotos:
            self._pass_gotos_outwards(block)

    def _leave_variables(self, block: Block) -> None:
        """Control is at the end of `block`, by way of its last statement or of a `break`."""

    # Labels and gotos

    def check_label_is_new(self, name: str) -> None:
        if earlier := self._blocks[-1].labels.get(name):
            self.reader.fail_without_token(f"label '{name}' already defined on line {earlier.line}", name)

    def define_label(self, name: str, line: int) -> Label:
        return self._add_label(name, line, self.label())

    def resolve_gotos(self, label: Label, ends_block: bool) -> None:
        """Land the gotos that wait for `label`. At the end of a block, its locals are out of scope already."""
        block = self._blocks[-1]
        if ends_block:
            label.variable_count = block.first_variable
        for goto in block.gotos.pop(label.name, ()):
            self._land(goto, label)

    def add_goto(self, name: str, line: int, jumps: Jumps) -> None:
        self._add_goto(name, Goto(jumps, line, self._active_count))

    def _add_goto(self, name: str, goto: Goto) -> None:
        if self._goto_count == MAX_DECLARATIONS:
            raise too_many("labels/gotos", MAX_DECLARATIONS)
        self._goto_count += 1
        self._look_back(name, goto)

    def _add_label(self, name: str, line: int, pc: int) -> Label:
        if self._label_count == MAX_DECLARATIONS:
            raise too_many("labels/gotos", MAX_DECLARATIONS)
        self._label_count += 1
        label = self._blocks[-1].labels[name] = Label(name, line, pc, self._active_count)
        return label

    def _look_back(self, name: str, goto: Goto) -> None:
        """Land on a label that the current block already has, or else wait in that block."""
        block = self._blocks[-1]
        if label := block.labels.get(name):
            if goto.variable_count > label.variable_count:
                self.close_upvalues(goto.jumps, self._variables[label.variable_count].register)
            self._land(goto, label)
        else:
            block.gotos.setdefault(name, []).append(goto)

    def _land(self, goto: Goto, label: Label) -> None:
        if goto.variable_count < label.variable_count:
            local = self._variables[goto.variable_count].name
            self.reader.fail_without_token(
                f"<goto {label.name}> at line {goto.line} jumps into the scope of local '{local}'", label.name
            )
        self.land_at(goto.jumps, label.pc)
        self._goto_count -= 1

    def _pass_gotos_outwards(self, block: Block) -> None:
        for name, gotos in block.gotos.items():
            if not self._blocks:
                line = gotos[0].line
                self.reader.fail_without_token(
                    self.stray_break.format(line)
                    if name == BREAK
                    else f"no visible label '{name}' for <goto> at line {line}",
                    name,
                )
            for goto in metered(gotos, self.reader.charge, 1):
                if goto.variable_count > block.first_variable:
                    if block.has_captured_local:
                        self.close_upvalues(goto.jumps, block.first_register)
                    goto.variable_count = block.first_variable
                self._look_back(name, goto)
