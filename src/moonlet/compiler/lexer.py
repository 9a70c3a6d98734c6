"""Source text to tokens.

One regular expression recognises the common tokens whole. Of the rare ones it sees only the start: a method
reads the rest, and the scan resumes behind it. Tokens are made on demand, so the first error in the text is
the one reported, whether it is lexical or grammatical.
"""

from __future__ import annotations

import re

from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.metering import BYTES_PER_STEP
from moonlet.bytecode.prototype import short_source
from moonlet.numeric.numerals import parse_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

    from moonlet.bytecode.metering import Charge

    # Kind, text, the value of a numeral or string, and the line on which the token ends.
    Token = tuple[str, str, int | float | str | None, int]

# The kind of a keyword or symbol is its own text.
NAME = "<name>"
NUMERAL = "<number>"
STRING = "<string>"
EOF = "<eof>"

_KEYWORDS = frozenset((
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local", "nil",
    "not", "or", "repeat", "return", "then", "true", "until", "while",
))  # fmt: skip

_TOKEN = re.compile(
    r"[ \t\v\f]*+(?:"
    r"([A-Za-z_]\w*)"
    r"|([(),{}\]+*%^#&|;]|[=~]=?|\.\.\.?|\.(?!\d)|\[(?![=\[])|-(?!-)|<[<=]?|>[>=]?|::?|//?)"
    r"|(\n\r?|\r\n?)"
    r"|(\d{1,18}+(?![\w.]))"
    r"""|("[^"\\\r\n]*+"|'[^'\\\r\n]*+')"""
    r"|(\d++\.\d++(?![\w.]))"
    r"|(--(?!\[=*+\[)[^\r\n]*)"
    r"|(--\[=*\[|\[=*\[?|.|))",
    re.ASCII,
)
_WORD, _SYMBOL, _NEWLINE, _INTEGER, _PLAIN_STRING, _FLOAT, _COMMENT, _RARE = range(1, 9)

# Left as text: `re` compiles each on first use.
_LINE_BREAK = r"\n\r?|\r\n?"
_SOME_LINES = r"(?:\n\r?|\r\n?|[^\r\n]+){1,4096}"
_STRING_STOP = r"""["'\\\r\n]|\Z"""
_NUMERAL_START = r"\.?(?:(0[xX])|[0-9])"
_DECIMAL_PART = r"([eE][-+]?)?([0-9a-dfA-DF.]+|[eE])?"
_HEXADECIMAL_PART = r"([pP][-+]?)?([0-9a-fA-F.]+)?"
_ESCAPE = r"\\(?:[0-9]{1,3}|x[0-9a-fA-F]{0,2}|u(?:\{[0-9a-fA-F]*)?|z[ \t-\r]*|\n\r?|\r\n?)?"

_LETTER_ESCAPES = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))
_MAX_CODE_POINT = 0x10FFFF

_BATCH = range(1, 513)  # The tokens between two charges.
_STEPS_PER_TOKEN = 4
_BYTES_PER_TOKEN = 32


def quote(text: str) -> str:
    """A token's text as messages show it."""
    return "'" + text.partition("\0")[0] + "'"


def syntax_error(chunk_name: str, line: int, message: str, near: str | None = None) -> ChunkError:
    located = f"{short_source(chunk_name)}:{line}: {message}"
    return ChunkError(f"{located} near {near}" if near else located)


def _match(pattern: str, text: str, position: int) -> re.Match[str]:
    """Match a pattern that cannot fail at this position."""
    found = re.compile(pattern).match(text, position)
    assert found
    return found


class Lexer:
    """`_position` and `_line` are current only while a rare token is being read."""

    __slots__ = ("_charge", "_chunk_name", "_line", "_position", "_source")

    def __init__(self, source: str, chunk_name: str, charge: Charge | None) -> None:
        self._source = source
        self._chunk_name = chunk_name
        self._charge = charge
        self._position = 0
        self._line = 1
        if charge:
            charge(len(source) // BYTES_PER_STEP, 0)

    def tokens(self) -> Iterator[Token]:
        """Every token, and then EOF for ever."""
        while True:
            start = self._position
            line = self._line
            for count, match in zip(_BATCH, _TOKEN.finditer(self._source, start), strict=False):  # noqa: B007
                group = match.lastindex
                if group == _WORD:
                    text = match[_WORD]
                    yield text if text in _KEYWORDS else NAME, text, None, line
                elif group == _SYMBOL:
                    text = match[_SYMBOL]
                    yield text, text, None, line
                elif group == _NEWLINE:
                    line += 1
                elif group == _INTEGER:
                    text = match[_INTEGER]
                    yield NUMERAL, text, int(text), line
                elif group == _PLAIN_STRING:
                    text = match[_PLAIN_STRING]
                    yield STRING, text, text[1:-1], line
                elif group == _FLOAT:
                    text = match[_FLOAT]
                    yield NUMERAL, text, float(text), line
                elif group == _RARE:
                    break
            self._position = match.end()
            self._line = line
            token = self._read_rare(match[_RARE]) if group == _RARE else None
            if self._charge:
                size = self._position - start
                self._charge(count * _STEPS_PER_TOKEN, count * _BYTES_PER_TOKEN + size)
            if token:
                yield token

    def _fail(self, message: str, near: str) -> NoReturn:
        raise syntax_error(self._chunk_name, self._line, message, near)

    def _read_rare(self, opening: str) -> Token | None:
        """Finish the token that starts with `opening`. A long comment gives None."""
        if not opening:
            return EOF, "", None, self._line
        if opening.startswith("--"):
            self._read_long_brackets(opening[2:], "comment")
            return None
        if opening.startswith("["):
            if not opening.endswith("["):
                self._fail("invalid long string delimiter", quote(opening))
            value = self._read_long_brackets(opening, "string")
            return STRING, opening + value + opening.replace("[", "]"), value, self._line
        if opening in "\"'":
            value = self._read_quoted(opening)
            return STRING, opening + value + opening, value, self._line
        if opening in ".0123456789":
            return self._read_numeral(self._position - 1)
        return opening, opening, None, self._line

    def _read_numeral(self, start: int) -> Token:
        """Lua takes all that might belong to a numeral, and only then asks whether it is one."""
        part = _match(_NUMERAL_START, self._source, start)
        pattern = _HEXADECIMAL_PART if part[1] else _DECIMAL_PART
        while (part := _match(pattern, self._source, part.end()))[2]:
            if self._charge:
                self._charge(1, 0)
        self._position = part.end()
        text = self._source[start : self._position]
        value = parse_number(text)
        if value is None:
            self._fail("malformed number", quote(text))
        return NUMERAL, text, value, self._line

    def _read_long_brackets(self, opening: str, what: str) -> str:
        first_line = self._line
        end = self._source.find(opening.replace("[", "]"), self._position)
        content = self._with_plain_line_breaks(self._source[self._position : end if end >= 0 else None])
        self._line += content.count("\n")
        if end < 0:
            self._fail(f"unfinished long {what} (starting at line {first_line})", EOF)
        self._position = end + len(opening)
        return content.removeprefix("\n")

    def _with_plain_line_breaks(self, text: str) -> str:
        if "\r" not in text:
            return text
        pieces = []
        for lines in re.finditer(_SOME_LINES, text):
            piece, count = re.subn(_LINE_BREAK, "\n", lines[0])
            pieces.append(piece)
            if self._charge:
                self._charge(count // _STEPS_PER_TOKEN, 0)
        return "".join(pieces)

    def _read_quoted(self, delimiter: str) -> str:
        pieces = [delimiter]  # With the delimiter, as an error message shows them.
        find_stop = re.compile(_STRING_STOP).search
        while stop := find_stop(self._source, self._position):
            pieces.append(self._source[self._position : stop.start()])
            self._position = stop.end()
            character = stop[0]
            if character == delimiter:
                break
            if not character:
                self._fail("unfinished string", EOF)
            if character in "\r\n":
                self._fail("unfinished string", quote("".join(pieces)))
            pieces.append(self._read_escape(pieces) if character == "\\" else character)
            if self._charge:
                self._charge(_STEPS_PER_TOKEN, 0)
        return "".join(pieces)[1:]

    def _read_escape(self, pieces: list[str]) -> str:
        """Decode what follows a backslash. `pieces` is the string so far."""
        source = self._source
        letter = source[self._position : self._position + 1]
        if letter in _LETTER_ESCAPES:
            self._position += 1
            return _LETTER_ESCAPES[letter]
        if not letter:
            self._fail("unfinished string", EOF)
        match = _match(_ESCAPE, source, self._position - 1)
        self._position = match.end()
        escape = match[0]
        following = source[self._position : self._position + 1]
        shown = escape + following
        if letter in "z\r\n":
            self._line += self._with_plain_line_breaks(escape).count("\n")
            return "" if letter == "z" else "\n"
        if letter in "0123456789":
            if int(escape[1:]) <= 255:
                return chr(int(escape[1:]))
            problem = "decimal escape too large"
        elif letter == "x":
            if len(escape) == len(r"\xFF"):
                return chr(int(escape[2:], 16))
            problem = "hexadecimal digit expected"
        elif letter != "u":
            problem = "invalid escape sequence"
        elif escape == r"\u":
            problem = "missing '{'"
        elif not (digits := escape.removeprefix(r"\u{")):
            problem = "hexadecimal digit expected"
        elif int(digits, 16) > _MAX_CODE_POINT:
            problem = "UTF-8 value too large"
            shown = escape.removesuffix(_digits_after_overflow(digits))
        elif following != "}":
            problem = "missing '}'"
        else:
            self._position += 1
            return chr(int(digits, 16)).encode("utf-8", "surrogatepass").decode("latin-1")
        self._fail(problem, quote("".join(pieces) + shown))


def _digits_after_overflow(digits: str) -> str:
    """Lua stops reading a code point at the digit that makes it too large."""
    significant = digits.lstrip("0")
    return significant[6:] if int(significant[:6], 16) > _MAX_CODE_POINT else significant[7:]
