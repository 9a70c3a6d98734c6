"""The compiler's lexer, one token at a time and from any position."""

from __future__ import annotations

import re
from typing import Any, ClassVar, NoReturn

from moonlet.compiler.lexer import EOF, FIXED_TOKENS, GAP, KEYWORDS, NAME, NUMERAL, STRING, Lexer
from moonlet.datafiles.errors import syntax_error
from moonlet.dialects import LUA_53

# Lua 5.1 has no `goto`, so its programs write that key bare.
RESERVED_WORDS = tuple(word for word in KEYWORDS if word != "goto")
# Space and the usual comments. The lexer takes the rest. `re` needs memory for each repetition, hence the bound.
# It is also slow to start one, so that is done only at a comment.
SPACE = r"\s*+(?:(?!--)|(?=--)(?>(?:--(?>\[\[(?s:.*?)\]\]|(?!\[=*+\[)[^\r\n]*+)\s*+){0,1000}))"

_SPACE = re.compile(SPACE, re.ASCII)
_LETTER = re.compile(r"[A-Za-z_]")
_OPERATORS = frozenset("+ - * / // % ^ # & | ~ << >> .. == ~= < <= > >= and or not".split())  # noqa: SIM905
_LONGEST_QUOTATION = 40


class Tokens(Lexer):
    """`kind` and `value` are those of the current token, which begins at `start`. The source is a Lua string."""

    __slots__ = ("codec", "gives_bytes", "kind", "start", "value")

    fixed_tokens: ClassVar[dict[str, tuple[str, str, Any]]] = {**FIXED_TOKENS, "goto": (NAME, "goto", None)}
    max_code_point = 2**31 - 1

    def __init__(self, source: str, chunk_name: str, codec: str, gives_bytes: bool) -> None:
        super().__init__(source, chunk_name, None, LUA_53)
        self.codec = codec
        self.gives_bytes = gives_bytes
        self.kind = EOF
        self.value: Any = None
        self.start = 0

    def decode(self, string: str) -> str | bytes:
        """A Lua string as the host gets it."""
        if self.gives_bytes:
            return string.encode("latin-1")
        return string if string.isascii() else self._readable(string)

    def advance(self) -> None:
        kind = GAP
        while kind is GAP:
            space = _SPACE.match(self._source, self._position)
            assert space
            self.start = self._position = space.end()
            kind, text, value = self._read_one()
        if kind is NUMERAL and _LETTER.match(self._source, self._position):
            self.fail("malformed number")
        self.kind = kind
        self.value = text if kind is NAME else self.decode(value) if kind is STRING else value

    def advance_from(self, position: int) -> None:
        self._position = position
        self.advance()

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: str) -> None:
        if not self.accept(kind):
            self.fail_expecting(f"'{kind}'")

    def expect_name(self) -> str:
        if self.kind is not NAME:
            self.fail_expecting("a name")
        name: str = self.value
        self.advance()
        return name

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        before = self._source[: self.start if position is None else position]
        raise syntax_error(problem, self.chunk_name, self._readable(before))

    def fail_expecting(self, expected: str) -> NoReturn:
        found = self._source[self.start : self._position]
        if len(found) == 1 and not found.isascii():  # The lexer takes only the first byte of a stray character.
            character = self._readable(self._source[self.start : self.start + 4])[0]
            if "\udc80" <= character <= "\udcff":
                self.fail(f"the byte {ord(found):#x} is not {self.codec}; give the text's encoding")
            shown = repr(character)
        else:
            shown = self.quote(found) if found else "the end of the text"
        problem = f"expected {expected}, but found {shown}"
        if self.kind in _OPERATORS:
            problem += " (operators are not data)"
        elif self.kind == "function":
            problem += " (functions are not data)"
        elif self.kind == "(":
            problem += " (calls are not data)"
        self.fail(problem)

    def quote(self, text: str) -> str:
        """Short and printable, whatever the file holds."""
        text = self._readable(text)
        return repr(text if len(text) <= _LONGEST_QUOTATION else text[:_LONGEST_QUOTATION] + "...")

    def _readable(self, string: str) -> str:
        return string.encode("latin-1").decode(self.codec, "surrogateescape")

    def fail_near(self, message: str, near: str | None, place: object = None) -> NoReturn:
        """The lexer's own errors. The position takes the place of what it says about where they are."""
        self.fail(message.partition(" (starting at")[0])

    def _read_escape(self, pieces: list[str]) -> str:
        """A bad escape is reported at its backslash."""
        start_of_string, self.start = self.start, self._position - 1
        character = super()._read_escape(pieces)
        self.start = start_of_string
        return character
