"""What the message of a run-time error tells."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from moonlet.compiler.loader import LONGEST_HINTED_MESSAGE

if TYPE_CHECKING:
    from moonlet.runtime.state import State

# Patterns are left as text: `re` compiles them on first use.
_VARIABLE = r"(global|field|method|local|upvalue) '(\w+)'"
_MISSING_NAME = (
    rf"(?a)attempt to ([a-z ]+) a nil value \({_VARIABLE}\)",
    rf"(?a)attempt to ([a-z ]+) {_VARIABLE} \(a nil value\)",
    r"(?a)()(module) '([\w.]+)' not found",
)
_ARITHMETIC_ON_STRING = (
    r"attempt to (?:perform arithmetic on (?:a string value|\w+ '\w+' \(a string value\))|add a .*'string')"
)
# `require` puts a module's name and its path before a syntax error.
_LONGEST_PREAMBLE = 8192


class Missing(NamedTuple):
    """A name whose value was nil. `action` is such as "call", and `kind` such as "global" or "module"."""

    action: str
    kind: str
    name: str


def missing_name(message: str) -> Missing | None:
    message = message[:LONGEST_HINTED_MESSAGE]
    if "a nil value" in message or "not found" in message:
        for pattern in _MISSING_NAME:
            if found := re.search(pattern, message):
                return Missing(*found.groups())
    return None


def is_arithmetic_on_string(message: str) -> bool:
    return re.search(_ARITHMETIC_ON_STRING, message[:LONGEST_HINTED_MESSAGE]) is not None


def quotes_failed_chunk(message: str, state: State) -> bool:
    """Whether it passes on what the compiler last complained of, as those of `require` and `assert` do."""
    if state.failed_chunk is None:
        return False
    complaint = state.failed_chunk[0]
    return complaint in message[: _LONGEST_PREAMBLE + len(complaint)]
