"""Valid syntax that does something else in Lua, such as '.' where a method needs ':', or '+' on strings."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from moonlet.bytecode.opcodes import ADD, TFORCALL
from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.scopes import Scope
from moonlet.embed.hints.spelling import is_plain_name
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.naming import callee_name
from moonlet.runtime.values import Userdata

if TYPE_CHECKING:
    from moonlet.runtime.stack.activations import Activation
    from moonlet.runtime.state import State

_ADDING_STRINGS = r"attempt to add a '(?:string|number)' with a '(?:string|number)'"
_ARITHMETIC_ON_STRING = r"attempt to perform arithmetic on (?:a string value|\w+ '\w+' \(a string value\))"
_INDEXING_SELF = r"attempt to index (?:local 'self' |a \w+ value \(local 'self'\))"


def operation_hint(message: str, level: Activation | None, state: State) -> Hint | None:
    """`level` is the top of the stack that the error ended, if that is known."""
    frame = level.frame if level is not None and type(level.frame) is LuaFrame else None
    if re.search(_ADDING_STRINGS, message) or (_opcode_of(frame) == ADD and re.search(_ARITHMETIC_ON_STRING, message)):
        return Hint("'+' only adds numbers; join strings with '..'")
    if _opcode_of(frame) == TFORCALL and "attempt to call a table value" in message:
        return Hint("a loop over a table is written 'for i, value in ipairs(t)' or 'for key, value in pairs(t)'")
    if level is None:
        return None
    if frame is None:
        return _library_call_hint(message, level, state)
    if _is_method(frame) and (re.search(_INDEXING_SELF, message) or _lacks_field_of_string(frame, message, state)):
        kind, name = _how_called(level)
        return None if kind == "method" else _colon_hint(name if kind == "field" else "method")
    return None


def _opcode_of(frame: LuaFrame | None) -> int | None:
    return None if frame is None else frame.function.routine.prototype.code[frame.pc] & 63


def _is_method(frame: LuaFrame) -> bool:
    prototype = frame.function.routine.prototype
    return prototype.parameter_count > 0 and bool(prototype.locals) and prototype.locals[0].name == "self"


def _lacks_field_of_string(frame: LuaFrame, message: str, state: State) -> bool:
    """A string that was taken for `self` can be indexed, so the error comes later."""
    field = re.search(r"field '(\w+)'", message)
    owner, value = Scope(state, frame).owner_of(field[1]) if field else ("", None)
    return owner == "self" and type(value) is str


def _how_called(level: Activation) -> tuple[str, str]:
    """Such as "field" and its name. A tail call leaves no trace."""
    caller = level.caller
    if type(caller) is not LuaFrame or level.is_tail_call() or level.called_by:
        return "", ""
    return callee_name(caller.function.routine.prototype, caller.pc) or ("", "")


def _library_call_hint(message: str, level: Activation, state: State) -> Hint | None:
    is_bad_self = "' on bad self" in message
    if type(level.caller) is not LuaFrame or not (is_bad_self or "bad argument #" in message):
        return None
    kind, name = _how_called(level)
    if kind not in ("field", "method") or f"'{name}'" not in message or not is_plain_name(name):
        return None
    scope = Scope(state, level.caller)
    owner, value = scope.owner_of(name)
    if kind == "field":
        # A host's method complains of its self however it is called. Strings and files have only methods.
        lacks_object = is_bad_self or type(value) is str or (type(value) is Userdata and "FILE* expected" in message)
        return _colon_hint(name) if lacks_object else None
    if is_bad_self and value is not None and value is scope.get(scope.realm.loaded, owner):
        return Hint(f"':' passes the library itself as an argument; write '{owner}.{name}(...)'")
    return None


def _colon_hint(name: str) -> Hint:
    return Hint(f"call a method with ':', not '.': write 'object:{name if is_plain_name(name) else 'method'}(...)'")
