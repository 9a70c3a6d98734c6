"""One message, in Lua's terms, for a value that does not fit its type."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from pydantic_core import ErrorDetails

from moonlet.compiler.lexer import is_name
from moonlet.embed import handles
from moonlet.embed.validation.reading import Unreadable, best_layouts, member_of
from moonlet.embed.validation.shapes import ANY, Array, Choice, Either, Instance, Named, Record, Shape, literal, spell

_LONGEST_SHOWN = 40
_UNKNOWN_FIELD = ("extra_forbidden", "unexpected_keyword_argument", "invalid_key")
_WRONG_VALUE = ("literal_error", "enum", "is_instance_of", "none_required", "int_from_float")
_NOT_PARSED = ("int_parsing", "float_parsing", "bool_parsing")
_LUA_TYPES = (
    (bool, "boolean"),
    ((int, float), "number"),
    ((str, bytes), "string"),
    ((dict, list, handles.Table), "table"),
    (handles.Coroutine, "thread"),
)


def explain_refusal(root: str, refusal: Unreadable) -> str:
    return _at(root, refusal.path, refusal.problem or _expected(refusal.shape, refusal.value))


def explain_errors(root: str, errors: list[ErrorDetails], shape: Shape, data: Any) -> str:
    """Follow the data to one of the errors. Their places have keys, and the names of the options of unions."""
    path: list[Any] = []
    depth = 1
    while deeper := [error for error in errors if len(error["loc"]) > depth]:
        layouts = _layouts(shape, data)
        step = deeper[0]["loc"][depth]
        key = _key_for(step, data)
        if key is not None or _is_missing(deeper[0], depth):
            # A misspelt field is both unknown and missing, and the first says more.
            unknown = (each for each in deeper if each["type"] in _UNKNOWN_FIELD and len(each["loc"]) == depth + 1)
            if (error := next(unknown, None)) is not None:
                return _at(root, path, _unknown_field(error["loc"][depth], layouts))
            slot = step if key is None else key
            path.append(slot + 1 if type(data) is list and type(slot) is int else slot)
            shape, data = member_of(layouts, slot), None if key is None else data[key]
        elif step == "[key]":
            return _at(root, path, f"bad key: {_sentence(deeper[0])}")
        else:
            step = _nearest_option(deeper, depth)
        errors = [error for error in deeper if error["loc"][depth] == step]
        depth += 1
    if errors[0]["type"].startswith("union_tag") and (tag := _tag_of(shape)) is not None:
        if type(data) is dict:
            path, shape, data = [*path, tag], member_of(shape.tables, tag), data.get(tag)
        return _at(root, path, _expected(shape, data))
    return _at(root, path, _problem(errors[0], shape, data))


def _layouts(shape: Shape, data: Any) -> Sequence[Array | Record]:
    if type(data) is list:
        return best_layouts([each for each in shape.tables if isinstance(each, Array)], {}, len(data), len(data))
    return best_layouts(shape.tables, data, len(data), None) if type(data) is dict else ()


def _key_for(step: Any, data: Any) -> Any:
    """None if `step` is not in `data`. Pydantic writes any key but an integer or valid text in a way of its own."""
    if type(data) is list:
        return step if type(step) is int and step < len(data) else None
    if type(data) is not dict:
        return None
    return step if step in data else next((key for key in data if _as_step(key) == step), None)


def _as_step(key: Any) -> str:
    return key.encode(errors="surrogatepass").decode(errors="replace") if isinstance(key, str) else repr(key)


def _tag_of(shape: Shape) -> str | None:
    """The field by which the options of a tagged union differ."""
    tags = [
        [name for name, field in each.fields.items() if isinstance(field.shape, Choice)]
        for each in shape.tables
        if isinstance(each, Record)
    ]
    return next((name for names in tags for name in names if all(name in others for others in tags)), None)


def _is_missing(error: ErrorDetails, depth: int) -> bool:
    return error["type"].startswith("missing") and len(error["loc"]) == depth + 1


def _nearest_option(errors: list[ErrorDetails], depth: int) -> Any:
    """Of a union: one that the value has the type and the tags of, with the fewest errors."""
    distances: dict[Any, list[int]] = {}
    for error in errors:
        distance = distances.setdefault(error["loc"][depth], [0, 0, 0])
        distance[0] += len(error["loc"]) == depth + 1 and _is_of_wrong_type(error)
        distance[1] += len(error["loc"]) == depth + 2 and error["type"] == "literal_error"
        distance[2] += 1
    return min(distances, key=distances.__getitem__)


def _is_of_wrong_type(error: ErrorDetails) -> bool:
    return error["type"].endswith("_type") or error["type"] in (*_WRONG_VALUE, *_NOT_PARSED)


def _problem(error: ErrorDetails, shape: Shape, value: Any) -> str:
    if (_is_of_wrong_type(error) or error["type"].startswith("missing")) and shape is not ANY:
        return _expected(shape, value)
    return _sentence(error) if type(value) in (list, dict) else f"{_sentence(error)}, got {_shown(value)}"


def _sentence(error: ErrorDetails) -> str:
    text = error["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ").removeprefix("Input ")
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def _expected(shape: Shape, value: Any) -> str:
    wanted = " or ".join(text for text in spell(_opened(shape), _name_in_message) if text != "nil") or "nil"
    got = _shown(value)
    if type(value) is dict and value and any(isinstance(each, Array) for each in shape.tables):
        odd_keys = (key for key in value if type(key) is not int or not 0 < key <= len(value))
        got += f" with the key {_constant(next(odd_keys, 1))}"
    return f"{f'{wanted} {shape.formats}'.rstrip()} expected, got {got}"


def _opened(shape: Shape) -> Shape:
    """With the values of an enumeration, or the meaning of an alias, in place of its name."""
    if isinstance(shape, Named) and not shape.tables:
        return _opened(shape.shape)
    return Either([*map(_opened, shape.choices)]) if isinstance(shape, Either) else shape


def _name_in_message(shape: Named | Instance) -> str:
    if isinstance(shape, Instance):
        return shape.kind.__name__
    return shape.name if shape.tables else "|".join(spell(shape.shape, _name_in_message))


def _unknown_field(key: Any, layouts: Sequence[Array | Record]) -> str:
    names = list(
        {name: None for layout in layouts if isinstance(layout, Record) for name in layout.fields if name != key}
    )
    problem = f"unknown field {_constant(key)}"
    if similar := get_close_matches(str(key)[:_LONGEST_SHOWN], names, n=1):
        return f"{problem}; did you mean {literal(similar[0])}?"
    return f"{problem}; the fields are {', '.join(names)}" if names else problem


def _shown(value: Any) -> str:
    if value is None:
        return "nil"
    other = "function" if callable(value) else type(value).__name__
    name = next((name for kinds, name in _LUA_TYPES if isinstance(value, kinds)), other)
    return f"{name} {_constant(value)}" if name in ("boolean", "number", "string") else name


def _constant(value: Any) -> str:
    if isinstance(value, bytes):
        value = value[: _LONGEST_SHOWN + 1].decode(errors="surrogateescape")
    if isinstance(value, str) and len(value) > _LONGEST_SHOWN:
        return literal(value[:_LONGEST_SHOWN] + "...")
    return literal(value) if isinstance(value, (str, int, float)) else _shown(value)


def _at(root: str, path: Sequence[Any], problem: str) -> str:
    steps = (f".{key}" if is_name(key) and len(key) <= _LONGEST_SHOWN else f"[{_constant(key)}]" for key in path)
    place = (root + "".join(steps)).removeprefix(".")
    return f"{place}: {problem}" if place else problem
