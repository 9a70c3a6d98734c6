"""The error of `loads`. Lines are counted only when there is one."""

import re

from moonlet.embed.errors import LuaSyntaxError

_LINE_BREAK = re.compile(r"\n\r?|\r\n?")


def syntax_error(problem: str, chunk: str, before: str) -> LuaSyntaxError:
    """`before` is all the text that precedes the fault."""
    lines = _LINE_BREAK.sub("\n", before)
    line, column = lines.count("\n") + 1, len(lines) - lines.rfind("\n")
    error = LuaSyntaxError(f"{chunk}:{line}:{column}: {problem}")
    error.chunk, error.line, error.column = chunk, line, column
    return error
