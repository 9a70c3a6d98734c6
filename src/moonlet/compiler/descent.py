"""Recursive descent that does not depend on Python's stack.

Source may nest 200 levels, and a level is several calls. So grammar rules are generators that call each other
with `yield from`, which costs little more than a call. Every few levels a rule is yielded to `run` instead, which
suspends all the rules in progress and starts the new one from its own shallow frame.
Now and then a rule yields None, which `run` passes on: whoever wants the chunk may take a break there.
"""

from __future__ import annotations

from itertools import cycle

from moonlet.bytecode.prototype import Prototype
from moonlet.compiler.scopes import FunctionScope
from moonlet.compiler.tokens import TokenReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any, NoReturn, TypeVar

    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect

    T = TypeVar("T")
    Rule = Generator[Any, Any, T]
    # Yields between the stages of a job, and returns its result.
    Stages = Generator[None, None, T]

MAX_NESTING = 200

_LEVELS_PER_STACK = 8
_BREAKS = (False,) * 127 + (True,)


def without_breaks(stages: Stages[T]) -> T:
    try:
        while True:
            next(stages)
    except StopIteration as finished:
        result: T = finished.value
        return result


def run(rule: Rule[None]) -> Stages[None]:
    suspended = [rule]
    result = None
    while suspended:
        try:
            nested = suspended[-1].send(result)
        except StopIteration as finished:
            suspended.pop()
            result = finished.value
        else:
            result = None
            if nested is None:
                yield
            else:
                suspended.append(nested)


class Parser(TokenReader):
    """A rule that nests counts itself in `level`. Once that reaches `stack_limit`, it goes through `on_new_stack`."""

    __slots__ = ("breaks", "function", "level", "stack_limit")

    scope_class = FunctionScope

    def __init__(self, source: str, chunk_name: str, charge: Charge | None, dialect: Dialect) -> None:
        super().__init__(source, chunk_name, charge, dialect)
        self.function = self.scope_class(Prototype(chunk_name, 0, dialect), self, None)
        self.breaks = cycle(_BREAKS)  # Each statement, expression and field takes one.
        self.level = 1  # Lua counts the call to its compiler too.
        self.stack_limit = _LEVELS_PER_STACK

    def check_nesting(self, more_levels: int) -> None:
        if self.level + more_levels > MAX_NESTING:
            self.fail_nesting()

    def fail_nesting(self) -> NoReturn:
        self.function.fail_limit("C levels", MAX_NESTING)

    def on_new_stack(self, rule: Rule[T]) -> Rule[T]:
        self.check_nesting(1)
        outer_limit = self.stack_limit
        self.stack_limit = min(self.level + _LEVELS_PER_STACK, MAX_NESTING)
        result: T = yield rule
        self.stack_limit = outer_limit
        return result
