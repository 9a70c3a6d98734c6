"""The Python data that a state holds for the host, in a snapshot: a task's request, or a module yet to be required.

Plain data is saved as it is, a handle as its Lua value, and anything else by its name.
"""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any

from moonlet.embed import handles
from moonlet.embed.host import Handle
from moonlet.embed.snapshots.fields import require
from moonlet.embed.snapshots.graph import Schema, Unsavable
from moonlet.embed.snapshots.names import Named, field_as_text, is_named, named_container, text_as_field
from moonlet.embed.wrappers import Shared, Styled
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.values import TRUE, TYPE_NAMES, LightUserdata

if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

schema = Schema()

_HANDLES = {
    "table": handles.Table,
    "function": handles.Function,
    "thread": handles.Coroutine,
    "userdata": handles.Userdata,
}
_UNMADE = object()
_MOST_PARTS_OF_A_KEY = 256


class Datum:
    """A Python value in the graph. When it is read, `value` is made from the `form` and the `parts`."""

    __slots__ = ("form", "parts", "value")
    form: str
    parts: tuple[Any, ...]

    def __init__(self, value: Any) -> None:
        self.value = value


def datum_for(writer: Writer, value: object) -> Datum:
    memo = writer.memos["data"]
    if id(value) not in memo:
        memo[id(value)] = Datum(value)
    datum: Datum = memo[id(value)]
    return datum


@schema.describes(Datum)
def _describe(writer: Writer, datum: Datum) -> Description:
    value, kind = datum.value, type(datum.value)
    fields: tuple[object, ...]
    if value is None or kind is float or kind is bool:
        fields = kind.__name__ if value is not None else "none", value
    elif kind is int or kind is str or kind is bytes:
        text = hex(value) if kind is int else text_as_field(value) if kind is str else value.decode("latin-1")
        fields = kind.__name__, text
    elif isinstance(value, Handle) and value._host is writer.host:
        fields = "handle", value._value
    elif is_named(writer, value):
        fields = "object", Named(value)
    elif kind is list or kind is tuple or (kind is dict and all(map(_parts_of_key, value))):
        parts = chain.from_iterable(value.items()) if kind is dict else value
        fields = kind.__name__, *[datum_for(writer, part) for part in parts]
    elif kind is Shared:
        fields = "shared", named_container(writer, value.container)
    elif kind is Styled and value.simplify is None:
        fields = "exact", datum_for(writer, value.value)
    else:
        if kind is dict and not writer.is_fork:
            check_keys_to_save(value, "a dict")
        fields = "object", Named(value)
    return "datum", fields


def check_keys_to_save(keys: Iterable[object], holder: str) -> None:
    if not all(map(_parts_of_key, keys)):
        raise Unsavable(f"{holder} with a key of more than {_MOST_PARTS_OF_A_KEY} parts")


def _parts_of_key(key: object) -> list[object] | None:
    """All that hashing it reads. None if that is too much, since Python does so with no bound on time or recursion."""
    parts = [key]
    for part in parts:
        if type(part) is tuple:
            if len(parts) + len(part) > _MOST_PARTS_OF_A_KEY:
                return None
            parts += part
    return parts


@schema.fills("datum", Datum)
def _fill(datum: Datum, form: str, *parts: object) -> None:
    datum.form, datum.parts = form, parts
    datum.value = _UNMADE


def value_of(reader: Reader, root: Datum) -> Any:
    """A tuple is made after its parts. A list or a dict is made empty at once, since it can be in a cycle."""
    waiting: list[Datum] = [root]
    empty: list[Datum] = []
    begun: set[Datum] = set()
    unfilled: list[Datum] = []
    while waiting or empty:
        if not waiting:
            unfilled.append(empty.pop())
            waiting += unfilled[-1].parts
            continue
        datum = waiting[-1]
        require(type(datum) is Datum)
        if datum.value is not _UNMADE:
            waiting.pop()
        elif datum.form in ("list", "dict"):
            datum.value = [] if datum.form == "list" else {}
            empty.append(datum)
        elif datum.form in ("tuple", "exact") and datum not in begun:
            begun.add(datum)
            waiting += datum.parts
        else:
            datum.value = _make(reader, datum.form, datum.parts)
    for datum in unfilled:
        values = [part.value for part in datum.parts]
        if datum.form == "list":
            datum.value += values
        else:
            for key, value in zip(values[::2], values[1::2], strict=True):
                check_python_key(reader, key)
                datum.value[key] = value
    return root.value


def check_python_key(reader: Reader, key: object) -> None:
    parts = _parts_of_key(key)
    require(parts is not None, "a key is too large")
    for part in parts or ():
        if type(part) is int:
            reader.state.meter.charge(part.bit_length() // (8 * BYTES_PER_STEP))
        elif type(part) is not tuple:
            require(_is_hashable(part), "a key is a container")
    reader.state.meter.check_clock()


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError as error:
        pass_on_interruption(error)
        return False
    return True


def _make(reader: Reader, form: str, parts: tuple[Any, ...]) -> Any:
    if form in ("tuple", "exact"):
        require(all(type(part) is Datum and part.value is not _UNMADE for part in parts), "a tuple holds itself")
        values = tuple([part.value for part in parts])
        if form == "tuple":
            return values
        # Each use of a chain of wrappers would go all the way down it.
        return values[0] if type(values[0]) is Styled else Styled(values[0], is_exact=True)
    (part,) = parts
    if type(part) is str and form != "str":
        reader.pay(len(part))
    match form, part:
        case ("none", None) | ("float", float()):
            return part
        case "bool", _:
            return part is True or part is TRUE
        case "int", str():
            return int(part, 16)
        case "str", str():
            return field_as_text(reader, part)
        case "bytes", str():
            return part.encode("latin-1")
        case "object", Named():
            return part.target
        case "shared", Named():
            return Shared(part.shared_container())
        case "handle", _ if type(part) is not LightUserdata:
            return _HANDLES[TYPE_NAMES[type(part)]](reader.host, part)
    raise ValueError("it has no known form")
