"""Tables that would take pydantic long, or much memory, are stopped before it sees them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pytest

from moonlet import Function, LimitExceeded, Limits, Lua, LuaError, typed
from moonlet.embed.validation import reading


@dataclass
class Sum:
    left: Sum | Product | int


@dataclass
class Product:
    left: Sum | Product | int


@typed
def anything(value: Any) -> None: ...


@typed
def formula(value: Sum | Product) -> None: ...


@typed
def numbers(value: dict[str, list[int]]) -> None: ...


@typed
def nest(value: list[int], inner: Function) -> None:
    inner()


DOUBLING = "local t = {} for i = 1, 60 do t = {t, t} end anything(t)"
AMBIGUOUS = "local t = 1 for i = 1, 60 do t = {left = t} end formula(t)"
LIST = "local t = {} for i = 1, 5000 do t[i] = i end "


def state(**limits):
    lua = Lua(limits=Limits(**limits))
    lua.globals.update(anything=anything, formula=formula, numbers=numbers, nest=nest)
    return lua


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("local t = {a = {}} t.a.b = t anything(t)", "value.a.b: the table contains itself"),
        ("local t = {} for i = 1, 5000 do t = {t} end anything(t)", "nested more than 100 deep"),
        (DOUBLING, "the same tables are referred to too many times"),
        (AMBIGUOUS, "tables that could be of several types are nested too deeply"),
    ],
)
def test_refused_without_any_limit(source, problem):
    with pytest.raises(LuaError, match=f"bad argument #1 .*{problem}"):
        state().execute(source)


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (DOUBLING, {"steps": 5000}),
        (DOUBLING, {"memory": 1 << 19}),
        (AMBIGUOUS, {"steps": 5000}),
        (LIST + "numbers{[('k'):rep(10000)] = t}", {"memory": 1 << 20}),
        (LIST + "local function again() nest(t, again) end again()", {"memory": 1 << 20}),
        ("local s, t = ('x'):rep(1e5), {} for i = 1, 100 do t[i] = s end anything(t)", {"steps": 50_000}),
    ],
)
def test_stopped_by_a_limit(source, limit):
    lua = state(**limit)
    with pytest.raises(LimitExceeded) as caught:
        lua.execute(f"pcall(function() {source} end)")
    assert [caught.value.limit] == list(limit)
    lua.execute("numbers{a = {1}}")


def test_what_is_within_the_bounds_passes():
    lua = state(memory=1 << 20)
    lua.execute(LIST + "for i = 1, 20 do numbers{a = t} end")
    lua.execute(f"local t = {{}} for i = 2, {reading.DEEPEST} do t = {{t}} end anything(t)")
    lua.execute("local t = 1 for i = 1, 8 do t = {left = t} end formula(t)")
