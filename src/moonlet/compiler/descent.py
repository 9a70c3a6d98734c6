"""Recursive descent that does not depend on Python's stack.

Source may nest 200 levels, and a level is several calls. So grammar rules are generators that call each other
with `yield from`, which costs little more than a call. Every few levels a rule is yielded to `run` instead, which
suspends all the rules in progress and starts the new one from its own shallow frame.
"""

from __future__ import annotations

from moonlet.bytecode.prototype import Prototype
from moonlet.compiler.scopes import FunctionScope
from moonlet.compiler.tokens import TokenReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any, TypeVar

    from moonlet.bytecode.metering import Charge

    T = TypeVar("T")
    Rule = Generator[Any, Any, T]

MAX_NESTING = 200

_LEVELS_PER_STACK = 8


def run(rule: Rule[None]) -> None:
    suspended = [rule]
    result = None
    while suspended:
        try:
            suspended.append(suspended[-1].send(result))
            result = None
        except StopIteration as finished:
            suspended.pop()
            result = finished.value


class Parser(TokenReader):
    """A rule that nests counts itself in `level`. Once that reaches `stack_limit`, it goes through `on_new_stack`."""

    __slots__ = ("function", "level", "stack_limit")

    def __init__(self, source: str, chunk_name: str, charge: Charge | None) -> None:
        super().__init__(source, chunk_name, charge)
        self.function = FunctionScope(Prototype(chunk_name), self, None)
        self.level = 1  # Lua counts the call to its compiler too.
        self.stack_limit = _LEVELS_PER_STACK

    def check_nesting(self, more_levels: int) -> None:
        if self.level + more_levels > MAX_NESTING:
            self.function.fail_limit("C levels", MAX_NESTING)

    def on_new_stack(self, rule: Rule[T]) -> Rule[T]:
        self.check_nesting(1)
        outer_limit = self.stack_limit
        self.stack_limit = min(self.level + _LEVELS_PER_STACK, MAX_NESTING)
        result: T = yield rule
        self.stack_limit = outer_limit
        return result
