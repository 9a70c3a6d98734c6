"""The parser's view of the source: the current token, and the errors that point at it."""

from __future__ import annotations

from moonlet.compiler.lexer import EOF, NAME, Lexer, quote, syntax_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from moonlet.bytecode.metering import Charge


class TokenReader:
    """`previous_line` is the line of the last token consumed, which is the line that new instructions get."""

    __slots__ = ("_tokens", "charge", "chunk_name", "kind", "line", "previous_line", "text", "value")

    value: Any

    def __init__(self, source: str, chunk_name: str, charge: Charge | None) -> None:
        self.chunk_name = chunk_name
        self.charge = charge
        self.previous_line = 1
        self._tokens = Lexer(source, chunk_name, charge).tokens()
        self.kind, self.text, self.value, self.line = next(self._tokens)

    def advance(self) -> None:
        self.previous_line = self.line
        self.kind, self.text, self.value, self.line = next(self._tokens)

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: str) -> None:
        if self.kind != kind:
            self.fail(f"'{kind}' expected")
        self.advance()

    def expect_name(self) -> str:
        if self.kind != NAME:
            self.fail(f"{NAME} expected")
        name = self.text
        self.advance()
        return name

    def expect_closing(self, kind: str, opening: str, opening_line: int) -> None:
        if self.kind != kind:
            hint = "" if opening_line == self.line else f" (to close '{opening}' at line {opening_line})"
            self.fail(f"'{kind}' expected{hint}")
        self.advance()

    def fail(self, message: str) -> NoReturn:
        raise syntax_error(self.chunk_name, self.line, message, self._describe_token())

    def fail_without_token(self, message: str) -> NoReturn:
        raise syntax_error(self.chunk_name, self.line, message)

    def _describe_token(self) -> str | None:
        if self.kind == EOF:
            return EOF
        if self.kind == "\0":
            return None
        if len(self.kind) == 1 and not " " <= self.kind <= "~":
            return f"'<\\{ord(self.kind)}>'"
        return quote(self.text)
