"""A function's parameters as a script sees them."""

from __future__ import annotations

import inspect
import sys
import types
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Annotated, Any, NotRequired, Self, Union, Unpack, get_args, get_origin, get_type_hints

import typing_extensions
from pydantic import Field, PydanticUndefinedAnnotation, PydanticUserError
from pydantic.fields import FieldInfo
from pydantic_core import SchemaError

from moonlet.embed.validation.annotations import Names, as_fields, resolve
from moonlet.embed.validation.kinds import Kind, kind_of

UNUSABLE_ANNOTATION = (
    NameError,
    AttributeError,
    SyntaxError,
    TypeError,
    PydanticUndefinedAnnotation,
    PydanticUserError,
    SchemaError,
)
_EMPTY = inspect.Parameter.empty


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    make_default: Callable[[], Any] | None = None
    description: str = ""


class Signature:
    """Keyword-only parameters are the fields of `options`, a table that comes last. After `rest` there can be none.

    If it `is_bound`, the function's first parameter is not the script's to give. `owner` is the class of a method.
    The keywords that a `partial` has fixed are the host's: a script neither sees nor replaces them.
    One that `is_lenient` describes a function that is not typed: it has no options, and `Any` for a bad annotation.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        names: Names,
        owner: type | None = None,
        is_bound: bool = False,
        is_lenient: bool = False,
    ) -> None:
        source = inspect.unwrap(function, stop=lambda each: isinstance(each, partial))
        self.fixed_keywords: Collection[str] = ()
        if isinstance(source, partial):
            # A new one, because after `update_wrapper` it would claim to have all the parameters of its function.
            function = partial(source.func, *source.args, **source.keywords)
            source, self.fixed_keywords = inspect.unwrap(source.func), source.keywords.keys()
        self.name = getattr(source, "__name__", type(source).__name__)
        module = sys.modules.get(getattr(source, "__module__", ""))
        self._globals = getattr(source, "__globals__", None) or getattr(module, "__dict__", {})
        self._names = {base.__name__: base for base in owner.__mro__} | dict(names) if owner else names
        self._owner, self._is_lenient = owner, is_lenient
        self.doc = inspect.getdoc(source) or ""
        declared = inspect.signature(function)
        parameters = [each for each in declared.parameters.values() if each.name not in self.fixed_keywords]
        if is_bound and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            del parameters[0]
        self.positional = [self._parameter(each) for each in parameters if each.kind < each.VAR_POSITIONAL]
        self.rest = next((self._parameter(each) for each in parameters if each.kind is each.VAR_POSITIONAL), None)
        self.options = self._options([each for each in parameters if each.kind > each.VAR_POSITIONAL])
        try:
            self._returned = self._resolve(declared.return_annotation)
        except UNUSABLE_ANNOTATION:
            self._returned = Any  # It only describes the result.
        # Any other tuple is several results.
        self.returns_list = any(map(_is_list, _alternatives(self._returned)))

    def results(self) -> list[Kind]:
        if self._returned is type(None):
            return []
        annotations = [self._returned]
        match _alternatives(self._returned):
            case [several] if get_origin(several) is tuple and not self.returns_list:
                annotations = list(get_args(several))
            case [several, types.NoneType] if get_origin(several) is tuple and not self.returns_list:
                annotations = [each | None for each in get_args(several)]
        try:
            return [kind_of(each, self._names) for each in annotations]
        except UNUSABLE_ANNOTATION:
            return [kind_of(Any, {})]

    def _resolve(self, annotation: Any) -> Any:
        resolved = Any if annotation is _EMPTY else resolve(annotation, self._globals, self._names)
        return (self._owner or Any) if resolved is Self else resolved

    def _usable(self, name: str, make_annotation: Callable[[], Any]) -> Any:
        try:
            kind_of(annotation := make_annotation(), self._names)
        except UNUSABLE_ANNOTATION as error:
            if self._is_lenient:
                return Any
            raise TypeError(f"the annotation of '{name}' in {self.name}() cannot be used: {error}") from error
        return annotation

    def _parameter(self, declared: inspect.Parameter) -> Parameter:
        default = declared.default
        annotation = self._usable(declared.name, lambda: self._resolve(declared.annotation))
        make_default = None if default is _EMPTY else lambda: default
        if isinstance(default, FieldInfo):
            annotation = Annotated[annotation, default]
            make_default = None if default.is_required() else partial(default.get_default, call_default_factory=True)
        description = FieldInfo.from_annotation(annotation).description or ""
        return Parameter(declared.name, kind_of(annotation, self._names), make_default, description)

    def _options(self, keywords: list[inspect.Parameter]) -> Parameter | None:
        if self._is_lenient:
            return None
        required = [each.name for each in keywords if each.kind is each.KEYWORD_ONLY and each.default is _EMPTY]
        if self.rest is not None and required:
            raise TypeError(f"'{required[0]}' in {self.name}() needs a default: Lua can pass nothing after *args")
        if self.rest is not None or not keywords:
            return None
        return Parameter("options", kind_of(self._table_of(keywords), self._names))

    def _table_of(self, keywords: list[inspect.Parameter]) -> Any:
        fields: dict[str, Any] = {}
        more: dict[str, Any] = {}
        for keyword in keywords:
            if keyword.kind is keyword.KEYWORD_ONLY:
                annotation = self._usable(keyword.name, partial(self._resolve, keyword.annotation))
                fields[keyword.name] = _as_field(annotation, keyword.default)
            elif get_origin(annotation := self._resolve(keyword.annotation)) in (Unpack, typing_extensions.Unpack):
                [unpacked] = get_args(annotation)
                fields |= as_fields(unpacked, get_type_hints(unpacked, localns=dict(self._names), include_extras=True))
            else:
                more["extra_items"] = annotation
        new_typed_dict: Any = typing_extensions.TypedDict
        return new_typed_dict(f"{self.name}_options", fields, **more)


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, types.UnionType) else (annotation,)


def _is_list(annotation: Any) -> bool:
    """Whether a tuple of this type has any number of members, all alike."""
    kind = get_origin(annotation) or annotation
    return kind in (Sequence, Collection, Iterable) or (kind is tuple and ... in get_args(annotation))


def _as_field(annotation: Any, default: Any) -> Any:
    if isinstance(default, FieldInfo):
        return Annotated[annotation, default]
    return (
        annotation
        if default is _EMPTY
        else NotRequired[Annotated[annotation, Field(json_schema_extra=_shown(default))]]
    )


def _shown(default: Any) -> dict[str, Any]:
    """Only for the definitions. The function supplies its own default, which pydantic would copy."""
    plain = default.value if isinstance(default, Enum) else default
    return {"default": plain} if isinstance(plain, (str, int, float)) else {}
