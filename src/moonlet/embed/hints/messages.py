"""Which name had no value, going by the message of a run-time error."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.effects import jump_target
from moonlet.embed.hints.spelling import is_plain_name
from moonlet.runtime.stack.naming import callee_name, operand_name, register_name

if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.stack.frames import LuaFrame

# Patterns are left as text: `re` compiles them on first use.
_VARIABLE = r"(global|field|method|local|upvalue) '(\w+)'"
_MISSING_NAME = (
    rf"(?a)attempt to ([a-z ]+) a nil value \({_VARIABLE}\)",
    rf"(?a)attempt to ([a-z ]+) {_VARIABLE} \(a nil value\)",
    r"(?a)()(module) '([\w.]+)' not found",
)
_COMPARING_NIL = r"attempt to compare (?:(nil) with|two (nil) values|\w+ with nil)"
# A typed function puts the parameter's name first. With a path there, the argument itself was not nil.
_NIL_ARGUMENT = r"bad argument #(\d+) to '[^']*' \((?:\w+: )?[^:]* expected, got nil\)"
_NIL_INDEXED = "attempt to index a nil value"


class Missing(NamedTuple):
    """A name whose value was nil. `action` is such as "call", and `kind` such as "global" or "module".

    An argument has a `use`: the pc of its call, and its register.
    """

    action: str
    kind: str
    name: str
    use: tuple[int, int] | None = None


def missing_name(message: str) -> Missing | None:
    if "a nil value" in message or "not found" in message:
        for pattern in _MISSING_NAME:
            if found := re.search(pattern, message):
                return Missing(found[1], found[2], found[3])
    return None


def missing_operand(message: str, frame: LuaFrame) -> Missing | None:
    """Lua's message for a comparison names no variable, so the instruction has to tell."""
    prototype = frame.function.routine.prototype
    if prototype.code[frame.pc] & 63 not in (op.LT, op.LE) or not (found := re.search(_COMPARING_NIL, message)):
        return None
    kind, name = operand_name(prototype, frame.pc, 0 if any(found.groups()) else 1) or ("", "")
    return Missing("compare", kind, name) if is_plain_name(name) else None


def missing_argument(message: str, caller: LuaFrame) -> Missing | None:
    """For an error of a library or host function. Its message names no variable either."""
    prototype, pc = caller.function.routine.prototype, caller.pc
    found = re.search(_NIL_ARGUMENT, message)
    if prototype.code[pc] & 63 == op.TFORCALL and (found or message == _NIL_INDEXED):
        # `pairs` and `ipairs` may take nil, and leave it to their iterators to fail.
        pc, position = _call_before_loop(prototype, pc), 1
    elif found:
        position = int(found[1])
    else:
        return None
    opcode, function, size, _ = op.decode(prototype.code[pc])
    if opcode not in (op.CALL, op.TAILCALL):
        return None
    kind, callee = callee_name(prototype, pc) or ("", "")
    position += kind == "method"
    if 0 < size <= position or (pc != caller.pc and callee not in ("pairs", "ipairs")):
        return None
    kind, name = register_name(prototype, pc, function + position) or ("", "")
    return Missing("pass", kind, name, (pc, function + position)) if is_plain_name(name) else None


def _call_before_loop(prototype: Prototype, pc: int) -> int:
    """Where the values of the generic `for` at `pc` come from, if they come from a call."""
    entry = jump_target(prototype.code, pc + 1) - 1
    return max(entry - (2 if prototype.code[entry - 1] & 63 == op.TBC else 1), 0)
