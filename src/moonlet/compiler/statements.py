"""The grammar of statements, functions and whole chunks."""

from __future__ import annotations

from moonlet.bytecode import opcodes
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.prototype import Prototype
from moonlet.compiler.assembler import MULTIPLE, join, too_many
from moonlet.compiler.descent import run
from moonlet.compiler.expressions import ExpressionParser
from moonlet.compiler.lexer import EOF, NAME
from moonlet.compiler.operands import (
    CALL,
    LITERAL,
    LOCAL,
    REGISTER,
    UNPLACED,
    UPVALUE,
    Operand,
    protect_from_assignment,
    push,
    push_adjusted,
    set_result_count,
    store,
    to_register,
)
from moonlet.compiler.operators import continue_if_false, continue_if_true
from moonlet.compiler.scopes import BREAK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.compiler.assembler import Jumps
    from moonlet.compiler.descent import Rule, Stages
    from moonlet.compiler.scopes import Label

# `until` ends a list of statements but not their scope, which includes its condition.
SCOPE_ENDS = frozenset(("end", "else", "elseif", EOF))
_BLOCK_ENDS = SCOPE_ENDS | {"until"}

_LOOP_STATE_SIZE = 3
_BYTES_PER_FUNCTION = 1000  # An empty one takes far more than is paid for its few tokens.


class StatementParser(ExpressionParser):
    """The grammar of Lua 5.3. That of another dialect is a subclass, in the module of the dialect's name."""

    __slots__ = ()

    has_empty_statements = True  # Otherwise a semicolon can only end a statement.
    statements_follow_break = True
    numeric_loop_state: tuple[str, ...] = ("(for index)", "(for limit)", "(for step)")
    generic_loop_state: tuple[str, ...] = ("(for generator)", "(for state)", "(for control)")

    def parse_chunk(self) -> Stages[Prototype]:
        main = self.function.prototype
        main.is_vararg = True
        try:
            yield from run(self._statements())
            if self.kind != EOF:
                self.fail_expecting(EOF)
            self.function.finish()
        except ChunkError as error:
            error.place = error.place or self.place(error.args[0])  # The message of some limits has no position.
            raise
        finally:
            del self.function  # It refers back to the parser, and the cycle would keep the source alive.
        return main

    # Functions

    def function_body(self, line: int, is_method: bool = False) -> Rule[Operand]:
        enclosing = self.function
        siblings = enclosing.prototype.children
        if len(siblings) == opcodes.MAX_BX:
            raise too_many("functions", opcodes.MAX_BX)
        if self.charge:
            self.charge(0, _BYTES_PER_FUNCTION)
        prototype = Prototype(self.chunk_name, line, self.dialect)
        siblings.append(prototype)
        self.function = self.scope_class(prototype, self, enclosing)
        self._parameters(is_method)
        yield from self._statements()
        prototype.last_line = self.line
        self.expect_closing("end", "function", line)
        closure = Operand(UNPLACED, enclosing.emit_bx(opcodes.CLOSURE, 0, len(siblings) - 1))
        push(enclosing, closure)
        self.function.finish()
        self.function = enclosing
        return closure

    def _parameters(self, is_method: bool) -> None:
        function = self.function
        prototype = function.prototype
        self.expect("(")
        if is_method:
            function.declare_local("self")
        more = self.kind != ")"
        while more:
            if self.accept("..."):
                prototype.is_vararg = True
                break
            if self.kind != NAME:
                self.fail(f"{NAME} or '...' expected")
            function.declare_local(self.expect_name())
            more = self.accept(",")
        prototype.parameter_count = function.declared_count()
        function.activate_locals(prototype.parameter_count)
        function.reserve(prototype.parameter_count)
        self.expect(")")

    # Blocks

    def _statements(self) -> Rule[None]:
        if self.kind in _BLOCK_ENDS:
            return
        if self.level >= self.stack_limit:
            yield from self.on_new_stack(self._statements())
            return
        self.level += 1
        function, has_empty_statements = self.function, self.has_empty_statements
        while (kind := self.kind) not in _BLOCK_ENDS:
            if next(self.breaks):
                yield None
            if kind == NAME:
                yield from self._call_or_assignment()
            elif kind == "local":
                yield from self._local()
            elif kind == "if":
                yield from self._if()
            elif kind == "return":
                yield from self._return()
                break
            elif kind == "function":
                yield from self._function()
            elif kind == "for":
                yield from self._for()
            elif kind == "while":
                yield from self._while()
            elif kind == "do":
                yield from self._do()
            elif kind == "repeat":
                yield from self._repeat()
            elif kind == "break" or kind == "goto":
                self._goto()
                if not self.statements_follow_break:
                    self.accept(";")
                    break
            elif kind == "::":
                self._labels()
            elif kind == ";" and has_empty_statements:
                self.advance()
            else:
                yield from self._call_or_assignment()
            if not has_empty_statements:
                self.accept(";")
            function.free_register = function.local_count
        function.free_register = function.local_count
        self.level -= 1

    def _block(self) -> Rule[None]:
        self.function.enter_block()
        yield from self._statements()
        self.function.leave_block()

    def _do(self) -> Rule[None]:
        line = self.line
        self.advance()
        yield from self._block()
        self.expect_closing("end", "do", line)

    # Declarations and assignments

    def _local(self) -> Rule[None]:
        function = self.function
        self.advance()
        if self.accept("function"):
            function.declare_local(self.expect_name())
            function.activate_locals(1)
            local = function.prototype.locals[-1]
            yield from self.function_body(self.line)
            local.start_pc = len(function.code)  # The body sees the name, but a debugger only once it has a value.
        else:
            yield from self._local_variables()

    def _local_variables(self) -> Rule[None]:
        function = self.function
        wanted = self._local_names()
        last, found = (yield from self.expression_list()) if self.accept("=") else (None, 0)
        push_adjusted(function, last, found, wanted)
        function.activate_locals(wanted)

    def _local_names(self) -> int:
        self.function.declare_local(self.expect_name())
        count = 1
        while self.accept(","):
            self.function.declare_local(self.expect_name())
            count += 1
        return count

    def _function(self) -> Rule[None]:
        line = self.line
        self.advance()
        name = self.expect_name()
        target = self.variable(name)
        while self.kind == ".":
            self.named_field(target)
        if is_method := self.kind == ":":
            self.named_field(target)
        closure = yield from self.function_body(line, is_method)
        self._store_function(None if target.has_suffix() else name, target, closure)
        self.function.set_line(line)

    def _store_function(self, name: str | None, target: Operand, closure: Operand) -> None:
        """`name` is that of a local or an upvalue, if the target is one."""
        store(self.function, target, closure)

    def _call_or_assignment(self) -> Rule[None]:
        function = self.function
        target = yield from self._target()
        if self._is_call_statement(target):
            set_result_count(function, target, 0)
            return
        targets = [target]
        while target.is_assignable() and self.accept(","):
            target = yield from self._target()
            if target.kind == LOCAL or target.kind == UPVALUE:
                protect_from_assignment(function, targets, target)
            self._check_target_count(len(targets))
            targets.append(target)
        if not target.is_assignable():
            self.fail("syntax error")
        self.expect("=")
        last, found = yield from self.expression_list()
        if found == len(targets):
            store(function, targets.pop(), last)
        else:
            push_adjusted(function, last, found, len(targets))
        while targets:
            store(function, targets.pop(), Operand(REGISTER, function.free_register - 1))

    def _target(self) -> Rule[Operand]:
        """What a statement starts with, or a further variable that it assigns."""
        return self.suffixed_expression()

    def _is_call_statement(self, start: Operand) -> bool:
        if self.kind == "=" or self.kind == ",":
            return False
        if start.kind != CALL:
            self.fail("syntax error")
        return True

    def _check_target_count(self, count: int) -> None:
        self.check_nesting(count)

    # Control flow

    def _return(self) -> Rule[None]:
        function = self.function
        self.advance()
        first = count = 0
        if self.kind not in _BLOCK_ENDS and self.kind != ";":
            last, count = yield from self.expression_list()
            first = function.local_count
            if last.is_multiple():
                set_result_count(function, last, MULTIPLE)
                if last.kind == CALL and count == 1 and function.returns_at_once():
                    function.set_opcode(last.index, opcodes.TAILCALL)
                count = MULTIPLE
            elif count == 1 and function.returns_at_once():
                first = to_register(function, last)
            else:
                push(function, last)
        function.emit_return(first, count)
        self.accept(";")

    def _goto(self, condition: Operand | None = None) -> None:
        """With a `condition`, its own jumps serve as the goto."""
        function, line, is_break = self.function, self.line, self.kind == "break"
        jumps = condition.if_true if condition else function.jump()
        self.advance()
        function.add_goto(BREAK if is_break else self.expect_name(), line, jumps)

    def _labels(self) -> None:
        """A run of labels and semicolons. Whether they end the block is known only after the last."""
        function = self.function
        labels: list[Label] = []
        while self.kind == "::" or self.kind == ";":
            self.check_nesting(len(labels))  # To Lua, what follows a label is nested in it.
            line = self.line
            if not self.accept(";"):
                self.advance()
                name = self.expect_name()
                function.check_label_is_new(name)
                self.expect("::")
                labels.append(function.define_label(name, line))
        for label in reversed(labels):
            function.resolve_gotos(label, ends_block=self.kind in SCOPE_ENDS)

    def _if(self) -> Rule[None]:
        line = self.line
        exits = yield from self._branch()
        while self.kind == "elseif":
            exits = join(exits, (yield from self._branch()))
        if self.accept("else"):
            yield from self._block()
        self.expect_closing("end", "if", line)
        self.function.land_here(exits)

    def _branch(self) -> Rule[Jumps]:
        """An `if` or `elseif` with its block. Returns its jumps to the end of the statement."""
        function = self.function
        self.advance()
        condition = yield from self.expression()
        self.expect("then")
        function.enter_block()
        if self._is_bare_jump():
            continue_if_false(function, condition)
            self._goto(condition)
            while self.kind == ";":
                self.advance()
            if self.kind in SCOPE_ENDS:
                function.leave_block()
                return None
            skip: Jumps = function.jump()
        else:
            continue_if_true(function, condition)
            skip = condition.if_false
        return (yield from self._rest_of_branch(skip))

    def _is_bare_jump(self) -> bool:
        return self.kind == "break" or self.kind == "goto"

    def _rest_of_branch(self, skip: Jumps) -> Rule[Jumps]:
        function = self.function
        yield from self._statements()
        function.leave_block()
        exits = function.jump() if self.kind == "else" or self.kind == "elseif" else None
        function.land_here(skip)
        return exits

    def _condition(self) -> Rule[Jumps]:
        """Returns the jumps taken when the condition is false."""
        condition = yield from self.expression()
        if condition.kind == LITERAL and condition.value is None:
            condition.value = False
        continue_if_true(self.function, condition)
        return condition.if_false

    def _while(self) -> Rule[None]:
        function = self.function
        line = self.line
        self.advance()
        start = function.label()
        exits = yield from self._condition()
        function.enter_block(is_loop=True)
        self.expect("do")
        yield from self._block()
        function.land_at(function.jump(), start)
        self.expect_closing("end", "while", line)
        function.leave_block()
        function.land_here(exits)

    def _repeat(self) -> Rule[None]:
        function = self.function
        line = self.line
        start = function.label()
        function.enter_block(is_loop=True)
        function.enter_block()
        self.advance()
        yield from self._statements()
        self.expect_closing("until", "repeat", line)
        repeats = yield from self._condition()
        repeats = function.repeat_block(repeats)
        function.leave_block()
        function.land_at(repeats, start)
        function.leave_block()

    def _for(self) -> Rule[None]:
        line = self.line
        self.function.enter_block(is_loop=True)
        self.advance()
        name = self.expect_name()
        if self.kind == "=":
            yield from self._numeric_for(name, line)
        elif self.kind == "," or self.kind == "in":
            yield from self._generic_for(name)
        else:
            self.fail("'=' or 'in' expected")
        self.expect_closing("end", "for", line)
        self.function.leave_block()

    def _numeric_for(self, name: str, line: int) -> Rule[None]:
        function = self.function
        base = function.free_register
        for variable in (*self.numeric_loop_state, name):
            function.declare_local(variable)
        self.advance()
        push(function, (yield from self.expression()))
        self.expect(",")
        push(function, (yield from self.expression()))
        push(function, (yield from self.expression()) if self.accept(",") else Operand(LITERAL, 0, 1))
        function.activate_locals(_LOOP_STATE_SIZE)
        self.expect("do")
        entry = function.emit_bx(opcodes.FORPREP, base, 0)
        yield from self._for_body([entry], 1)
        function.land_at([function.emit_bx(opcodes.FORLOOP, base, 0)], entry + 1)
        function.set_line(line)

    def _generic_for(self, name: str) -> Rule[None]:
        function = self.function
        for variable in (*self.generic_loop_state, name):
            function.declare_local(variable)
        variable_count = 1 + self._local_names() if self.accept(",") else 1
        self.expect("in")
        line = self.line
        base = yield from self._generic_loop_values()
        function.need_registers(function.free_register + _LOOP_STATE_SIZE)  # The call works on a copy of the state.
        entry = function.jump()
        start = len(function.code)
        yield from self._for_body(entry, variable_count)
        function.emit(opcodes.TFORCALL, base, 0, variable_count)
        function.set_line(line)
        function.land_at([function.emit_bx(opcodes.TFORLOOP, base + 2, 0)], start)
        function.set_line(line)

    def _generic_loop_values(self) -> Rule[int]:
        """The expressions after `in`, and the `do`. Returns the register of the iterator."""
        function = self.function
        base = function.free_register
        last, found = yield from self.expression_list()
        push_adjusted(function, last, found, _LOOP_STATE_SIZE)
        function.activate_locals(_LOOP_STATE_SIZE)
        self.expect("do")
        return base

    def _for_body(self, entry: Jumps, variable_count: int) -> Rule[None]:
        """The loop is entered at its test, which comes after the body."""
        function = self.function
        function.enter_block()
        function.activate_locals(variable_count)
        function.reserve(variable_count)
        yield from self._block()
        function.leave_block()
        function.land_here(entry)
