"""The parser's view of the source: the current token, and the errors that point at it."""

from __future__ import annotations

from moonlet.compiler.lexer import EOF, GAP, NAME, Lexer, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge
    from moonlet.compiler.lexer import Token
    from moonlet.dialects import Dialect


class TokenReader(Lexer):
    """`previous_line` is the line of the last token consumed, which is the line that new instructions get.

    `ahead` has the tokens that follow, last first. It ends in a GAP, so one may look ahead as far as a GAP.
    """

    __slots__ = ("ahead", "kind", "previous_line", "text", "value")

    kind: str
    text: str
    value: Any

    def __init__(self, source: str, chunk_name: str, charge: Charge | None, dialect: Dialect) -> None:
        super().__init__(source, chunk_name, charge, dialect)
        self.ahead: list[Token] = self.read_batch()
        self.advance()
        self.previous_line = 1

    def advance(self) -> None:
        self.previous_line = self.line
        self.kind, self.text, self.value = self.ahead.pop()
        while self.kind is GAP:
            if self.value is None:
                self.ahead = self.read_batch()
            else:
                self.line += self.value
            self.kind, self.text, self.value = self.ahead.pop()

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: str) -> None:
        if self.kind != kind:
            self.fail_expecting(kind)
        self.advance()

    def expect_name(self) -> str:
        if self.kind != NAME:
            self.fail_expecting(NAME)
        name = self.text
        self.advance()
        return name

    def expect_closing(self, kind: str, opening: str, opening_line: int) -> None:
        if self.kind != kind:
            hint = "" if opening_line == self.line else f" (to close '{opening}' at line {opening_line})"
            self.fail(f"'{kind}' expected{hint}")
        self.advance()

    def fail(self, message: str) -> NoReturn:
        self.fail_near(message, self._describe_token(), self.place(message))

    def fail_expecting(self, kind: str) -> NoReturn:
        self.fail(f"{kind} expected" if kind in (NAME, EOF) else f"'{kind}' expected")

    def fail_without_token(self, message: str, culprit: str | None = None) -> NoReturn:
        """`culprit` is the text of the earlier token that the error is about."""
        place = self.place(message)
        place.culprit = culprit
        self.fail_near(message, None, place)

    def place(self, problem: str) -> Place:
        """That of the current token."""
        return self._place_in_batch(self._batch_size - len(self.ahead), problem)

    def _describe_token(self) -> str | None:
        if self.kind == EOF:
            return self.end_of_source
        if self.kind == "\0":
            return None
        if len(self.kind) == 1 and not " " <= self.kind <= "~":
            return f"'<\\{ord(self.kind)}>'"
        return quote(self.text)
