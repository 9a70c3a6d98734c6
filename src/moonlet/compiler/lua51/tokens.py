"""5.1's tokens, and how its messages show them. It has no `goto`, no integer operators and fewer escapes."""

from __future__ import annotations

from moonlet.compiler.lexer import EOF, FIXED_TOKENS, LETTER_ESCAPES, NAME, quote, sure_match, token_pattern
from moonlet.compiler.tokens import TokenReader
from moonlet.numeric.doubles import GREATEST_INTEGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, NoReturn

    from moonlet.compiler.lexer import Token

_UNKNOWN = "<unknown>"
_NUMERAL = r"(?a)[\d.]*+(?:[eE][-+]?+)?+\w*+"
_ESCAPE = r"(?s)[0-9]{1,3}|\n\r?|\r\n?|."


class Tokens(TokenReader):
    __slots__ = ()

    fixed_tokens: ClassVar[dict[str, Token]] = {
        **FIXED_TOKENS,
        "goto": (NAME, "goto", None),
        **{symbol: (_UNKNOWN, symbol, None) for symbol in "&|~"},
    }
    token_pattern = token_pattern(r"[=~<>]=?|[:/]", most_digits=len(str(GREATEST_INTEGER)))
    end_of_source = quote(EOF)

    def _end_of_numeral(self, start: int) -> int:
        return sure_match(_NUMERAL, self._source, start).end()

    def _read_long_brackets(self, opening: str, what: str) -> str:
        source, start = self._source, self._position
        end = source.find(opening.replace("[", "]"), start)
        nested = source.find("[[", start, end if end >= 0 else None) if opening == "[[" else -1
        if nested >= 0:
            self.line += self._with_plain_line_breaks(source[start:nested]).count("\n")
            place = self._place_in_batch(0, "nesting of [[...]] is deprecated")
            place.offset = nested
            self.fail_near(place.problem, quote("["), place)
        if end < 0:
            self.line += self._with_plain_line_breaks(source[start:]).count("\n")
            self.fail_near(f"unfinished long {what}", self.end_of_source)
        return super()._read_long_brackets(opening, what)

    def _read_escape(self, pieces: list[str]) -> str:
        """A character that has no meaning after a backslash stands for itself."""
        if self._position == len(self._source):
            self.fail_near("unfinished string", self.end_of_source)
        escape = sure_match(_ESCAPE, self._source, self._position)[0]
        self._position += len(escape)
        if escape[0] in "\r\n":
            self.line += 1
            return "\n"
        if escape[0] not in "0123456789":
            return LETTER_ESCAPES.get(escape, escape)
        if int(escape) > 255:
            self.fail_near("escape sequence too large", quote("".join(pieces)))
        return chr(int(escape))

    def fail_expecting(self, kind: str) -> NoReturn:
        self.fail(f"'{kind}' expected")

    def _describe_token(self) -> str | None:
        if len(self.kind) != 1 or self.kind == "\0":
            return super()._describe_token()
        return quote(f"char({ord(self.kind)})" if self.kind < " " or self.kind == "\x7f" else self.kind)
