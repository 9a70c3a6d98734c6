"""A Lua value, and the *results* of a call: one bare value, or a tuple of any number of values."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Value: TypeAlias = Any
    Results: TypeAlias = Any
else:
    Value = Results = object


def first(results: Results) -> Value:
    if type(results) is tuple:
        return results[0] if results else None
    return results


def spread(results: Results) -> tuple[Value, ...]:
    return results if type(results) is tuple else (results,)
