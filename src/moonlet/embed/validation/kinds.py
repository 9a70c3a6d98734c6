"""An annotation, with pydantic's validator for it and its shape. The shape comes from pydantic's JSON Schema."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property, lru_cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from moonlet.embed.validation import shapes
from moonlet.embed.validation.annotations import Names, admit_typed_dicts
from moonlet.embed.validation.shapes import (
    Array,
    Choice,
    Either,
    Field,
    Instance,
    Named,
    Record,
    Shape,
    Simple,
    literal,
)

_CONFIG = ConfigDict(arbitrary_types_allowed=True)
_SIMPLE = {
    "null": shapes.NIL,
    "boolean": shapes.BOOLEAN,
    "integer": shapes.INTEGER,
    "number": shapes.NUMBER,
    "string": shapes.STRING,
    "bytes": shapes.BYTES,
    "function": shapes.FUNCTION,
}
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "minItems": "length at least {}",
    "maxItems": "length at most {}",
    "pattern": "matches the regular expression {}",
}


class Kind:
    def __init__(self, annotation: Any, names: Names) -> None:
        admit_typed_dicts(annotation, names)
        # In a tuple, because pydantic lets only a container's configuration reach a dataclass or a TypedDict.
        self._adapter: TypeAdapter[tuple[Any]] = TypeAdapter(tuple[annotation], config=_CONFIG)
        self._adapter.rebuild(_types_namespace=names)
        self.shape, self.bounds, has_own_rule = self._describe("validation")
        # A field that is unknown is more often misspelt than meant to be ignored.
        self._extra: Any = None if has_own_rule else "forbid"

    @cached_property
    def shape_of_result(self) -> Shape:
        return self._describe("serialization")[0]

    def validate(self, data: Any) -> Any:
        """The place of each error starts with 0."""
        return self._adapter.validator.validate_python((data,), extra=self._extra)[0]

    def _describe(self, mode: JsonSchemaMode) -> tuple[Shape, str, bool]:
        generator = _Generator()
        schema = generator.generate(self._adapter.core_schema, mode)
        [own] = schema["prefixItems"]
        shape = _Translator(schema.get("$defs", {}), generator.classes).shape(own)
        return shape, _bounds_of(own), generator.has_rule_for_extras


def kind_of(annotation: Any, names: Names) -> Kind:
    """Making one takes milliseconds, and a host may make its tools anew for each request."""
    try:
        # Unions are equal in any order, but that decides what an empty table is.
        place = _place_for(annotation, repr(annotation))
    except TypeError:  # It has metadata that cannot be hashed.
        place = []
    if not place:
        place.append(Kind(annotation, names))
    return place[0]


@lru_cache(maxsize=512)
def _place_for(annotation: Any, spelling: str) -> list[Kind]:
    return []


class _Generator(GenerateJsonSchema):
    """Adds what JSON has no words for. "class" is an index into `classes`."""

    def __init__(self) -> None:
        super().__init__(ref_template="{model}")
        self.classes: list[type] = []
        self.has_rule_for_extras = False

    def _of_class(self, kind: type | None, described: JsonSchemaValue) -> JsonSchemaValue:
        if kind is None:
            return described
        if kind not in self.classes:
            self.classes.append(kind)
        takes_more = "properties" in described and described.get("additionalProperties", False) is not False
        self.has_rule_for_extras |= takes_more or _config_of(kind).get("extra") == "ignore"
        return described | {"class": self.classes.index(kind)}

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return self._of_class(schema["cls"], super().model_schema(schema))

    def dataclass_schema(self, schema: Any) -> JsonSchemaValue:
        return self._of_class(schema["cls"], super().dataclass_schema(schema))

    def typed_dict_schema(self, schema: Any) -> JsonSchemaValue:
        return self._of_class(schema.get("cls"), super().typed_dict_schema(schema))

    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        return self._of_class(schema["cls"], super().enum_schema(schema))

    def is_instance_schema(self, schema: Any) -> JsonSchemaValue:
        return self._of_class(schema["cls"], {"type": "instance"})

    def callable_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "function"}

    def bytes_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "bytes"}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        keys, values = (
            self.generate_inner(schema.get(part, {"type": "any"})) for part in ("keys_schema", "values_schema")
        )
        return {"type": "object", "propertyNames": keys, "additionalProperties": values}

    def field_is_required(self, field: Any, total: bool) -> bool:
        is_always_there = self.mode == "serialization" and field["type"] != "typed-dict-field"
        return is_always_there or super().field_is_required(field, total)

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}

    def emit_warning(self, kind: Any, detail: str) -> None:
        """What JSON cannot hold is no loss here."""


class _Translator:
    def __init__(self, definitions: Mapping[str, Any], classes: list[type]) -> None:
        self._definitions = definitions
        self._classes = classes
        self._named: dict[str, Named] = {}

    def shape(self, schema: Any) -> Shape:
        match schema:
            case {"$ref": str(reference)} if reference in self._definitions:
                return self._named.get(reference) or self._define(reference)
            case {"const": value}:
                return shapes.NIL if value is None else Choice([value])
            case {"enum": values}:
                choice = Choice([value for value in values if value is not None])
                return Either([choice, shapes.NIL]) if None in values else choice
            case {"anyOf": choices} | {"oneOf": choices} | {"allOf": [_] as choices}:
                return Either([*map(self.shape, choices)], is_tagged="oneOf" in schema)
            case {"type": "instance"}:
                return Instance(self._classes[schema["class"]])
            case {"type": "array"}:
                leading = [*map(self.shape, schema.get("prefixItems", ()))]
                return Array(leading, self.shape(schema.get("items")) if "items" in schema or not leading else None)
            case {"type": "object"}:
                return self._record(schema)
            case {"type": "string", "format": str(format)}:
                return Simple("string", format)
            case {"type": str(name)}:
                return _SIMPLE.get(name, shapes.ANY)
        return shapes.ANY

    def _class_of(self, schema: Mapping[str, Any]) -> type | None:
        return self._classes[schema["class"]] if "class" in schema else None

    def _define(self, reference: str) -> Named:
        schema = self._definitions[reference]
        kind = self._class_of(schema)
        # `Box[int]` and `Box[str]` are one class. Only their references, such as "Box_int_", tell them apart.
        is_generic = bool(getattr(kind, "__parameters__", ()))
        name = reference.rstrip("_") if kind is None or is_generic else kind.__name__
        named = self._named[reference] = Named(name, kind)
        named.shape = self.shape(schema)
        return named

    def _record(self, schema: Mapping[str, Any]) -> Record:
        required = schema.get("required", ())
        members = {
            name: Field(
                self.shape(field),
                name in required,
                field.get("description", ""),
                field.get("default"),
                _bounds_of(field),
            )
            for name, field in schema.get("properties", {}).items()
        }
        rest = schema.get("additionalProperties", "properties" not in schema)
        keys = self.shape(schema.get("propertyNames", {"type": "string"}))
        kind = self._class_of(schema)
        return Record(members, keys, None if rest is False else self.shape(rest), kind, _other_keys(kind))


def _config_of(kind: type | None) -> Mapping[str, Any]:
    return getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", {})


def _other_keys(kind: type | None) -> dict[str, str | None]:
    """Fields that the class works out itself are dropped, so that a script can pass back a result."""
    keys: dict[str, str | None] = {}
    config = _config_of(kind)
    if config.get("validate_by_name", config.get("populate_by_name")):
        aliases = {name: field.validation_alias for name, field in getattr(kind, "__pydantic_fields__", {}).items()}
        keys |= {
            name: alias for name, alias in aliases.items() if isinstance(alias, str) and name not in aliases.values()
        }
    keys |= dict.fromkeys(field.alias or name for name, field in getattr(kind, "model_computed_fields", {}).items())
    if is_dataclass(kind):
        keys |= dict.fromkeys(field.name for field in fields(kind) if not field.init)
    return keys


def _bounds_of(schema: Mapping[str, Any]) -> str:
    """A note such as "(at least 1, at most 10)". A union has one only if it is one type or None."""
    options = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
    if len(options) > 1 or not options or "prefixItems" in options[0]:
        return ""
    notes = [wording.format(literal(options[0][key])) for key, wording in _BOUNDS.items() if key in options[0]]
    return f"({', '.join(notes)})" if notes else ""
