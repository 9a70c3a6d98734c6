"""Functions written in Python, and how any function is called. `calls/natives.py` declares them."""

from __future__ import annotations

from enum import Enum, auto

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.values.results import Results, Value

    # Takes the function, a `Depth` and the arguments.
    Entry: TypeAlias = Callable[..., Results]
    # Given an argument (or ABSENT), its position and the dialect, returns what the function receives.
    Check: TypeAlias = Callable[[Value, int, Dialect], Any]
else:
    Entry = object

# A function is called as `f.entries[min(len(arguments), MANY)](f, depth, *arguments)`. An entry per argument
# count lets each one be a Python function of fixed arity, the kind that CPython calls fastest.
MANY = 7


class Intrinsic(Enum):
    """What a library function can declare itself to be, so that the JIT turns a call of it into a few operations."""

    ABSOLUTE = auto()
    ASSERT = auto()
    BITS = auto()  # A function of the `bit` module. Its operand is the name.
    BYTE = auto()
    CEILING = auto()
    CHARACTER = auto()
    ERROR = auto()
    FLOAT_FUNCTION = auto()  # Its operand is a function of Python's `math`.
    FLOOR = auto()
    GET_METATABLE = auto()
    INSERT = auto()
    IPAIRS = auto()  # Its operand is the iterator that it returns.
    PAIRS = auto()  # The same.
    MAXIMUM = auto()
    MINIMUM = auto()
    NEXT = auto()
    NEXT_INDEX = auto()  # The iterator of `ipairs`.
    POWER = auto()
    PROTECTED_CALL = auto()
    RANDOM = auto()
    RAW_GET = auto()
    REMAINDER = auto()
    REMOVE = auto()
    SELECT = auto()
    SET_METATABLE = auto()
    SQUARE_ROOT = auto()
    STRING_LENGTH = auto()
    SUBSTRING = auto()
    TO_STRING = auto()
    TYPE = auto()
    UNPACK = auto()
    YIELD = auto()


# Native code has the usual cases of these, even where the IR has only a call of the body.
SHORTCUTS = frozenset(
    Intrinsic[name]
    for name in ("BYTE", "CHARACTER", "INSERT", "NEXT", "POWER", "RANDOM", "REMAINDER", "REMOVE", "SUBSTRING", "UNPACK")
)


class Builtin:
    """The code of a native function, as a routine is the code of a closure.

    A builtin without a name is plumbing, and scripts do not see its frames.
    """

    __slots__ = (
        "body",
        "calls_host",
        "entries",
        "generator_entry",
        "intrinsic",
        "intrinsic_operand",
        "kinds",
        "light_function",
        "name",
        "reads_arguments",
        "recursive_entry",
        "takes_realm",
    )

    def __init__(self, name: str, body: Callable[..., Results], entry: Entry, kinds: Mapping[str, Check]) -> None:
        self.name = name
        self.body = body
        self.kinds = kinds
        self.entries = [entry] * (MANY + 1)
        self.generator_entry = self.recursive_entry = None  # Only a routine can have these.
        self.takes_realm = False  # Each realm but the main one has a function with this code, and is its payload.
        # The rest is for the JIT.
        self.light_function: Native | None = None  # Unless it `takes_realm`, no other function has this code.
        self.intrinsic: Intrinsic | None = None
        self.intrinsic_operand: object = None
        self.calls_host = False  # The payload of each function with this code is a `HostFunction`.
        self.reads_arguments = False  # It can look at its own frame, so it must be called through an entry.


class Native:
    """A function written in Python. One with neither upvalues nor a payload is light, and states share it.

    The collector marks `upvalues`, which are Lua values, and `payload` if that is a list, a realm or a thread.
    """

    __slots__ = ("entries", "payload", "routine", "upvalues")

    def __init__(self, builtin: Builtin, upvalues: list[Value] | None = None, payload: Any = None) -> None:
        self.routine = builtin
        self.entries = builtin.entries
        self.upvalues = upvalues
        self.payload = payload

    def is_light(self) -> bool:
        return self.upvalues is None and self.payload is None
