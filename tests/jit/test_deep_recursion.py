"""What the trampoline saves, and the limits that it must keep. tests/programs/jit has what it must compute."""

import tracemalloc
from contextlib import suppress
from unittest.mock import patch

import pytest

from moonlet import LimitExceeded, Limits, Lua
from moonlet.interpreter.driver import Driver
from moonlet.jit import compilation

SUM = "local function sum(n) if n == 0 then return 0 end return n + sum(n - 1) end return sum"


def warmed_up(source=SUM, **options):
    lua = Lua(**options)
    function = lua.execute(source)
    for _ in range(8):
        function(600)
    return lua, function


def test_nothing_unwinds_and_the_steps_are_the_interpreters():
    (lua, compiled), (reference, interpreted) = warmed_up(), warmed_up(jit="off")
    with patch.object(Driver, "take_in", side_effect=AssertionError):
        assert compiled(20_000) == 200_010_000
    assert interpreted(20_000) == 200_010_000
    assert lua.steps == reference.steps


def test_a_function_that_has_turned_shallow_gets_plain_calls_back(monkeypatch):
    monkeypatch.setattr(compilation, "_TRAMPOLINES", 20)
    _, function = warmed_up()
    routine = function._value.routine
    assert routine.recursive_entry
    assert {function(3) for _ in range(30)} == {6}
    assert routine.is_compiled
    assert not routine.recursive_entry


def test_the_stack_overflows_about_where_it_does_in_the_interpreter():
    locals_ = ", ".join(f"v{n}" for n in range(150))
    source = f"local function f(n) local {locals_} depth = n return n == 0 and 0 or 1 + f(n - 1) end return f"
    depths = []
    for jit in ("off", "auto"):
        lua, function = warmed_up(source, jit=jit)
        assert "stack overflow" in lua.execute("return select(2, pcall(...))", function, 9000)
        depths.append(lua.globals["depth"])
    assert abs(depths[0] - depths[1]) < 200


def test_callers_that_wait_count_against_the_memory_limit():
    _, function = warmed_up(limits=Limits(memory=1 << 20))
    assert {function(1000) for _ in range(30)} == {500_500}
    with pytest.raises(LimitExceeded, match="memory"):
        function(40_000)


def test_what_callers_hold_in_dead_variables_counts_too():
    source = """local function f(n)
      do local a, b, c, s = 1, 1, 1, ('x'):rep(n // 1000 * 200000) end
      return n > 0 and not f(n - 1)
    end return f"""
    _, function = warmed_up(source, limits=Limits(memory=1 << 20))
    tracemalloc.start()
    try:
        with suppress(LimitExceeded):
            function(3000)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


def test_tail_calls_still_take_no_memory():
    source = """local function f(n)
      if n == 0 then return 0 elseif n > 600 then return f(n - 1) end
      return 1 + f(n - 1)
    end return f"""
    _, function = warmed_up(source, limits=Limits(memory=1 << 20))
    assert function(60_000) == 600
