"""The decorator `typed`. It can be imported without pydantic, but not used."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

from moonlet.embed.callbacks import DECLARATION

Callee = TypeVar("Callee", bound=Callable[..., Any])


def typed(function: Callee) -> Callee:
    """`function`, to which Lua's arguments are converted by its annotations, and whose result becomes plain data.

    Called from Python, it is as it was.
    """
    from moonlet.embed.validation.annotations import local_types
    from moonlet.embed.validation.calls import Declaration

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
