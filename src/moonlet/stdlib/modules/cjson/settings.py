"""The configuration of one opened module. Each function sets what it is given, and returns what then holds."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import check_small_integer, check_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.values import FALSE, TRUE, Boolean, Native, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from moonlet.dialects import Dialect
    from moonlet.runtime.tables.table import Table

library = Library("cjson")

GREATEST_C_INT = 2**31 - 1
_MOST_DIGITS = 14
_SWITCH = {"off": FALSE, "on": TRUE}
_SWITCH_OR_NULL = {**_SWITCH, "null": "null"}
# What each setting takes: the names of its choices, besides a boolean, or a range of integers.
_ALLOWED: dict[str, Mapping[str, Value] | range] = {
    "decode_array_with_array_mt": _SWITCH,
    "decode_invalid_numbers": _SWITCH,
    "decode_max_depth": range(1, GREATEST_C_INT + 1),
    "encode_empty_table_as_object": _SWITCH,
    "encode_escape_forward_slash": _SWITCH,
    "encode_invalid_numbers": _SWITCH_OR_NULL,
    "encode_keep_buffer": _SWITCH,
    "encode_max_depth": range(1, GREATEST_C_INT + 1),
    "encode_number_precision": range(1, _MOST_DIGITS + 1),
    "sparse_convert": _SWITCH,
    "sparse_ratio": range(GREATEST_C_INT + 1),
    "sparse_safe": range(GREATEST_C_INT + 1),
}


class Settings:
    """They are Lua values, as a script reads them back."""

    __slots__ = ("array_metatable", *_ALLOWED)

    def __init__(self, array_metatable: Table) -> None:
        self.array_metatable = array_metatable
        self.decode_array_with_array_mt = FALSE
        self.decode_invalid_numbers = TRUE
        self.decode_max_depth = 1000
        self.encode_empty_table_as_object = TRUE
        self.encode_escape_forward_slash = TRUE
        self.encode_invalid_numbers: Boolean | str = FALSE
        self.encode_keep_buffer = TRUE  # Only for scripts to read back: no buffer is kept.
        self.encode_max_depth = 1000
        self.encode_number_precision = _MOST_DIGITS
        self.sparse_convert = FALSE
        self.sparse_ratio = 2
        self.sparse_safe = 10

    def choices(self) -> list[Value]:
        return [getattr(self, name) for name in _ALLOWED]

    def choose_all(self, choices: Sequence[Value], dialect: Dialect) -> None:
        for (name, allowed), choice in zip(_ALLOWED.items(), choices, strict=True):
            setattr(self, name, _checked(choice, 1, allowed, dialect))


def _checked(value: Value, position: int, allowed: Mapping[str, Value] | range, dialect: Dialect) -> Value:
    if isinstance(allowed, range):
        integer = check_small_integer(value, position, dialect)
        if integer not in allowed:
            # Lua CJSON blames the first argument, whichever it was.
            raise ArgumentError(1, f"expected integer between {allowed[0]} and {allowed[-1]}")
        return integer
    if type(value) is Boolean:
        return value
    choice = check_string(value, position, dialect).partition("\0")[0]
    if choice not in allowed:
        raise ArgumentError(position, f"invalid option '{choice}'")
    return allowed[choice]


def _add_function(function_name: str, *names: str) -> None:
    def configure(dialect: Dialect, function: Native, *values: Value) -> Results:
        if len(values) > len(names):
            raise ArgumentError(len(names) + 1, "found too many arguments")
        for position, (name, value) in enumerate(zip(names, values, strict=False), 1):
            if value is not None:
                setattr(function.payload, name, _checked(value, position, _ALLOWED[name], dialect))
        current = tuple(getattr(function.payload, name) for name in names)
        return current if len(current) > 1 else current[0]

    configure.__name__ = function_name
    library.function(configure)


_add_function("encode_sparse_array", "sparse_convert", "sparse_ratio", "sparse_safe")
for _name in _ALLOWED:
    if not _name.startswith("sparse_"):
        _add_function(_name, _name)
