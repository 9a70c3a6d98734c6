"""What a type looks like from Lua. Shapes guide the reading of tables and describe types. They check nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from moonlet.compiler.lexer import string_literal
from moonlet.embed import handles

_HANDLES = {
    handles.Table: "table",
    handles.Function: "function",
    handles.Coroutine: "thread",
    handles.LightUserdata: "lightuserdata",
}


class Shape:
    @cached_property
    def options(self) -> Sequence[Shape]:
        """What it can be, with no `Named` or `Either` among them."""
        found: dict[Shape, None] = {}
        pending: list[Shape] = [self]
        while pending:
            if (shape := pending.pop()) not in found:
                found[shape] = None
                pending += reversed(shape.branches())
        return [shape for shape in found if not isinstance(shape, (Named, Either))]

    def branches(self) -> Sequence[Shape]:
        return ()

    @cached_property
    def tables(self) -> Sequence[Array | Record]:
        return [option for option in self.options if isinstance(option, (Array, Record))]

    @cached_property
    def takes_nil(self) -> bool:
        return NIL in self.options or ANY in self.options

    def takes_handle_to(self, kind: type) -> bool:
        return kind in self._classes

    @cached_property
    def _classes(self) -> Sequence[type]:
        return [option.kind for option in self.options if isinstance(option, Instance)]

    @cached_property
    def formats(self) -> str:
        """A note such as "(date-time)", for strings that must have a form."""
        return " ".join(f"({each.format})" for each in self.options if isinstance(each, Simple) and each.format)

    @cached_property
    def mistakes_boolean_for_number(self) -> bool:
        """To pydantic a bool is an int."""
        choices = {type(value) for option in self.options if isinstance(option, Choice) for value in option.values}
        if BOOLEAN in self.options or ANY in self.options or bool in choices:
            return False
        return INTEGER in self.options or NUMBER in self.options or int in choices or float in choices

    @cached_property
    def takes_only_bytes(self) -> bool:
        return BYTES in self.options and STRING not in self.options

    @cached_property
    def is_ambiguous(self) -> bool:
        """Whether pydantic tries a table against several of its options."""
        with_tables = [branch for branch in self.branches() if branch.tables]
        is_untagged = isinstance(self, Either) and not self.is_tagged
        return (is_untagged and len(with_tables) > 1) or any(branch.is_ambiguous for branch in with_tables)


@dataclass(eq=False)
class Simple(Shape):
    """`name` is its type in Lua. `format` is JSON Schema's, such as "date-time"."""

    name: str
    format: str = ""


ANY, NIL, BOOLEAN, INTEGER, NUMBER = map(Simple, ("any", "nil", "boolean", "integer", "number"))
STRING, BYTES, FUNCTION = map(Simple, ("string", "string", "function"))


@dataclass(eq=False)
class Choice(Shape):
    values: Sequence[Any]


@dataclass(eq=False)
class Instance(Shape):
    """An object that crosses as itself."""

    kind: type


@dataclass(eq=False)
class Array(Shape):
    """A list has only `rest`, and a tuple of fixed length only `leading`."""

    leading: Sequence[Shape]
    rest: Shape | None

    def member(self, index: Any) -> Shape | None:
        """`index` counts from 0."""
        return self.leading[index] if index < len(self.leading) else self.rest


@dataclass(eq=False)
class Field:
    shape: Shape
    is_required: bool = True
    description: str = ""
    default: Any = None
    bounds: str = ""


@dataclass(eq=False)
class Record(Shape):
    """A dict has only `keys` and `rest`. `kind` is the class of any other.

    `other_keys` may be in a table too. Each stands for a field, or for None if it is to be dropped.
    """

    fields: dict[str, Field]
    keys: Shape = STRING
    rest: Shape | None = None
    kind: type | None = None
    other_keys: dict[str, str | None] = field(default_factory=dict)

    def member(self, key: Any) -> Shape | None:
        return self.fields[key].shape if key in self.fields else self.rest

    @cached_property
    def required(self) -> dict[str, Shape]:
        return {name: field.shape for name, field in self.fields.items() if field.is_required}


@dataclass(eq=False)
class Either(Shape):
    """If it `is_tagged`, a field tells pydantic which one to try."""

    choices: Sequence[Shape]
    is_tagged: bool = False

    def branches(self) -> Sequence[Shape]:
        return self.choices


@dataclass(eq=False)
class Named(Shape):
    """A class or an alias. Its `shape` may contain it, so that is set afterwards."""

    name: str
    kind: type | None
    shape: Shape = field(default=ANY, repr=False)

    def branches(self) -> Sequence[Shape]:
        return (self.shape,)


def spell(shape: Shape, name_of: Callable[[Named | Instance], str]) -> list[str]:
    """Its alternatives, as the Lua language server writes them."""

    def whole(part: Shape) -> str:
        return "|".join(spell(part, name_of))

    match shape:
        case Simple():
            return [shape.name]
        case Choice():
            return [*map(literal, shape.values)]
        case Instance() if shape.kind in _HANDLES:
            return [_HANDLES[shape.kind]]
        case Named() | Instance():
            return [name_of(shape)]
        case Either():
            return list({text: None for choice in shape.choices for text in spell(choice, name_of)})
        case Array(leading=[], rest=Shape() as rest):
            return [f"({whole(rest)})[]" if "|" in whole(rest) else f"{whole(rest)}[]"]
        case Array(leading=[_, *_], rest=None):
            return [f"[{', '.join(map(whole, shape.leading))}]"]
        case Record(rest=Shape() as rest) if not shape.fields:
            return [f"table<{whole(shape.keys)}, {whole(rest)}>"]
    return ["table"]


def literal(value: Any) -> str:
    """A constant as Lua writes it, on one line."""
    if isinstance(value, str):
        return string_literal(value)
    return "nil" if value is None else str(value).lower() if isinstance(value, (int, float)) else "any"
