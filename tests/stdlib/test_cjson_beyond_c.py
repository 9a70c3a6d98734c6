"""What Lua CJSON 2.1.0 cannot vouch for: OpenResty's additions, the limits, and turns of the event loop."""

import inspect
import re
import sys

import pytest
from event_loops import run_beside

from moonlet import Cancelled, LimitExceeded, Limits, Lua
from moonlet.dialects import VERSIONS
from moonlet.embed import awaiting
from moonlet.stdlib.modules.cjson import stretches


def sandbox(**options):
    return Lua(modules=["cjson"], **options)


ADDITIONS = {
    "return cjson.encode{cjson.empty_array, {}}": "[[],{}]",
    "return cjson.encode(setmetatable({}, cjson.array_mt))": "[]",
    "return cjson.encode(setmetatable({1, 2, x = 3}, cjson.new().array_mt))": "[1,2]",
    "return cjson.encode(setmetatable({}, cjson.empty_array_mt))": "[]",
    "return cjson.encode(setmetatable({x = 1}, cjson.empty_array_mt))": '{"x":1}',
    "return cjson.encode(setmetatable({}, {__array = true}))": "[]",
    "return cjson.encode(setmetatable({}, setmetatable({}, {__index = {__array = true}})))": "{}",
    "cjson.encode_empty_table_as_object(false) return cjson.encode{{}}": "[[]]",
    "cjson.encode_escape_forward_slash(false) return cjson.encode'a/b'": '"a/b"',
    "return cjson.encode(cjson.decode'[[], {}]')": "[{},{}]",
    "cjson.decode_array_with_array_mt(true) return cjson.encode(cjson.decode'[[], {}]')": "[[],{}]",
    "cjson.decode_array_with_array_mt(true) return cjson.encode(cjson.decode'[[], {}, 0x1]')": "[[],{},1]",
    "cjson.decode_array_with_array_mt(true) return getmetatable(cjson.decode'[]') == cjson.array_mt": True,
    "return require'cjson.safe'.encode(setmetatable({}, cjson.array_mt))": "[]",
}


@pytest.mark.parametrize("options", [*({"version": version} for version in VERSIONS), {"hash_seed": 1}], ids=str)
def test_the_additions_for_arrays(options):
    assert {source: sandbox(**options).execute(source) for source in ADDITIONS} == ADDITIONS


def test_null_is_shown_as_the_c_library_shows_it():
    assert sandbox().eval("tostring(cjson.null)") == "userdata: (nil)"


def test_states_share_no_settings_or_metatables():
    sandbox().execute("cjson.encode_number_precision(1) cjson.array_mt.__array = nil")
    assert sandbox().eval("cjson.encode{1.25, setmetatable({}, cjson.array_mt)}") == "[1.25,[]]"


def test_decoded_tables_behave_like_any_other():
    source = """
        local t = cjson.decode '{"list": [1], "empty": {}, "hash": 2, "__class__": 3}'
        for i = 1, 300 do
          table.insert(t.list, i) table.insert(t.empty, i)
          t.hash, t.list.x = t.hash + t.__class__, i
        end
        return #t.list, #t.empty, t.hash, t.list.x
    """
    assert sandbox(jit="always").execute(source) == (301, 300, 902, 300)


def test_depth_does_not_depend_on_pythons_stack():
    source = """
        cjson.decode_max_depth(5000) cjson.encode_max_depth(5000)
        local text = ('[{"a":'):rep(2500) .. '1' .. ('}]'):rep(2500)
        return cjson.encode(cjson.decode(text)) == text
    """
    assert sandbox().execute(source) is True


def test_the_first_long_text_needs_little_of_pythons_stack():
    stretches._members_pattern.cache_clear()
    re.purge()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 60)
    try:
        assert stretches.end_of_stretch("[1, [2]]", 1) == 7
    finally:
        sys.setrecursionlimit(limit)


def test_a_cycle_is_refused_at_once_whatever_the_limit_on_depth():
    lua = sandbox(limits=Limits(steps=1000))
    source = "cjson.encode_max_depth(1e9) local t = {} t[1] = {t} return pcall(cjson.encode, t)"
    assert lua.execute(source) == (False, "Cannot serialise, excessive nesting (1000000001)")


# Each is harmless if `n` is 5. With the `n` beside it, it makes far more than it is given.
GREEDY = {
    "shared arrays": ("local t = {('x'):rep(200)} for i = 1, n do t = {t, t} end safe.encode(t)", 60),
    "shared objects": ("local t = {[('x'):rep(200)] = 1} for i = 1, n do t = {a = t, b = t} end safe.encode(t)", 60),
    "shared strings": ("local t, s = {}, ('x'):rep(20000) for i = 1, n do t[i] = s end safe.encode(t)", 1000),
    "gaps": ("safe.encode_sparse_array(false, 0) safe.encode{[n] = 1}", 2**31 - 1),
    "escapes in a value": ("safe.encode(('\\0'):rep(n))", 300_000),
    "escapes in a key": ("safe.encode{[('\\0'):rep(n)] = 1}", 300_000),
    "many tables": ("safe.decode('[' .. ('[],'):rep(n) .. '1]')", 30_000),
    "many numbers": ("safe.decode('[' .. ('1,'):rep(n) .. '1]')", 50_000),
    "many odd numbers": ("safe.decode('[' .. ('01,'):rep(n) .. '1]')", 50_000),
    "open arrays": ("safe.decode_max_depth(1e9) safe.decode(('['):rep(n))", 50_000),
    "kept results": (
        "local t, s = {}, '\"' .. ('x'):rep(3000) .. '\"' for i = 1, n do t[i] = safe.decode(s) end",
        1000,
    ),
    "kept modules": ("local t = {} for i = 1, n do t[i] = safe.new() end", 2000),
}
AS_SAFE = "local n, safe = ..., require 'cjson.safe' "


@pytest.mark.parametrize("name", GREEDY)
@pytest.mark.parametrize(("limit", "bound"), [("steps", 15_000), ("memory", 400_000)])
def test_limits_hold_and_safe_does_not_catch_them(name, limit, bound):
    source, large = GREEDY[name]
    lua = sandbox(limits=Limits(**{limit: bound}))
    lua.execute(AS_SAFE + source, 5)
    with pytest.raises(LimitExceeded) as caught:
        lua.execute(AS_SAFE + source, large)
    assert caught.value.limit == limit


# What to prepare, and one long call.
LONG_CALLS = {
    "encoding an array": ("t = {} for i = 1, 3000 do t[i] = {i} end", "cjson.encode(t)"),
    "encoding an object": ("t = {} for i = 1, 3000 do t['k' .. i] = i end", "require('cjson.safe').encode(t)"),
    "encoding a string": ("s = ('\\n'):rep(100000)", "cjson.encode(s)"),
    "decoding an array": ("s = '[' .. ('[1, 2],'):rep(5000) .. '3]'", "#cjson.decode(s)"),
    "decoding a string": ("s = '\"' .. ('\\\\n'):rep(50000) .. '\"'", "require('cjson.safe').decode(s)"),
}


def prepared(name):
    preparation, expression = LONG_CALLS[name]
    lua = sandbox()
    lua.execute(preparation)
    return lua, f"return {expression}"


@pytest.fixture
def _frequent_turns(clock):
    clock.tick = awaiting._SECONDS_BETWEEN_TURNS * 0.6


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_long_call_runs_out_of_time(name, clock):
    lua, source = prepared(name)
    lua.limits, clock.tick = Limits(seconds=5), 1
    with pytest.raises(LimitExceeded) as caught:
        lua.execute(source)
    assert caught.value.limit == "seconds"


@pytest.mark.parametrize("name", LONG_CALLS)
@pytest.mark.usefixtures("_frequent_turns")
def test_a_long_call_pauses_without_changing_its_result_or_steps(name):
    (steady, source), (pausing, _) = prepared(name), prepared(name)
    expected = steady.execute(source)
    result, turns = run_beside(pausing, source)
    assert turns >= 3
    assert (result, pausing.steps) == (expected, steady.steps)


@pytest.mark.parametrize("name", LONG_CALLS)
@pytest.mark.usefixtures("_frequent_turns")
def test_a_long_call_can_be_cancelled(name):
    lua, source = prepared(name)
    with pytest.raises(Cancelled):
        run_beside(lua, source, lua.cancel)


@pytest.mark.parametrize("change", ["for key in pairs(t) do t[key] = nil end", "t[#t + 1], t[#t .. ''] = 1, 2"])
@pytest.mark.parametrize("name", ["encoding an array", "encoding an object"])
@pytest.mark.usefixtures("_frequent_turns")
def test_a_table_that_changes_during_a_pause_still_gives_json(name, change):
    lua, source = prepared(name)
    text, turns = run_beside(lua, source, lambda: lua.execute(change))
    assert turns > 0
    assert lua.execute("return type(cjson.decode(...))", text) == "table"
