"""What the message of a run-time error tells."""

from __future__ import annotations

import re
from typing import NamedTuple

# Patterns are left as text: `re` compiles them on first use.
_VARIABLE = r"(global|field|method|local|upvalue) '(\w+)'"
_MISSING_NAME = (
    rf"(?a)attempt to ([a-z ]+) a nil value \({_VARIABLE}\)",
    rf"(?a)attempt to ([a-z ]+) {_VARIABLE} \(a nil value\)",
    r"(?a)()(module) '([\w.]+)' not found",
)


class Missing(NamedTuple):
    """A name whose value was nil. `action` is such as "call", and `kind` such as "global" or "module"."""

    action: str
    kind: str
    name: str


def missing_name(message: str) -> Missing | None:
    if "a nil value" in message or "not found" in message:
        for pattern in _MISSING_NAME:
            if found := re.search(pattern, message):
                return Missing(*found.groups())
    return None
