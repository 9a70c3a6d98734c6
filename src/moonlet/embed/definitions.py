"""A state's typed functions and exposed classes, in the annotation format of the Lua language server."""

from __future__ import annotations

import inspect
import re
import sys
from collections import deque
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING, Any, ClassVar, get_args, get_origin

from moonlet.compiler.lexer import is_name
from moonlet.embed import handles
from moonlet.embed.callbacks import Guest, declaration_of
from moonlet.embed.copying import entries_of
from moonlet.embed.validation.annotations import resolve
from moonlet.embed.validation.kinds import kind_of
from moonlet.embed.validation.shapes import ANY, Field, Instance, Named, Record, Shape, literal, spell
from moonlet.embed.validation.signatures import UNUSABLE_ANNOTATION, Parameter, Signature
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Native, Userdata, Value

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.embed.conversion import Conversion
    from moonlet.embed.host import Host
    from moonlet.embed.objects import Listing

    Path = tuple[str | int, ...]

# A script can put anything among the globals.
_DEEPEST_SEARCH, _LONGEST_KEY = 8, 200
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_BUILT_IN_TYPES = "any boolean function integer lightuserdata nil number string table thread unknown userdata"
_OPERATORS = ("add", "sub", "mul", "div", "mod", "pow", "idiv", "band", "bor", "bxor", "shl", "shr", "concat")
_UNARY_OPERATORS = ("unm", "bnot", "len")


def describe(host: Host, conversion: Conversion, env: handles.Table) -> str:
    if not isinstance(env, handles.Table):
        raise TypeError(f"env must be a Table, not {type(env).__name__}")
    return host.perform(lambda: _Writer(host, conversion).write(list(_guests_in(host, conversion.to_lua(env)))))


def _guests_in(host: Host, root: Table) -> Iterator[tuple[Path, Guest]]:
    """The host's objects and functions. A table that has several names goes by the shortest."""
    pending: deque[tuple[Path, Table]] = deque([((), root)])
    seen = {id(root), id(raw_get(root, "package"))}  # What is in there has no name as a global.
    while pending:
        path, table = pending.popleft()
        entries = [entry for entry in entries_of(host.state, table) if _can_be_shown(entry[0])]
        host.state.charge(1 + len(entries))
        for key, value in sorted(entries, key=lambda entry: (type(entry[0]) is str, entry[0])):
            name = host.converter.describe(key) if type(key) is str else key
            if type(value) in (Native, Userdata) and type(value.payload) is Guest:
                yield (*path, name), value.payload
            elif isinstance(value, Table) and id(value) not in seen and len(path) < _DEEPEST_SEARCH:
                seen.add(id(value))
                pending.append(((*path, name), value))


def _can_be_shown(key: Value) -> bool:
    return type(key) is int or (type(key) is str and len(key) <= _LONGEST_KEY)


class _Writer:
    """It makes blocks of lines. A type gets its name when it is first mentioned, and its block later."""

    def __init__(self, host: Host, conversion: Conversion) -> None:
        self._state = host.state
        self._guests = conversion.guests
        self._stand_ins = conversion.stand_ins
        self._taken = set(_BUILT_IN_TYPES.split())
        self._names: dict[object, str] = {kind: _new_name(kind.__name__, self._taken) for kind in self._guests.classes}
        self._undefined: deque[Named] = deque()
        self._mentioned: set[Named] = set()

    def write(self, found: list[tuple[Path, Guest]]) -> str:
        blocks = [block for kind, each in self._guests.classes.items() for block in self._exposed(kind, each.listing)]
        tables: set[Path] = set()
        for path, guest in sorted(found, key=lambda each: [*map(str, each[0])]):
            if guest.tool is not None:
                block = self._function(path, guest.tool.signature, is_typed=True)
            elif (exposed := self._guests.exposed_as(type(guest.target))) is not None:
                block = [f"---@type {self._names[exposed.kind]}", f"{_variable(path)} = nil"]
            else:
                continue
            for outer in (path[:length] for length in range(1, len(path))):
                if outer not in tables:
                    tables.add(outer)
                    blocks.append([f"{_variable(outer)} = {{}}"])
            self._state.charge(len(block), sum(map(len, block)))
            blocks.append(block)
        return "\n\n".join(map("\n".join, [["---@meta"], *self._types(), *blocks])) + "\n"

    def _spelling(self, shape: Shape, is_typed: bool = True) -> list[str]:
        """Only a typed function makes data of objects. Elsewhere they are userdata."""

        def name_of(named: Named | Instance) -> str:
            kind = named.kind
            if kind is not None and (exposed := self._guests.exposed_as(kind)) is not None:
                return self._names[exposed.kind]
            is_object = kind is not None and not issubclass(kind, (dict, tuple, int, float, str))
            if isinstance(named, Instance) or (is_object and not is_typed):
                return "any" if kind and self._stand_ins.conversion_for(kind) else "userdata"
            if (key := (kind, named.name)) not in self._names:
                self._names[key] = _new_name(named.name, self._taken)
            if named not in self._mentioned:
                self._mentioned.add(named)
                self._undefined.append(named)
            return self._names[key]

        return spell(shape, name_of) if is_typed or not shape.formats else ["any"]

    def _member(self, tag: str, name: str, field: Field, is_typed: bool = True) -> str:
        """A line for a field or a parameter."""
        spelling = self._spelling(field.shape, is_typed)
        is_optional = name != "..." and ("nil" in spelling or not field.is_required)
        types = [each for each in spelling if not (is_optional and each == "nil")] or ["nil"]
        notes = [" ".join(_UNPRINTABLE.sub(" ", field.description).split())]
        notes += [field.shape.formats, field.bounds] if is_typed else []
        if isinstance(default := getattr(field.default, "value", field.default), (str, int, float)):
            notes.append(f"(default {literal(default)})")
        note = " ".join(filter(None, notes))
        return f"---@{tag} {name}{'?' * is_optional} {'|'.join(types)}{f' # {note}' if note else ''}"

    def _types(self) -> list[list[str]]:
        """A model may have more fields as a result than as an argument, so the mentions of a class are merged."""
        heads: dict[str, list[str]] = {}
        fields: dict[str, dict[str, tuple[bool, str]]] = {}
        while self._undefined:
            named = self._undefined.popleft()
            name, shape = self._names[named.kind, named.name], named.shape
            comment = _comment(_own_doc(named.kind))
            if not (isinstance(shape, Record) and named.kind is not None and (shape.fields or not shape.rest)):
                heads.setdefault(name, [*comment, f"---@alias {name} {'|'.join(self._spelling(shape))}"])
                continue
            heads.setdefault(name, [*comment, f"---@class {name}"])
            lines = fields.setdefault(name, {})
            for key, field in shape.fields.items():
                if key not in lines or (lines[key][0] and not field.is_required):
                    lines[key] = field.is_required, self._member("field", _field_name(key), field)
            if shape.rest is not None:
                lines[""] = False, self._member("field", "[string]", Field(shape.rest))
        return [[*head, *(line for _, line in fields.get(name, {}).values())] for name, head in heads.items()]

    def _function(self, path: Path, signature: Signature | None, is_typed: bool, is_method: bool = False) -> list[str]:
        lines, names = [], ["..."]
        if signature is not None:
            taken = {"self"} if is_method else set()
            fixed = [each for each in (*signature.positional, signature.options) if each is not None]
            parameters = {_new_name(each.name, taken): each for each in fixed}
            if signature.rest is not None:
                parameters["..."] = signature.rest
            lines, names = _comment(signature.doc), list(parameters)
            for name, parameter in parameters.items():
                lines.append(self._member("param", name, _as_field(parameter, signature), is_typed))
            for kind in signature.results():
                lines.append(f"---@return {'|'.join(self._spelling(kind.shape_of_result, is_typed))}")
        if not all(map(is_name, path)):
            return [*lines, f"{_variable(path)} = function({', '.join(['self'] * is_method + names)}) end"]
        return [*lines, f"function {(':' if is_method else '.').join(map(str, path))}({', '.join(names)}) end"]

    def _exposed(self, kind: type, listing: Listing) -> Iterator[list[str]]:
        name = self._names[kind]
        lines = [*_comment(_own_doc(kind)), f"---@class {name}"]
        for attribute in sorted(listing.readable):
            shape, doc = _attribute(kind, attribute)
            access = "" if attribute in listing.writable or attribute in listing.shared else " (read-only)"
            lines.append(self._member("field", _field_name(attribute), Field(shape, True, doc + access), False))
        lines += [f"---@operator {event}(any): any" for event in _OPERATORS if f"__{event}" in listing.metamethods]
        lines += [f"---@operator {event}: any" for event in _UNARY_OPERATORS if f"__{event}" in listing.metamethods]
        # In a block, because a chunk can have only so many locals, and this one must not hide a global.
        yield ["do", *lines, f"local {name} = {{}}"]
        for method, function in sorted(listing.methods.items()):
            declaration = declaration_of(function)
            signature = _untyped_signature(kind, method) if declaration is None else declaration.signature_of(function)
            yield self._function((name, method), signature, is_typed=declaration is not None, is_method=True)
        yield ["end"]


def _as_field(parameter: Parameter, signature: Signature) -> Field:
    shape, make_default = parameter.kind.shape, parameter.make_default
    if parameter is signature.options:
        [record] = shape.tables or [Record({})]
        assert isinstance(record, Record)
        return Field(shape, not all(each.takes_nil for each in record.required.values()))
    return Field(
        shape, make_default is None, parameter.description, make_default and make_default(), parameter.kind.bounds
    )


def _untyped_signature(kind: type, name: str) -> Signature | None:
    member = inspect.getattr_static(kind, name, None)
    function = getattr(member, "__func__", member)
    with suppress(TypeError, ValueError):  # Only instances have it, or it is written in C.
        return Signature(function, {}, kind, not isinstance(member, staticmethod), is_lenient=True)
    return None


def _attribute(kind: type, name: str) -> tuple[Shape, str]:
    """Its type and its description: those of a property, or else as the class or its constructor annotates it."""
    member = inspect.getattr_static(kind, name, None)
    getter = member.fget if isinstance(member, property) else getattr(member, "func", None)
    sources: list[tuple[Any, str]] = [(base, name) for base in kind.__mro__] + [(kind.__init__, name)]  # type: ignore[misc]
    doc = ""
    if isinstance(member, (property, cached_property)):
        sources, doc = [(getter, "return")], inspect.getdoc(member) or ""
    for source, key in sources:
        with suppress(KeyError, *UNUSABLE_ANNOTATION):
            written = inspect.get_annotations(source)[key]
            annotation = resolve(written, vars(sys.modules[source.__module__]), {kind.__name__: kind})
            annotation = get_args(annotation)[0] if get_origin(annotation) is ClassVar else annotation
            return kind_of(annotation, {}).shape_of_result, doc
    return ANY, doc


def _own_doc(kind: type | None) -> str:
    """Not an inherited one, nor the one that `dataclass` makes up, which names fields that may not be listed."""
    doc = inspect.cleandoc(vars(kind).get("__doc__") or "") if kind is not None else ""
    is_made_up = kind is not None and (is_dataclass(kind) or issubclass(kind, tuple))
    return "" if kind and is_made_up and doc.partition("(")[0] == kind.__name__ else doc


def _comment(doc: str) -> list[str]:
    """A line that starts with @ or | would be an annotation."""
    lines = (_UNPRINTABLE.sub(" ", line).rstrip() for line in doc.splitlines())
    return ["---" + re.sub(r"^([\s-]*)([@|])", r"\1\\\2", line) for line in lines]


def _new_name(wanted: str, taken: set[str]) -> str:
    base = re.sub(r"\W+", "_", wanted.rstrip("]"), flags=re.ASCII)
    base = base if is_name(base) else f"{base}_" if base[:1].isalpha() else f"_{base}"
    name = next(each for each in chain([base], (f"{base}_{number}" for number in count(2))) if each not in taken)
    taken.add(name)
    return name


def _field_name(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else f"[{literal(key)}]"


def _variable(path: Path) -> str:
    text = "".join(f".{key}" if is_name(key) else f"[{literal(key)}]" for key in path)
    return text[1:] if is_name(path[0]) else "_G" + text
