"""Lua values. The Python class is the tag.

    nil        None                  string     str, one character per byte
    boolean    TRUE, FALSE           table      Table (table.py)
    number     int, float            function   Closure, Native
    thread     Thread                userdata   Userdata, LightUserdata

Lua's booleans are not Python's, because `True` is a number there: it adds, compares, indexes a list and
is the same key as 1. With booleans of their own, Python's operators fail on exactly the operands that
Lua's reject, and compiled code can use the operation as its own type check.

The *results* of a call are one bare value, or a tuple of any number of values.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from moonlet.runtime.frames import Frame, Hook
    from moonlet.runtime.natives import Builtin
    from moonlet.runtime.routine import Routine
    from moonlet.runtime.table import Table

    Value: TypeAlias = Any
    Results: TypeAlias = Any
    Entry: TypeAlias = Callable[..., Any]
else:
    Value = Results = Entry = object

# A function is called as `f.entries[min(len(arguments), MANY)](f, level, *arguments)`. An entry per argument
# count lets each one be a Python function of fixed arity, the kind that CPython calls fastest.
MANY = 7
# `f.entries[YIELDING]` is None, or makes a generator that runs the function and passes its yields on.
YIELDING = 8


class Boolean:
    __slots__ = ()

    def __repr__(self) -> str:
        return "true" if self is TRUE else "false"


TRUE = Boolean()
FALSE = Boolean()


class Upvalue:
    """A variable that closures share.

    `value` is always current. While the variable also lives in a register of an interpreted frame the
    upvalue is open: `registers[index]` is that register, and whoever writes one writes both.
    """

    __slots__ = ("index", "registers", "value")
    index: int
    registers: list[Value] | None
    value: Value

    def assign(self, value: Value) -> None:
        self.value = value
        if self.registers is not None:
            self.registers[self.index] = value


def closed_upvalue(value: Value) -> Upvalue:
    upvalue = Upvalue()
    upvalue.value = value
    upvalue.registers = None
    return upvalue


class Closure:
    """A Lua function. `Routine.instantiate` makes them."""

    __slots__ = ("entries", "routine", "upvalues")
    entries: list[Entry]
    routine: Routine
    upvalues: tuple[Upvalue, ...]


class Native:
    """A function written in Python. One with neither upvalues nor a payload is light, and states share it.

    The collector marks `upvalues`, which are Lua values, and `payload` if that is a list.
    """

    __slots__ = ("entries", "payload", "routine", "upvalues")

    def __init__(self, builtin: Builtin, upvalues: list[Value] | None = None, payload: Any = None) -> None:
        self.routine = builtin
        self.entries = builtin.entries
        self.upvalues = upvalues
        self.payload = payload

    def is_light(self) -> bool:
        return self.upvalues is None and self.payload is None


class Miss(Exception):
    """Compiled code met a case that it does not hold. The interpreter takes over."""


class Userdata:
    __slots__ = ("__weakref__", "metatable", "payload", "user_value")

    def __init__(self, payload: Any, metatable: Table | None = None) -> None:
        self.payload = payload
        self.metatable = metatable
        self.user_value: Value = None

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        """Identity. See `Table.__eq__`."""
        if self is other:
            return True
        if type(other) is Userdata and (has_equality(self.metatable) or has_equality(other.metatable)):
            raise Miss
        return False


def has_equality(metatable: Table | None) -> bool:
    return metatable is not None and metatable.hash.get("__eq") is not None


class LightUserdata:
    """A bare address. `referent` keeps whatever is at that address from being freed and reused."""

    __slots__ = ("address", "referent")

    def __init__(self, address: int, referent: object = None) -> None:
        self.address = address
        self.referent = referent

    def __eq__(self, other: object) -> bool:
        return type(other) is LightUserdata and other.address == self.address

    def __hash__(self) -> int:
        return hash(self.address)


SUSPENDED, RUNNING, NORMAL, DEAD = "suspended", "running", "normal", "dead"


class Thread:
    """A coroutine, or the stack of a call from the host.

    `top_frame` holds its records while no driver does. `resumer` is set while it is running or normal.
    """

    __slots__ = (
        "handlers",
        "hook",
        "hooks_paused",
        "native_depth",
        "phase",
        "resume_depth",
        "resumer",
        "top_frame",
        "unyieldable",
    )

    def __init__(self, top_frame: Frame | None, phase: str = SUSPENDED) -> None:
        self.top_frame = top_frame
        self.phase = phase
        self.resumer: Thread | None = None
        self.hook: Hook | None = None
        self.hooks_paused = False
        self.resume_depth = 0
        # Among its records: the continuations, those that refuse a yield, and those of message handlers.
        self.native_depth = self.unyieldable = self.handlers = 0


# Tables add themselves.
TYPE_NAMES: dict[type, str] = {
    type(None): "nil",
    Boolean: "boolean",
    int: "number",
    float: "number",
    str: "string",
    Closure: "function",
    Native: "function",
    Userdata: "userdata",
    LightUserdata: "userdata",
    Thread: "thread",
}


def type_name(value: Value) -> str:
    return TYPE_NAMES[type(value)]


def is_true(value: Value) -> bool:
    return value is not None and value is not FALSE


def boolean(condition: object) -> Boolean:
    return TRUE if condition else FALSE


def raw_equal(a: Value, b: Value) -> bool:
    if type(a) in (int, float, str, LightUserdata):
        return bool(a == b)
    return a is b


def first(results: Results) -> Value:
    if type(results) is tuple:
        return results[0] if results else None
    return results


def spread(results: Results) -> tuple[Value, ...]:
    return results if type(results) is tuple else (results,)
