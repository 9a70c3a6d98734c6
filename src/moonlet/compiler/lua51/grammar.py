"""The rules of 5.1's grammar that are not 5.3's."""

from __future__ import annotations

from moonlet.compiler.descent import MAX_NESTING
from moonlet.compiler.lua51.scopes import Scope
from moonlet.compiler.lua51.tokens import Tokens
from moonlet.compiler.operands import CALL, to_register
from moonlet.compiler.scopes import BREAK
from moonlet.compiler.statements import StatementParser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from moonlet.compiler.assembler import Jumps
    from moonlet.compiler.descent import Rule
    from moonlet.compiler.operands import Operand


class Grammar(Tokens, StatementParser):
    __slots__ = ()
    function: Scope

    scope_class = Scope
    has_empty_statements = False
    statements_follow_break = False

    def fail_nesting(self) -> NoReturn:
        self.fail_without_token("chunk has too many syntax levels")

    def _parameters(self, is_method: bool) -> None:
        super()._parameters(is_method)
        function = self.function
        if function.prototype.is_vararg:
            function.declare_local("arg")
            function.activate_locals(1)
            function.reserve(1)
            function.needs_arg_table = True

    def _vararg(self) -> Operand:
        self.function.needs_arg_table = False
        return super()._vararg()

    def _prepare_table(self, table: Operand) -> None:
        """An upvalue is read before the key and the value are, which may assign it."""
        to_register(self.function, table)

    def _call(self, callee: int, line: int) -> Rule[Operand]:
        """A call is on the line on which its arguments start."""
        if self.kind == "(" and self.line != self.previous_line:
            self.fail("ambiguous syntax (function call x new statement)")
        return super()._call(callee, self.line)

    def _is_call_statement(self, start: Operand) -> bool:
        return start.kind == CALL

    def _check_target_count(self, count: int) -> None:
        if self.level + count > MAX_NESTING:
            self.function.fail_limit("variables in assignment", MAX_NESTING - self.level)

    def _goto(self, condition: Operand | None = None) -> None:
        function, line = self.function, self.line
        self.advance()
        if not function.is_in_loop():
            self.fail("no loop to break")
        function.add_goto(BREAK, line, function.jump())

    def _branch(self) -> Rule[Jumps]:
        """The test comes before `then` is read, and so is on the condition's line."""
        self.advance()
        skip = yield from self._condition()
        self.expect("then")
        self.function.enter_block()
        return (yield from self._rest_of_branch(skip))
