"""The rules of 5.4's grammar that are not 5.3's."""

from __future__ import annotations

from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.names import is_field_name
from moonlet.compiler.lexer import NAME, sure_match
from moonlet.compiler.lua54.scopes import Scope
from moonlet.compiler.operands import COMPARISON, CONSTANT, LITERAL, UPVALUE, Operand, push_adjusted, to_register
from moonlet.compiler.scopes import BREAK
from moonlet.compiler.statements import SCOPE_ENDS, StatementParser
from moonlet.dialects.lua54 import CLOSING_VALUE, LOOP_STATE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from moonlet.compiler.descent import Rule
    from moonlet.compiler.scopes import Variable

# A letter that follows is taken too, which makes it malformed.
_NUMERAL = r"(?ai)(?:\.?0x(?:p[-+]?+|[\da-f.]++)*+|(?:e[-+]?+|[\da-df.]++)*+)[a-z_]?+"


class Grammar(StatementParser):
    __slots__ = ()
    function: Scope

    scope_class = Scope
    max_code_point = 2**31 - 1
    numeric_loop_state = (LOOP_STATE,) * 3
    generic_loop_state = (CLOSING_VALUE, *numeric_loop_state)

    def fail_nesting(self) -> NoReturn:
        raise ChunkError("C stack overflow")

    def _end_of_numeral(self, start: int) -> int:
        return sure_match(_NUMERAL, self._source, start).end()

    # Expressions

    def _call(self, callee: int, line: int) -> Rule[Operand]:
        """A call is on the line on which its arguments start."""
        return super()._call(callee, self.line)

    def _index(self, table: Operand, key: Operand) -> None:
        """Unless the key is a name, an upvalue is read before the value that is stored, which may assign it."""
        function = self.function
        if table.kind == UPVALUE and not (
            key.kind == CONSTANT and is_field_name(function.prototype.constants[key.index])
        ):
            if key.kind == COMPARISON:
                to_register(function, key)
            to_register(function, table)
        super()._index(table, key)

    # Variables

    def _local_variables(self) -> Rule[None]:
        function = self.function
        variables = [self._local_variable([])]
        while self.accept(","):
            variables.append(self._local_variable(variables))
        last, found = (yield from self.expression_list()) if self.accept("=") else (None, 0)
        wanted = len(variables)
        if found == wanted and variables[-1].attribute == "const" and last and (constant := self._constant(last)):
            variables[-1].constant = constant
        else:
            push_adjusted(function, last, found, wanted)
        function.activate_locals(wanted)
        for variable in variables:
            if variable.attribute == "close":
                function.mark_closable(variable, variable.register)

    def _local_variable(self, earlier: list[Variable]) -> Variable:
        variable = self.function.declare_local(self.expect_name())
        if self.accept("<"):
            attribute = self.expect_name()
            self.expect(">")
            if attribute not in ("const", "close"):
                self.fail_without_token(f"unknown attribute '{attribute}'", attribute)
            if attribute == "close" and any(each.attribute == attribute for each in earlier):
                self.fail_without_token("multiple to-be-closed variables in local list", attribute)
            self.function.restrict(variable, attribute)
        return variable

    def _constant(self, operand: Operand) -> Operand | None:
        """The value of `operand` as a literal, if it is known."""
        if operand.kind > CONSTANT or operand.if_true or operand.if_false:
            return None
        is_string = operand.kind == CONSTANT
        return Operand(LITERAL, 0, self.function.prototype.constants[operand.index] if is_string else operand.value)

    def _target(self) -> Rule[Operand]:
        name = self.text if self.kind == NAME else None
        target = yield from super()._target()
        if name and (self.kind == "=" or self.kind == ",") and not target.has_suffix():
            self.function.check_writable(name)
        return target

    def _store_function(self, name: str | None, target: Operand, closure: Operand) -> None:
        if name:
            self.function.check_writable(name)
        super()._store_function(name, target, closure)

    # Control flow

    def _is_bare_jump(self) -> bool:
        return self.kind == "break" and not self.function.closables_left_by(BREAK)

    def _goto(self, condition: Operand | None = None) -> None:
        if condition:
            return super()._goto(condition)
        line, is_break = self.line, self.kind == "break"
        self.advance()
        self.function.add_closing_goto(BREAK if is_break else self.expect_name(), line)

    def _labels(self) -> None:
        """A label is defined, and checked, after those that directly follow it."""
        function = self.function
        names: list[tuple[str, int]] = []
        while self.kind == "::" or self.kind == ";":
            self.check_nesting(len(names))
            line = self.line
            if not self.accept(";"):
                self.advance()
                names.append((self.expect_name(), line))
                self.expect("::")
        if self.kind in SCOPE_ENDS:
            function.close_variables()  # A goto to the end of a block has closed them, or never opened them.
        for name, line in reversed(names):
            function.check_label_is_new(name)
            function.resolve_gotos(function.define_label(name, line), ends_block=self.kind in SCOPE_ENDS)

    def _generic_loop_values(self) -> Rule[int]:
        function = self.function
        closing = function.first_declared()
        base = function.reserve(1) + 1
        last, found = yield from self.expression_list()
        push_adjusted(function, last, found, len(self.generic_loop_state))
        function.free_register -= 1
        self.expect("do")
        function.activate_locals(len(self.generic_loop_state))
        function.mark_closable(closing, function.free_register)
        return base
