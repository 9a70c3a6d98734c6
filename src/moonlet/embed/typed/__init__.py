"""Typed functions: values cross as their annotations say, and pydantic does the checking.

A table can be a list or a record, and has no place for nil. So an annotation gives a *shape* (shapes.py), by which a
table is read into lists and dicts (reading.py). Pydantic makes objects of those, or its errors become one message
(mismatches.py). Results go back as plain data (results.py).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

try:
    import pydantic  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'typed(), to_python(kind) and definitions() need pydantic: pip install "moonlet[typed]"', name=error.name
    ) from None

from moonlet.embed.callbacks import DECLARATION
from moonlet.embed.typed.annotations import local_types
from moonlet.embed.typed.calls import Declaration

Callee = TypeVar("Callee", bound=Callable[..., Any])


def typed(function: Callee) -> Callee:
    """`function`, to which Lua's arguments are converted by its annotations, and whose result becomes plain data.

    Called from Python, it is as it was.
    """
    target: Any = function
    wrapper = type(target) if isinstance(target, (staticmethod, classmethod)) else None
    if wrapper is not None:
        target = target.__func__
    if not callable(target):
        raise TypeError(f"only a function can be typed, not {type(target).__name__}")

    def call(*arguments: Any, **options: Any) -> Any:
        return target(*arguments, **options)

    async def call_async(*arguments: Any, **options: Any) -> Any:
        return await target(*arguments, **options)

    marked = wraps(target, updated=())(call_async if iscoroutinefunction(target) else call)
    setattr(marked, DECLARATION, Declaration(target, local_types()))
    return cast(Callee, marked if wrapper is None else wrapper(marked))
