"""Which name had no value, going by the message of a run-time error."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from moonlet.bytecode.opcodes import LE, LT
from moonlet.embed.hints.spelling import is_plain_name
from moonlet.runtime.stack.naming import operand_name

if TYPE_CHECKING:
    from moonlet.runtime.stack.frames import LuaFrame

# Patterns are left as text: `re` compiles them on first use.
_VARIABLE = r"(global|field|method|local|upvalue) '(\w+)'"
_MISSING_NAME = (
    rf"(?a)attempt to ([a-z ]+) a nil value \({_VARIABLE}\)",
    rf"(?a)attempt to ([a-z ]+) {_VARIABLE} \(a nil value\)",
    r"(?a)()(module) '([\w.]+)' not found",
)
_COMPARING_NIL = r"attempt to compare (?:(nil) with|two (nil) values|\w+ with nil)"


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


def missing_operand(message: str, frame: LuaFrame) -> Missing | None:
    """Lua's message for a comparison names no variable, so the instruction has to tell."""
    prototype = frame.function.routine.prototype
    if prototype.code[frame.pc] & 63 not in (LT, LE) or not (found := re.search(_COMPARING_NIL, message)):
        return None
    kind, name = operand_name(prototype, frame.pc, 0 if any(found.groups()) else 1) or ("", "")
    return Missing("compare", kind, name) if is_plain_name(name) else None
