"""The tokens round a syntax error, and what can be told from them without parsing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.compiler.lexer import EOF, is_name
from moonlet.compiler.places import Token, scan

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect

_TOKENS_AHEAD = 64
_BYTES_AHEAD = 4096
# A statement's beginning is looked for only so far back.
_TOKENS_BEHIND = 256
_LENGTH_OF_LINE = 200
_NOTHING = Token("", 0, 0, True)

_VALUE_ENDS = (")", "]", "}", "<string>", "<number>", "nil", "true", "false", "...")
_STATEMENT_ENDS = ("", ";", "then", "do", "else", "end", "repeat", "break", "::")
OPENINGS, CLOSINGS = ("(", "[", "{"), (")", "]", "}")


class Site:
    """`site[0]` is the text of the token that the message names, `site[-1]` of the one before it, and so on."""

    def __init__(self, source: str, place: Place, dialect: Dialect, charge: Charge | None) -> None:
        self.dialect = dialect
        self.problem = place.problem
        self.earlier: list[Token] = []
        self.later: list[Token] = []
        self._source = source
        for token in scan(source, place.context, place.offset + _BYTES_AHEAD, charge):
            (self.earlier if token.end <= place.offset else self.later).append(token)
            if len(self.later) == _TOKENS_AHEAD:
                break
        self.later.append(Token(EOF, len(source), len(source), True))

    def __getitem__(self, index: int) -> str:
        return self._token(index).text

    def _token(self, index: int) -> Token:
        tokens = self.earlier if index < 0 else self.later
        return tokens[index] if -len(tokens) <= index < len(tokens) else _NOTHING

    def text_from(self, index: int) -> str:
        start = self._token(index).start
        return self._source[start : start + _LENGTH_OF_LINE] if self[index] else ""

    def indentation(self, index: int) -> int:
        start = self._token(index).start
        before = self._source[max(start - _LENGTH_OF_LINE, 0) : start]
        return len(before) - len(before.rstrip(" \t"))

    def expects(self, *texts: str) -> bool:
        return self.problem.startswith(tuple(f"'{text}' expected" for text in texts))

    def is_name(self, index: int) -> bool:
        return is_name(self[index])

    def is_glued(self, index: int) -> bool:
        """Whether nothing is between it and the token before it."""
        return self._token(index - 1).end == self._token(index).start

    def starts_line(self, index: int) -> bool:
        return self._token(index).starts_line

    def ends_value(self, index: int) -> bool:
        return self[index] in _VALUE_ENDS or self.is_name(index)

    def starts_statement(self, index: int) -> bool:
        return self[index - 1] in _STATEMENT_ENDS or self.ends_value(index - 1)

    def outside_brackets(self, start: int = -1) -> Iterator[int]:
        """Indices from `start` backwards. A pair of brackets and what is within it count as the opening alone."""
        depth = 0
        for index in range(start, -min(len(self.earlier), _TOKENS_BEHIND) - 1, -1):
            depth += self[index] in CLOSINGS
            if depth and self[index] in OPENINGS:
                depth -= 1
            if not depth:
                yield index

    def line_before(self, start: int = -1) -> Iterator[int]:
        """The same, as far as the first token of that line."""
        for index in self.outside_brackets(start):
            yield index
            if self.starts_line(index):
                return

    def enclosing_bracket(self, index: int) -> int | None:
        depth = 0
        for earlier in range(index - 1, -len(self.earlier) - 1, -1):
            depth += (self[earlier] in CLOSINGS) - (self[earlier] in OPENINGS)
            if depth < 0:
                return earlier
        return None
