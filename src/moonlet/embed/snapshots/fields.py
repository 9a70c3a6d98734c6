"""Checking an object's fields against the annotations of the function that takes them.

An annotation is a class, `Value`, `Function`, `Results`, `Count`, `X | None`, `list[X]` or `tuple[X, ...]`. A class
with a method `restored` is made by that from a list. Parameters annotated `Reader`, `State` or `Depth` are supplied.
"""

from __future__ import annotations

from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

from moonlet.runtime.stack.readers import has_rest_parameter
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, TYPE_NAMES, Closure, Native, Realm, Thread

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from moonlet.embed.snapshots.reader import Reader

    Check: TypeAlias = Callable[[Reader, Any], Any]

# No real count comes near it, and from here none can grow out of an integer.
GREATEST_COUNT = 2**62
VALUE_TYPES = frozenset({*TYPE_NAMES, NodeTable})
SUPPLIED: dict[str, Callable[[Reader], object]] = {
    "Reader": lambda reader: reader,
    "State": attrgetter("state"),
    "Depth": attrgetter("state.stack.no_room"),
}
_CLASSES: dict[str, Iterable[type]] = {
    "Value": VALUE_TYPES,
    "Function": (Closure, Native),
    "Table": (Table, NodeTable),
    **{cls.__name__: (cls,) for cls in (int, float, str, Closure, Native, Realm, Thread)},
}


def require(condition: object, problem: str = "a field has the wrong type") -> None:
    if not condition:
        raise ValueError(problem)


def are_values(fields: Iterable[object]) -> bool:
    return VALUE_TYPES.issuperset(map(type, fields))


def saved(item: Any) -> object:
    """The field from which its annotation gives `item` back."""
    if type(item) is list or type(item) is tuple:
        return [*map(saved, item)]
    return saved(item.saved()) if hasattr(type(item), "saved") else item


def annotations_of(function: Callable[..., object]) -> tuple[list[str], str | None]:
    """Those of its positional parameters, and that of `*rest`."""
    code, annotations = function.__code__, function.__annotations__
    names = [name for name in code.co_varnames[: code.co_argcount] if name in annotations]
    return [annotations[name] for name in names], (
        annotations[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]] if has_rest_parameter(code) else None
    )


def arguments_for(
    function: Callable[..., object], reader: Reader, fields: Sequence[object], skipped: int = 0
) -> list[Any]:
    """For all but its first parameters, which are `skipped`."""
    supplied, checks, rest = _plan(function, skipped)
    require(len(fields) == len(checks) or (rest and len(fields) > len(checks)), "it has the wrong number of fields")
    arguments = [supply(reader) for supply in supplied]
    arguments += [check(reader, field) for check, field in zip(checks, fields, strict=False)]
    return arguments if rest is None else arguments + [rest(reader, field) for field in fields[len(checks) :]]


@cache
def _plan(
    function: Callable[..., object], skipped: int
) -> tuple[list[Callable[[Reader], object]], list[Check], Check | None]:
    annotations, rest = annotations_of(function)
    names = function.__globals__
    return (
        [SUPPLIED[each] for each in annotations[skipped:] if each in SUPPLIED],
        [_check_for(each, names) for each in annotations[skipped:] if each not in SUPPLIED],
        None if rest is None else _check_for(rest, names),
    )


def take(field: Any) -> list[Any]:
    """The items of a list. It serves only once, or a small snapshot could stand for a huge state."""
    require(type(field) is list)
    items = field[:]
    field.clear()
    return items  # type: ignore[no-any-return]


def _check_for(annotation: str, names: dict[str, Any]) -> Check:
    if annotation.endswith(" | None"):
        inner = _check_for(annotation.removesuffix(" | None"), names)
        return lambda reader, field: None if field is None else inner(reader, field)
    if annotation.startswith(("list[", "tuple[")):
        sequence = list if annotation.startswith("list[") else tuple
        item = _check_for(annotation.partition("[")[2][:-1].removesuffix(", ..."), names)
        return lambda reader, field: sequence([item(reader, each) for each in take(field)])
    if annotation in _SPECIAL:
        return _SPECIAL[annotation]
    classes = tuple(_CLASSES.get(annotation) or (names[annotation],))
    if (restored := getattr(classes[0], "restored", None)) is not None:
        return lambda reader, field: restored(*arguments_for(restored, reader, take(field)))

    def check(reader: Reader, field: object) -> object:
        require(isinstance(field, classes))
        return field

    return check


def _check_count(reader: Reader, field: object) -> object:
    require(type(field) is int and 0 <= field <= GREATEST_COUNT)
    return field


def check_flag(reader: Reader, field: object) -> bool:
    require(field is TRUE or field is FALSE or type(field) is bool)
    return field is TRUE or field is True


def _check_results(reader: Reader, field: object) -> object:
    values = tuple(take(field)) if type(field) is list else (field,)
    require(are_values(values))
    return values if type(field) is list else field


_SPECIAL: dict[str, Check] = {
    "Count": _check_count,
    "bool": check_flag,
    "Results": _check_results,
    "object": lambda reader, field: field,
}
