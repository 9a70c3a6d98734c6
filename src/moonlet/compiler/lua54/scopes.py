"""A 5.4 function while it is being compiled: constants, and the variables that must be closed.

Every way out of a variable's scope has a CLOSE of its own, so which variables are open follows from the pc alone.
"""

from __future__ import annotations

from moonlet.bytecode.opcodes import CLOSE, JMP, TBC
from moonlet.compiler.assembler import MULTIPLE, join
from moonlet.compiler.operands import CONSTANT, LITERAL, Operand
from moonlet.compiler.scopes import BREAK, FunctionScope, Goto

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.assembler import Jumps
    from moonlet.compiler.scopes import Block, Label, Variable
    from moonlet.compiler.tokens import TokenReader

_BYTES_PER_CLOSE = 64


class _ClosingGoto(Goto):
    """It closes every variable that it might leave, since its label may be still to come.

    `places` has, innermost first, the place of each among the variables. Their CLOSEs start at `first_close`.
    """

    __slots__ = ("first_close", "places")
    first_close: int
    places: list[int]


class Scope(FunctionScope):
    __slots__ = ("_closables", "_restricted_names")

    stray_break = "break outside loop at line {}"

    def __init__(self, prototype: Prototype, reader: TokenReader, enclosing: FunctionScope | None) -> None:
        super().__init__(prototype, reader, enclosing)
        self._closables: list[int] = []  # The places among the variables of those that are to be closed.
        # Names that have had an attribute anywhere in the chunk. No other needs a search.
        self._restricted_names: set[str] = enclosing._restricted_names if isinstance(enclosing, Scope) else set()

    # Attributes

    def restrict(self, variable: Variable, attribute: str) -> None:
        variable.attribute = attribute
        self._restricted_names.add(variable.name)

    def _restricted(self, name: str) -> Variable | None:
        """The local of this or an enclosing function that `name` means, if that has an attribute."""
        owner: FunctionScope | None = self if name in self._restricted_names else None
        while owner is not None:
            if variables := owner._visible.get(name):
                return variables[-1] if variables[-1].attribute else None
            owner = owner.enclosing
        return None

    def find_variable(self, name: str) -> Operand | None:
        variable = self._restricted(name) if name in self._restricted_names else None
        if variable is None or variable.constant is None:
            return super().find_variable(name)
        value = variable.constant.value
        return Operand(CONSTANT, self.constant(value)) if type(value) is str else Operand(LITERAL, 0, value)

    def check_writable(self, name: str) -> None:
        if self._restricted(name) is not None:
            self.reader.fail_without_token(f"attempt to assign to const variable '{name}'", name)

    # Closing

    def first_declared(self) -> Variable:
        return self._variables[self._active_count]

    def mark_closable(self, variable: Variable, source: int) -> None:
        """Give `variable`, which has just come into scope, the value in the register `source`."""
        self._closables.append(self._variables.index(variable))
        self.emit(TBC, variable.register, source, 0)

    def _closables_from(self, first_variable: int) -> list[int]:
        return [place for place in reversed(self._closables) if place >= first_variable]

    def _emit_closes(self, places: list[int], open_register: int = 0, has_open_results: bool = False) -> None:
        """One token can need a CLOSE for every variable, so what is paid for tokens does not cover them."""
        if places and self.reader.charge:
            self.reader.charge(len(places), len(places) * _BYTES_PER_CLOSE)
        for place in places:
            self.emit(CLOSE, open_register, self._variables[place].register, has_open_results)

    def close_variables(self) -> None:
        """Those of the current block, which is about to end."""
        if places := self._closables_from(self._blocks[-1].first_variable):
            self._emit_closes(places)
            del self._closables[-len(places) :]

    def _leave_variables(self, block: Block) -> None:
        if len(self._blocks) > 1:  # A function's last return has closed its own.
            self.close_variables()

    def repeat_block(self, jumps: Jumps) -> Jumps:
        if jumps and (places := self._closables_from(self._blocks[-1].first_variable)):
            done = self.jump()
            self.land_here(jumps)
            self._emit_closes(places)
            jumps = self.jump()
            self.land_here(done)
        return super().repeat_block(jumps)

    def returns_at_once(self) -> bool:
        return not self._closables

    def emit_return(self, first: int, count: int) -> None:
        open_register = self.code[-1] >> 6 & 255 if count == MULTIPLE else 0
        self._emit_closes(self._closables[::-1], open_register, count == MULTIPLE)
        super().emit_return(first, count)

    # Labels and gotos

    def check_label_is_new(self, name: str) -> None:
        for block in self._blocks:
            if earlier := block.labels.get(name):
                self.reader.fail_without_token(f"label '{name}' already defined on line {earlier.line}", name)

    def closables_left_by(self, name: str) -> list[int]:
        """Those that a goto may leave. A `break` lands before the closing of its loop's own."""
        if name != BREAK:
            return self._closables_from(0)
        blocks = self._blocks
        bodies = (blocks[index] for index in range(len(blocks) - 1, 0, -1) if blocks[index - 1].is_loop)
        return next((self._closables_from(body.first_variable) for body in bodies), [])

    def add_closing_goto(self, name: str, line: int) -> None:
        if places := self.closables_left_by(name):
            self.land_here(self.jump())  # It keeps the goto's line for hooks, when the rest take the label's.
        first_close = len(self.code)
        self._emit_closes(places)
        goto = _ClosingGoto(self.jump(), line, self._active_count)
        goto.first_close, goto.places = first_close, places
        self._add_goto(name, goto)

    def resolve_gotos(self, label: Label, ends_block: bool) -> None:
        """Lua closes the variables that a forward jump leaves on the line where it lands."""
        gotos = self._blocks[-1].gotos.get(label.name, ())
        super().resolve_gotos(label, ends_block)
        for goto in gotos:
            if type(goto) is _ClosingGoto and goto.places and goto.places[0] >= label.variable_count:
                first, count = goto.first_close, len(goto.places)
                for pc in range(first, first + count + 1):  # The jump comes after them.
                    self._lines[pc] = self.reader.previous_line

    def _land(self, goto: Goto, label: Label) -> None:
        if type(goto) is _ClosingGoto:
            # The first CLOSE of a variable that stays in scope becomes the jump.
            closings = enumerate(goto.places, goto.first_close)
            pc = next((pc for pc, place in closings if place < label.variable_count), None)
            if pc is not None and goto.jumps:
                self.code[pc] = JMP | self.code[goto.jumps[-1]] & 255 << 6
                goto.jumps = join(goto.jumps, [pc])
        super()._land(goto, label)
