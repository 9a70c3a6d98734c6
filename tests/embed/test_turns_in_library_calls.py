"""One long library call gives the event loop turns, and comes to the same as if it had not."""

import pytest
from event_loops import run_beside

from moonlet import LimitExceeded, Limits, Lua
from moonlet.embed import awaiting

NUMBERS = "t = {} for i = 1, 20000 do t[i] = i * 7919 % 10007 end"
WORDS = "s = ('word '):rep(8000)"

# What to prepare, and an expression that spends its time in one library call.
LONG_CALLS = {
    "backtracking find": ("s = ('a'):rep(40)", "s:find('.-.-.-b')"),
    "find with captures": ("s = ('a'):rep(40) .. 'cab'", "s:find('(a-)a-a-()b')"),
    "match in windows": ("s = ('ab '):rep(5000) .. 'x=1'", "s:match('(%a+)=(%d)')"),
    "attempt beyond every window": ("s = ('a'):rep(700000) .. ' a1'", "s:match('^%a+%d')"),
    "long run": ("s = ('a'):rep(700000) .. '1'", "s:find('%a+%d')"),
    "long balance": ("s = 'x(' .. ('()'):rep(5000) .. ')'", "s:find('%b()')"),
    "gmatch": ("s = ('a'):rep(40) .. 'cab'", "s:gmatch('a-a-a-b')()"),
    "gsub with a template": (WORDS, "s:gsub('%a+', '%0%0')"),
    "gsub with empty matches": (WORDS, "s:gsub('%a*', '-')"),
    "gsub with positions": (WORDS, "s:gsub('()%a+', '%1')"),
    "gsub with a table": (WORDS, "s:gsub('%a+', {word = 1})"),
    "gsub that backtracks": ("s = ('a'):rep(40) .. 'cab'", "s:gsub('a-a-a-b', string.upper)"),
    "format": (NUMBERS + " s = ('%q'):rep(5000)", "s:format(table.unpack(t))"),
    "concat": (NUMBERS, "table.concat(t, ',')"),
    "sort": (NUMBERS, "table.sort(t), t[1], t[9999], t[20000]"),
    "move": (NUMBERS, "table.move(t, 1, 20000, -5, {})[77]"),
    "insert": (
        NUMBERS + " setmetatable(t, {__len = function() return 20000 end})",
        "table.insert(t, 1, 5), t[1], t[20001]",
    ),
    "unpack": ("", "select('#', table.unpack({}, 1, 20000))"),
    "utf8.len": ("s = ('é'):rep(300000)", "utf8.len(s)"),
    "os.date": ("s = '!' .. ('%Y'):rep(2000)", "os.date(s, 0)"),
    "load of statements": ("s = ('x = 1 '):rep(2000) .. 'return x'", "load(s)()"),
    "load of a table": ("s = 'return #{' .. ('1,'):rep(3000) .. '}'", "load(s)()"),
    "load of an expression": ("s = 'return 0' .. ('+1'):rep(3000)", "load(s)()"),
    "load that fails": ("s = ('x = 1 '):rep(2000) .. '?'", "load(s, '=chunk')"),
}


@pytest.fixture(autouse=True)
def _hasty_clock(clock):
    """A turn is due at every second look at the clock, however fast the machine is."""
    clock.tick = awaiting._SECONDS_BETWEEN_TURNS * 0.6


@pytest.mark.parametrize("wrapper", ["return {}", "return coroutine.wrap(function() return {} end)()"])
@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_long_call_pauses_without_changing_results_or_steps(jit, name, wrapper):
    preparation, expression = LONG_CALLS[name]
    source = wrapper.format(expression)
    steady, pausing = Lua(), Lua(jit=jit, cache=False)
    steady.execute(preparation)
    pausing.execute(preparation)
    expected = steady.execute(source)
    results, turns = run_beside(pausing, source)
    assert turns >= 3
    assert results == expected
    assert pausing.steps == steady.steps


def test_a_long_call_in_a_synchronous_callback_goes_on_without_turns(lua):
    lua.globals["inner"] = lambda: lua.execute("return (('a'):rep(40) .. 'cab'):find('a-a-a-b')")
    assert run_beside(lua, "return inner()")[0] == (42, 43)


def test_an_error_after_a_pause_has_its_position(lua):
    source = NUMBERS + " t[19999] = {}\nreturn pcall(function() local s = table.concat(t) end)"
    assert run_beside(lua, source)[0] == lua.execute(source)


def test_a_limit_ends_a_call_that_has_paused():
    with pytest.raises(LimitExceeded):
        run_beside(Lua(limits=Limits(steps=50_000)), "return ('a'):rep(300):find('.-.-.-b')")


@pytest.mark.parametrize("change", ["for i = #t, 1, -1 do t[i] = nil end", "t[#t + 1] = 1", "t[5] = {}"])
@pytest.mark.parametrize("name", ["concat", "sort", "move", "insert"])
def test_a_table_may_change_during_a_pause(name, change):
    preparation, expression = LONG_CALLS[name]
    lua = Lua()
    lua.execute(preparation)
    _, turns = run_beside(lua, f"pcall(function() return {expression} end)", lambda: lua.execute(change))
    assert turns > 0
    assert lua.execute("local n = rawlen(t) return (n == 0 or t[n] ~= nil) and t[n + 1] == nil")
