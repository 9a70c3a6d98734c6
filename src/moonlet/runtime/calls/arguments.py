"""The checks on the arguments of native functions. Their messages come from here and nowhere else."""

from __future__ import annotations

from moonlet.runtime.calls.coercions import to_integer, to_number, to_string
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.tables.metatables import described_type
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, LightUserdata, Native, Thread, Value, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.values.natives import Check

    Number: TypeAlias = int | float
    Function: TypeAlias = Closure | Native
else:
    Number = Function = object

ABSENT: Value = object()


def _type_of_argument(value: Value, dialect: Dialect) -> str:
    if value is ABSENT:
        return "no value"
    is_light = type(value) is LightUserdata and dialect.has_type_names
    return "light userdata" if is_light else described_type(value, dialect)


def wrong_type(value: Value, position: int, expected: str, dialect: Dialect) -> ArgumentError:
    return ArgumentError(position, f"{expected} expected, got {_type_of_argument(value, dialect)}")


def check_string(value: Value, position: int, dialect: Dialect) -> str:
    text = to_string(value, dialect)
    if text is None:
        raise wrong_type(value, position, "string", dialect)
    return text


def check_integer(value: Value, position: int, dialect: Dialect) -> int:
    integer = to_integer(value, dialect)
    if integer is None:
        check_number(value, position, dialect)
        raise ArgumentError(position, "number has no integer representation")
    return integer


def small_integer(integer: int) -> int:
    """For a stack level or a variable's index, of which C reads only the low 32 bits."""
    return (integer + 2**31) % 2**32 - 2**31


def check_small_integer(value: Value, position: int, dialect: Dialect) -> int:
    return small_integer(check_integer(value, position, dialect))


def check_float(value: Value, position: int, dialect: Dialect) -> float:
    number = to_number(value, dialect)
    if number is None:
        raise wrong_type(value, position, "number", dialect)
    return float(number)


def check_number(value: Value, position: int, dialect: Dialect) -> int | float:
    """Only a real integer stays one: a string that spells one becomes a float."""
    return value if type(value) is int else check_float(value, position, dialect)


def check_present(value: Value, position: int, dialect: Dialect) -> Value:
    if value is ABSENT:
        raise ArgumentError(position, "value expected")
    return value


def check_thread(value: Value, position: int, dialect: Dialect) -> Thread:
    if type(value) is not Thread:
        raise ArgumentError(position, dialect.not_a_coroutine.format(type=_type_of_argument(value, dialect)))
    return value


def _instance_check(name: str, *classes: type) -> Check:
    def check(value: Value, position: int, dialect: Dialect) -> Value:
        if not isinstance(value, classes):
            raise wrong_type(value, position, name, dialect)
        return value

    return check


check_table = _instance_check("table", Table)
check_function = _instance_check("function", Closure, Native)
# By annotation: the classes that need no further check, and the check for anything else.
KINDS: dict[str, tuple[tuple[type, ...], Check]] = {
    "str": ((str,), check_string),
    "int": ((int,), check_integer),
    "float": ((float,), check_float),
    "Number": ((int, float), check_number),
    "Table": ((Table,), check_table),
    "Function": ((Closure,), check_function),
    "Thread": ((Thread,), check_thread),
    "Value": ((), check_present),
    "bool": ((), lambda value, *_: value is not ABSENT and is_true(value)),
}
