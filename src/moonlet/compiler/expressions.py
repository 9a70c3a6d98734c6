"""The grammar of expressions. Each rule emits code as it reads, and returns an operand."""

from __future__ import annotations

from moonlet.bytecode import opcodes
from moonlet.compiler.assembler import MULTIPLE
from moonlet.compiler.descent import Parser
from moonlet.compiler.lexer import NAME, STRING
from moonlet.compiler.literals import LITERALS, literal_item, store_literal_field
from moonlet.compiler.operands import (
    CALL,
    CONSTANT,
    LITERAL,
    REGISTER,
    VARARG,
    Operand,
    constant_argument,
    prepare_table,
    push,
    read,
    select_field,
    select_method,
    set_result_count,
    settle,
    to_argument,
)
from moonlet.compiler.operators import (
    PRECEDENCE,
    RIGHT_ASSOCIATIVE,
    UNARY,
    UNARY_PRECEDENCE,
    apply_binary,
    apply_unary,
    prepare_left,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.compiler.descent import Rule

_SUFFIX_STARTS = frozenset((".", "[", ":", "(", "{", STRING))


class ExpressionParser(Parser):
    __slots__ = ()

    def function_body(self, line: int, is_method: bool = False) -> Rule[Operand]:
        """Parameters and statements up to `end`: the one place where expressions contain statements."""
        raise NotImplementedError

    def expression(self, floor: int = 0, first_name: str | None = None) -> Rule[Operand]:
        """An expression whose operators all bind tighter than `floor`. Its first name may have been read already."""
        if self.level >= self.stack_limit:
            return (yield from self.on_new_stack(self.expression(floor, first_name)))
        self.level += 1
        kind = self.kind
        line = self.line
        if first_name or kind == NAME:
            if not first_name:
                first_name = self.text
                self.advance()
            operand = self.variable(first_name)
            if self.kind in _SUFFIX_STARTS:
                operand = yield from self._suffixes(operand, line)
        elif kind == STRING:
            operand = self._string()
        elif kind in LITERALS:
            operand = Operand(LITERAL, 0, self.value)
            self.advance()
        elif kind == "{":
            operand = yield from self._constructor()
        elif kind in UNARY:
            self.advance()
            operand = yield from self.expression(UNARY_PRECEDENCE)
            apply_unary(self.function, kind, operand, line)
        elif kind == "function":
            self.advance()
            operand = yield from self.function_body(self.line)
        elif kind == "...":
            operand = self._vararg()
        else:
            operand = yield from self.suffixed_expression()
        if next(self.breaks):
            yield None
        while self.kind in PRECEDENCE and (precedence := PRECEDENCE[self.kind]) > floor:
            operator = self.kind
            line = self.line
            self.advance()
            prepare_left(self.function, operator, operand)
            right = yield from self.expression(precedence - 1 if operator in RIGHT_ASSOCIATIVE else precedence)
            operand = apply_binary(self.function, operator, operand, right, line)
        self.level -= 1
        return operand

    def expression_list(self) -> Rule[tuple[Operand, int]]:
        """The last expression and the number of them. All the others are pushed."""
        last = yield from self.expression()
        count = 1
        while self.kind == ",":
            self.advance()
            push(self.function, last)
            last = yield from self.expression()
            count += 1
        return last, count

    def suffixed_expression(self) -> Rule[Operand]:
        """A name or a parenthesised expression, with any fields and calls after it."""
        line = self.line
        if self.kind == NAME:
            name = self.text
            self.advance()
            operand = self.variable(name)
        elif self.accept("("):
            operand = yield from self.expression()
            self.expect_closing(")", "(", line)
            read(self.function, operand)
        else:
            self.fail("unexpected symbol")
        if self.kind in _SUFFIX_STARTS:
            operand = yield from self._suffixes(operand, line)
        return operand

    def variable(self, name: str) -> Operand:
        function = self.function
        operand = function.find_variable(name)
        if operand is None:
            operand = function.find_variable(self.dialect.environment_name)
            assert operand
            prepare_table(function, operand)
            select_field(operand, constant_argument(function, name))
        return operand

    def named_field(self, table: Operand) -> None:
        """A dot or colon, and the name after it."""
        self._prepare_table(table)
        self.advance()
        select_field(table, constant_argument(self.function, self.expect_name()))

    def _string(self) -> Operand:
        operand = Operand(CONSTANT, self.function.constant(self.value))
        self.advance()
        return operand

    def _vararg(self) -> Operand:
        if not self.function.prototype.is_vararg:
            self.fail("cannot use '...' outside a vararg function")
        operand = Operand(VARARG, self.function.emit(opcodes.VARARG, 0, 1, 0))
        self.advance()
        return operand

    def _suffixes(self, operand: Operand, line: int) -> Rule[Operand]:
        function = self.function
        while (kind := self.kind) in _SUFFIX_STARTS:
            if kind == ".":
                self.named_field(operand)
            elif kind == "[":
                self._prepare_table(operand)
                self._index(operand, (yield from self._bracketed_key()))
            elif kind == ":":
                self.advance()
                operand = yield from self._call(select_method(function, operand, self.expect_name()), line)
            else:
                operand = yield from self._call(push(function, operand), line)
        return operand

    def _prepare_table(self, table: Operand) -> None:
        prepare_table(self.function, table)

    def _index(self, table: Operand, key: Operand) -> None:
        select_field(table, to_argument(self.function, key))

    def _bracketed_key(self) -> Rule[Operand]:
        self.advance()
        key = yield from self.expression()
        settle(self.function, key)
        self.expect("]")
        return key

    def _call(self, callee: int, line: int) -> Rule[Operand]:
        """The arguments for the function in register `callee`."""
        function = self.function
        last = None
        is_open = False
        if self.kind == "(":
            self.advance()
            if self.kind != ")":
                last, _ = yield from self.expression_list()
                if is_open := last.is_multiple():
                    set_result_count(function, last, MULTIPLE)
            self.expect_closing(")", "(", line)
        elif self.kind == "{":
            last = yield from self._constructor()
        elif self.kind == STRING:
            last = self._string()
        else:
            self.fail("function arguments expected")
        if last and not is_open:
            push(function, last)
        pc = function.emit(opcodes.CALL, callee, 0 if is_open else function.free_register - callee, 2)
        function.set_line(line)
        function.free_register = callee + 1
        return Operand(CALL, pc)

    def _constructor(self) -> Rule[Operand]:
        function = self.function
        line = self.line
        pc = function.emit(opcodes.NEWTABLE, function.free_register, 0, 0)
        table = function.reserve(1)
        self.advance()
        item_count = keyed_count = unstored = 0
        item = None  # Held back, because a call gives all its results if it turns out to be last.
        while self.kind != "}":
            if item:
                push(function, item)
                item = None
                if unstored == opcodes.FIELDS_PER_FLUSH:
                    function.store_list(table, item_count, unstored)
                    unstored = 0
            if next(self.breaks):
                yield None
            kind = self.kind
            if (kind is NAME or kind == "[") and store_literal_field(self, table):
                keyed_count += 1
            else:
                name = None
                if kind is NAME:
                    name = self.text
                    self.advance()
                    self.previous_line = self.line  # Lua has looked ahead here, and that shows in its line numbers.
                if self.kind == ("=" if name else "["):
                    yield from self._keyed_field(table, name)
                    keyed_count += 1
                else:
                    item = (not name and literal_item(self)) or (yield from self.expression(0, name))
                    item_count += 1
                    unstored += 1
            if self.kind != "," and self.kind != ";":
                break
            self.advance()
        self.expect_closing("}", "{", line)
        if item and item.is_multiple():
            set_result_count(function, item, MULTIPLE)
            function.store_list(table, item_count, MULTIPLE)
            item_count -= 1
        elif unstored:
            if item:
                push(function, item)
            function.store_list(table, item_count, unstored)
        if item_count:
            function.set_b(pc, opcodes.encode_size(item_count))
        if keyed_count:
            function.set_c(pc, opcodes.encode_size(keyed_count))
        return Operand(REGISTER, table)

    def _keyed_field(self, table: int, name: str | None) -> Rule[None]:
        function = self.function
        free_register = function.free_register
        if name:
            self.advance()
            key_argument = constant_argument(function, name)
        else:
            key = yield from self._bracketed_key()
            self.expect("=")
            key_argument = to_argument(function, key)
        value = yield from self.expression()
        function.emit(opcodes.SETTABLE, table, key_argument, to_argument(function, value))
        function.free_register = free_register
