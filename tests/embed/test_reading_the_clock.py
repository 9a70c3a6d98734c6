"""Work that no step stands for must still read the clock often. These count the readings, and time nothing."""

import pytest

from moonlet import Limits, Lua
from moonlet.runtime.limits import meter

MANY_LOOPS = "".join(f"::l{n}:: b = c " for n in range(700)) + "".join(f"if a then goto l{n} end " for n in range(700))


@pytest.fixture
def readings(monkeypatch):
    readings = []
    monkeypatch.setattr(meter, "monotonic", lambda: readings.append(None) or 0.0)
    return readings


def count_readings(readings, function, *arguments):
    readings.clear()
    function(*arguments)
    return len(readings)


@pytest.mark.parametrize("work", ["r = a <= b", "r = a == b", "r = t[b]", "t[b] = 1", "if a < b then r = 1 end"])
def test_between_scans_of_long_strings(jit, readings, work):
    lua = Lua(jit=jit)
    lua.execute("a, b = ('x'):rep(17 << 20), ('x'):rep(17 << 20) a, b = a:sub(-99), b:sub(-99)")
    # The write keeps the JIT from merging the scans.
    script = lua.load("local t, a, b, r = {[a] = 1}, a, b " + f"{work} a, b = _G.a, _G.b _G.r = r _G[t] = 1 " * 160)
    assert count_readings(readings, script) >= 160 // 32


def test_on_the_way_back_from_a_recursion(jit, readings):
    lua = Lua(jit=jit)
    lua.execute("a, b = ('x'):rep(17 << 20), ('x'):rep(17 << 20) a, b = a:sub(-99), b:sub(-99)")
    script = lua.load(
        "local a, b = a, b local function f(n) if n > 0 then f(n - 1) end return a <= b end f(...) f(...)"
    )
    script(50)
    # One for each call, and one for each return that is not inlined.
    assert count_readings(readings, script, 50) > 3 * 50


def test_while_many_results_are_copied_on_the_way_back(jit, readings):
    lua = Lua(jit=jit, limits=Limits(steps=10**9))
    script = lua.load(
        "local function f(n) if n > 0 then return 1, f(n - 1) end return at_the_bottom() end f(5) return #{f(2000)}"
    )
    lua.globals["at_the_bottom"] = readings.clear
    script()
    assert len(readings) >= 2000 // meter.MAX_BATCH // 2


def test_while_a_binary_chunk_is_read_and_verified(readings):
    lua = Lua(trusted=True)
    lua.execute("chunk = string.dump(load('return {' .. ('x, '):rep(30000) .. '}'))")
    assert count_readings(readings, lua.load("assert(load(chunk))")) > 30000 // 1024


def test_while_the_jit_analyses_a_huge_function(readings):
    source = "local a, b, c = 1 " + "while a do " * 60 + "b, c = c, b " * 2000 + "a = nil end " * 60
    interpreted, compiled = (count_readings(readings, Lua(jit=jit).load(source)) for jit in ("off", "always"))
    assert compiled > interpreted + 60


def test_loops_that_share_too_much_stay_interpreted():
    lua = Lua(jit="always")
    assert lua.execute(f"local a, b, c {MANY_LOOPS} return 1") == 1
    assert "nested too deeply" in lua._host.state.jit.report()


def test_after_a_long_chain_of_colliding_keys(readings):
    lua = Lua(hash_seed=7)
    lua.execute("t = {} for i = 1, 200 do t[i << 32] = i end")
    assert count_readings(readings, lua.load("local t = t for i = 1, 200 do local _ = t[1 << 50] end")) > 190
