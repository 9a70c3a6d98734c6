"""Getting annotations into the form that pydantic takes."""

from __future__ import annotations

import sys
import typing
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from types import SimpleNamespace, new_class
from typing import Any, Generic, NotRequired, Required, get_args, get_origin, get_type_hints

import typing_extensions

from moonlet.embed.tracebacks import is_own

Names = Mapping[str, Any]

_SCHEMA_HOOK = "__get_pydantic_core_schema__"


def local_types() -> Names:
    """The types among the host's variables. A postponed annotation may name one after its function has returned."""
    frame = sys._getframe()
    while is_own(frame) and frame.f_back is not None:
        frame = frame.f_back
    scopes = [frame]
    if "__qualname__" in frame.f_locals and frame.f_back is not None:  # The body of a class.
        scopes.insert(0, frame.f_back)
    return {
        name: value
        for scope in scopes
        if scope.f_locals is not scope.f_globals
        for name, value in scope.f_locals.items()
        if isinstance(value, type) or get_origin(value) is not None or type(value).__module__.startswith("typing")
    }


def resolve(annotation: Any, global_names: dict[str, Any], local_names: Names) -> Any:
    """With its strings evaluated, at any depth."""
    holder = SimpleNamespace(__annotations__={"value": annotation})
    return get_type_hints(holder, global_names, dict(local_names), include_extras=True)["value"]


def admit_typed_dicts(annotation: Any, names: Names) -> None:
    """Before Python 3.12, pydantic takes only the TypedDict of typing_extensions. So the others get a twin of those."""
    if sys.version_info >= (3, 12):
        return
    pending, seen = [annotation], set()
    while pending:
        part = pending.pop()
        pending += get_args(part)
        kind = get_origin(part) or part
        if isinstance(kind, type) and kind not in seen and _has_fields(kind):
            seen.add(kind)
            with suppress(NameError):  # Pydantic says which name it is, if it needs it.
                fields = get_type_hints(kind, localns={**names, kind.__name__: kind}, include_extras=True)
                pending += fields.values()
                if typing.is_typeddict(kind) and not hasattr(kind, _SCHEMA_HOOK):
                    _give_twin(kind, fields)


def _has_fields(kind: type) -> bool:
    return is_dataclass(kind) or typing_extensions.is_typeddict(kind) or hasattr(kind, "_fields")


def as_fields(typed_dict: Any, hints: Mapping[str, Any]) -> dict[str, Any]:
    """Its hints, for a TypedDict that is total."""
    return {
        name: hint if name in typed_dict.__required_keys__ or get_origin(hint) is Required else NotRequired[hint]
        for name, hint in hints.items()
    }


def _give_twin(kind: Any, hints: Mapping[str, Any]) -> None:
    members = {"__module__": kind.__module__, "__doc__": kind.__doc__, "__annotations__": as_fields(kind, hints)}
    parameters = getattr(kind, "__parameters__", ())
    bases = (typing_extensions.TypedDict, *([Generic[parameters]] if parameters else []))  # type: ignore[index]
    twin: Any = new_class(kind.__name__, bases, exec_body=lambda namespace: namespace.update(members))
    if hasattr(kind, "__pydantic_config__"):
        twin.__pydantic_config__ = kind.__pydantic_config__

    def schema(source: Any, handler: Any) -> Any:
        return handler.generate_schema(twin[get_args(source)] if get_args(source) else twin)

    setattr(kind, _SCHEMA_HOOK, staticmethod(schema))
