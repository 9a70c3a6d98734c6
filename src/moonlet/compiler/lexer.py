"""Source text to tokens.

One regular expression cuts a window of the source into the texts of its tokens, and a dict turns those into tokens, so
Python does nothing for a text that it has seen before. A batch ends before a rare token, such as a string with escapes,
or else before the last one in the window, which may be cut short. That token is read by a method, and only when the
parser has come to it. So the first error in the text is the one reported, whether it is lexical or grammatical.
"""

from __future__ import annotations

import re
import sys
from collections import deque
from itertools import islice

from moonlet.bytecode.errors import ChunkError, Place
from moonlet.bytecode.metering import BYTES_PER_STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, NoReturn

    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect

    # Kind, text, and the value of a literal.
    Token = tuple[str, str, Any]

# The kind of a keyword or symbol is its own text.
NAME = "<name>"
NUMERAL = "<number>"
STRING = "<string>"
EOF = "<eof>"
# Not for the parser: a comment, a line break or the end of a batch. Its value is the number of lines that it ends.
GAP = "<gap>"

KEYWORDS = (
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local", "nil",
    "not", "or", "repeat", "return", "then", "true", "until", "while",
)  # fmt: skip
_LINE_BREAKS = ("\n", "\r", "\n\r", "\r\n")
_COMMENT = (GAP, "", 0)
END_OF_BATCH = (GAP, "", None)
FIXED_TOKENS: dict[str, Token] = {
    **{keyword: (keyword, keyword, {"true": True, "false": False}.get(keyword)) for keyword in KEYWORDS},
    **dict.fromkeys(_LINE_BREAKS, (GAP, "", 1)),
}

# Left as text: `re` compiles each on first use.
_LONG_OPENING = r"--\[=*+\[|\[=*+\[|\[=+|"
_LINE_BREAK = r"\n\r?|\r\n?"
_SOME_LINES = r"(?:\n\r?|\r\n?|[^\r\n]+){1,4096}"
_STRING_STOP = r"""["'\\\r\n]|\Z"""
_NUMERAL_START = r"\.?(?:(0[xX])|[0-9])"
_DECIMAL_PART = r"([eE][-+]?)?([0-9a-dfA-DF.]+|[eE])?"
_HEXADECIMAL_PART = r"([pP][-+]?)?([0-9a-fA-F.]+)?"
_ESCAPE = r"\\(?:[0-9]{1,3}|x[0-9a-fA-F]{0,2}|u(?:\{[0-9a-fA-F]*)?|z[ \t-\r]*|\n\r?|\r\n?)?"

LETTER_ESCAPES = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))
_LETTERS = {character: "\\" + letter for letter, character in LETTER_ESCAPES.items()}
# Control characters, the separators of lines and paragraphs, and surrogates.
_NEEDS_ESCAPE = '["\\\\\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]'

_WINDOW = 1024  # The bytes that one batch is read from.
_MOST_KNOWN_TOKENS = 4096
_BATCHES_OF_CONTEXT = 128
_LONGEST_CONTEXT = _BATCHES_OF_CONTEXT * _WINDOW
_STEPS_PER_TOKEN = 4
_BYTES_PER_TOKEN = 32


def is_name(text: object) -> bool:
    """Whether it can name a variable in every version."""
    return isinstance(text, str) and text.isascii() and text.isidentifier() and text not in FIXED_TOKENS


def string_literal(text: str) -> str:
    """Python's text as every version reads it in UTF-8, on one line. A surrogate escape is the byte it stands for."""
    return f'"{re.sub(_NEEDS_ESCAPE, _escape, text)}"'


def _escape(found: re.Match[str]) -> str:
    """Always three digits, in case a digit follows. Lua 5.1 has no other escape for a byte."""
    data = found[0].encode(errors="surrogateescape" if "\udc80" <= found[0] <= "\udcff" else "replace")
    return _LETTERS.get(found[0]) or "".join([f"\\{byte:03}" for byte in data])


def quote(text: str) -> str:
    """A token's text as messages show it."""
    return "'" + text.partition("\0")[0] + "'"


def token_pattern(symbols: str, most_digits: int) -> re.Pattern[str]:
    """`symbols` are those that may have two characters. An integer of `most_digits` is read as Python reads it."""
    # The last alternative takes a rare token, and the rest of the window with it.
    return re.compile(
        r"[ \t\v\f]*+("
        r"[A-Za-z_]\w*+"
        rf"|[(),{{}}\]+*%^#&|;]|\n\r?|{symbols}"
        rf"""|"[^"\\\r\n]*+"|\.\.\.?|\.(?!\d)|\d{{1,{most_digits}}}+(?:\.\d++)?+(?![\w.])|'[^'\\\r\n]*+'"""
        r"|\[(?![=\[])|-(?!-)|--(?!\[=*+\[)[^\r\n]*+|\r\n?"
        r"|.*)",
        re.ASCII | re.DOTALL,
    )


def sure_match(pattern: str, text: str, position: int) -> re.Match[str]:
    """Match a pattern that cannot fail at this position."""
    found = re.compile(pattern).match(text, position)
    assert found
    return found


class _KnownTokens(dict[str, "Token"]):
    """The common tokens, by their text."""

    __slots__ = ()

    def __missing__(self, text: str) -> Token:
        first = text[0]
        token: Token
        if first in "0123456789":
            token = NUMERAL, text, float(text) if "." in text else int(text)
        elif first in "\"'":
            token = STRING, text, text[1:-1]
        elif text.isidentifier():
            token = NAME, text, None
        elif text.startswith("--"):
            return _COMMENT
        else:
            token = sys.intern(text), text, None
        self[text] = token
        return token


class Lexer:
    """`line` is kept by whoever takes the tokens, except that a rare token adds the lines within it.

    Tokens have no positions. An error finds that of its token by cutting the batch again.
    """

    __slots__ = (
        "_batch_size",
        "_batch_starts",
        "_known",
        "_position",
        "_source",
        "charge",
        "chunk_name",
        "dialect",
        "line",
    )

    # A dialect's grammar may replace these, as it may the methods that read rare tokens.
    fixed_tokens: ClassVar[dict[str, Token]] = FIXED_TOKENS
    token_pattern = token_pattern(r"[=~]=?|<[<=]?|>[>=]?|::?|//?", most_digits=18)
    max_code_point = 0x10FFFF
    end_of_source = EOF  # As messages show it.

    def __init__(self, source: str, chunk_name: str, charge: Charge | None, dialect: Dialect) -> None:
        self.dialect = dialect
        self.chunk_name = chunk_name
        self.charge = charge
        self.line = 1
        self._source = source
        self._position = self._batch_size = 0
        self._batch_starts: deque[int] = deque(maxlen=_BATCHES_OF_CONTEXT)
        self._known = _KnownTokens(self.fixed_tokens)
        if charge:
            charge(len(source) // BYTES_PER_STEP, 0)

    def read_batch(self) -> list[Token]:
        """The next tokens, last first, down to END_OF_BATCH. At the end of the source there is EOF for ever."""
        source, start = self._source, self._position
        self._batch_starts.append(start)
        if len(self._known) > _MOST_KNOWN_TOKENS:
            self._known = _KnownTokens(self.fixed_tokens)
        texts = self.token_pattern.findall(source, start, start + _WINDOW)
        while texts and not texts[-1]:
            texts.pop()
        if len(texts) > 1:
            self._position = source.rindex(texts.pop(), start, start + _WINDOW)
            batch = [END_OF_BATCH, *map(self._known.__getitem__, reversed(texts))]
        else:
            batch = [END_OF_BATCH, self._read_one()]
        count = self._batch_size = len(batch) - 1
        if self.charge:
            self.charge(count * _STEPS_PER_TOKEN, count * _BYTES_PER_TOKEN + self._position - start)
        return batch

    def fail_near(self, message: str, near: str | None, place: Place | None = None) -> NoReturn:
        """Without a `place`, the error is in the rare token that is being read."""
        located = f"{self.dialect.short_source(self.chunk_name, is_compiling=True)}:{self.line}: {message}"
        error = ChunkError(f"{located} near {near}" if near else located)
        error.place = place or self._place_in_batch(0, message)
        error.place.is_at_end = near == self.end_of_source
        try:
            raise error
        finally:
            del error  # A cycle through this frame would keep the source alive.

    def _place_in_batch(self, index: int, problem: str) -> Place:
        offset = next(islice(self.token_pattern.finditer(self._source, self._batch_starts[-1]), index, None)).start(1)
        context = next((start for start in self._batch_starts if offset - start <= _LONGEST_CONTEXT), offset)
        return Place(self.line, offset, context, problem)

    def _read_one(self) -> Token:
        """A token of any kind and length."""
        source = self._source
        match = self.token_pattern.match(source, self._position)
        assert match
        start = match.start(1)
        first = source[start : start + 1]
        self._position = start + len(first)
        if not first:
            return EOF, "", None
        if first in "\"'":
            value = self._read_quoted(first)
            return STRING, first + value + first, value
        if first in "0123456789" or (first == "." and "0" <= source[start + 1 : start + 2] <= "9"):
            return self._read_numeral(start)
        if first in "-[" and (opening := sure_match(_LONG_OPENING, source, start)[0]):
            self._position = start + len(opening)
            return self._read_long(opening)
        if first not in "\r\n" and (first in "!$?@\\`" or not " " <= first <= "~"):
            return first, first, None
        self._position = match.end()
        return self._known[match[1]]

    def _read_long(self, opening: str) -> Token:
        if opening.startswith("--"):
            self._read_long_brackets(opening[2:], "comment")
            return _COMMENT
        if not opening.endswith("["):
            self.fail_near("invalid long string delimiter", quote(opening))
        value = self._read_long_brackets(opening, "string")
        return STRING, opening + value + opening.replace("[", "]"), value

    def _read_numeral(self, start: int) -> Token:
        """Lua takes all that might belong to a numeral, and only then asks whether it is one."""
        self._position = self._end_of_numeral(start)
        text = self._source[start : self._position]
        value = self.dialect.numbers.parse(text)
        if value is None:
            self.fail_near("malformed number", quote(text))
        return NUMERAL, text, value

    def _end_of_numeral(self, start: int) -> int:
        part = sure_match(_NUMERAL_START, self._source, start)
        pattern = _HEXADECIMAL_PART if part[1] else _DECIMAL_PART
        while (part := sure_match(pattern, self._source, part.end()))[2]:
            if self.charge:
                self.charge(1, 0)
        return part.end()

    def _read_long_brackets(self, opening: str, what: str) -> str:
        first_line = self.line
        end = self._source.find(opening.replace("[", "]"), self._position)
        content = self._with_plain_line_breaks(self._source[self._position : end if end >= 0 else None])
        self.line += content.count("\n")
        if end < 0:
            self.fail_near(f"unfinished long {what} (starting at line {first_line})", self.end_of_source)
        self._position = end + len(opening)
        return content.removeprefix("\n")

    def _with_plain_line_breaks(self, text: str) -> str:
        if "\r" not in text:
            return text
        pieces = []
        for lines in re.finditer(_SOME_LINES, text):
            piece, count = re.subn(_LINE_BREAK, "\n", lines[0])
            pieces.append(piece)
            if self.charge:
                self.charge(count // _STEPS_PER_TOKEN, 0)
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
                self.fail_near("unfinished string", self.end_of_source)
            if character in "\r\n":
                self.fail_near("unfinished string", quote("".join(pieces)))
            pieces.append(self._read_escape(pieces) if character == "\\" else character)
            if self.charge:
                self.charge(_STEPS_PER_TOKEN, 0)
        return "".join(pieces)[1:]

    def _read_escape(self, pieces: list[str]) -> str:
        """Decode what follows a backslash. `pieces` is the string so far."""
        source = self._source
        letter = source[self._position : self._position + 1]
        if letter in LETTER_ESCAPES:
            self._position += 1
            return LETTER_ESCAPES[letter]
        if not letter:
            self.fail_near("unfinished string", self.end_of_source)
        match = sure_match(_ESCAPE, source, self._position - 1)
        self._position = match.end()
        escape = match[0]
        following = source[self._position : self._position + 1]
        shown = escape + following
        if letter in "z\r\n":
            self.line += self._with_plain_line_breaks(escape).count("\n")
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
        elif int(digits, 16) > self.max_code_point:
            problem = "UTF-8 value too large"
            shown = escape.removesuffix(_digits_after_overflow(digits, self.max_code_point))
        elif following != "}":
            problem = "missing '}'"
        else:
            self._position += 1
            return encode_code_point(int(digits, 16))
        self.fail_near(problem, quote("".join(pieces) + shown))


def _digits_after_overflow(digits: str, greatest: int) -> str:
    """Lua stops reading a code point at the digit that makes it too large."""
    significant, fitting = digits.lstrip("0"), len(f"{greatest:x}")
    return significant[fitting + (int(significant[:fitting], 16) <= greatest) :]


def encode_code_point(code: int) -> str:
    """UTF-8 as it first was, with up to six bytes."""
    if code < 0x80:
        return chr(code)
    following = (code.bit_length() - 2) // 5  # Each further byte holds six bits, and takes one from the first.
    first = chr((0xFF << 7 - following & 0xFF) | code >> 6 * following)
    return first + "".join([chr(0x80 | code >> 6 * place & 0x3F) for place in reversed(range(following))])
