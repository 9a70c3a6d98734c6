"""What the place of a syntax error leads to: its column, and the tokens round it. Only reports use this."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from moonlet.bytecode.metering import BYTES_PER_STEP

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge

_LINE_BREAK = re.compile(r"\n\r?|\r\n?")
# Unlike the lexer this refuses nothing, for it must read past the error. It takes the symbols of every version.
_TOKEN = re.compile(
    r"(?P<gap>[\r\n]++|--(?:\[(?P<comment>=*+)\[.*?(?:\](?P=comment)\]|\Z)|[^\r\n]*+))"
    r"""|(?P<string>\[(?P<level>=*+)\[.*?(?:\](?P=level)\]|\Z)"""
    r"""|(?P<quote>["'])(?:\\z\s*+|\\\r\n|\\\n\r|\\.|(?!(?P=quote))[^\\\r\n])*+(?P=quote)?)"""
    r"|(?P<number>\.?\d(?:[eEpP][-+]|[\w.])*+)"
    r"|[A-Za-z_]\w*+|[=~<>]=|<<|>>|//|::|\.\.\.?|\S",
    re.ASCII | re.DOTALL,
)
_TOKENS_PER_CHARGE = 64


class Token(NamedTuple):
    """The `text` of a string is "<string>", and of a numeral "<number>". Comments are left out."""

    text: str
    start: int
    end: int
    starts_line: bool


def scan(source: str, start: int, end: int, charge: Charge | None = None) -> Iterator[Token]:
    """The tokens from `start`, which is not within one, up to `end`."""
    starts_line, paid_up_to = start == 0, start
    for count, found in enumerate(_TOKEN.finditer(source, start, end), 1):
        if charge and not count % _TOKENS_PER_CHARGE:
            charge(_TOKENS_PER_CHARGE + (found.end() - paid_up_to) // BYTES_PER_STEP, 0)
            paid_up_to = found.end()
        if found.lastgroup == "gap":
            starts_line = starts_line or source[found.start()] != "-"
        else:
            yield Token(f"<{found.lastgroup}>" if found.lastgroup else found[0], *found.span(), starts_line)
            starts_line = False


def column_of(place: Place, source: str, encoding: str) -> int:
    """From 1, in characters. It is on the line of the message, which for a token of several lines is the last."""
    breaks = islice(_LINE_BREAK.finditer(source), max(place.line - 2, 0), None)
    line_start = next(breaks).end() if place.line > 1 else 0
    offset = place.offset
    if offset < line_start:
        offset = len(source) if place.is_at_end else line_start
    elif place.culprit is not None:
        for token in scan(source, place.context, place.offset):
            if token.text == place.culprit and token.start >= line_start:
                offset = token.start
    return len(source[line_start:offset].encode("latin-1").decode(encoding, "surrogateescape")) + 1
