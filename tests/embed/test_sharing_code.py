"""States share compiled chunks and portable code, and none can tell, or suffer from it."""

import gc
import pickle
import sys
import threading
import weakref
from concurrent.futures import ProcessPoolExecutor
from unittest.mock import patch

import pytest

import moonlet
import moonlet.lupa
from moonlet import Chunk, LimitExceeded, Limits, Lua, LuaError, LuaSyntaxError
from moonlet.compiler import loader
from moonlet.dialects import LUA_53
from moonlet.interpreter.driver import Driver
from moonlet.jit import code
from moonlet.jit.tiering import DEFAULT_THRESHOLD
from moonlet.runtime.code_cache import CODE_CACHE, MOST_ON_TRIAL

HOT = DEFAULT_THRESHOLD + 10
RULE = """
local count, price = ...
local function rounded(amount) return math.floor(amount * 100 + 0.5) / 100 end
local total = 0
for line = 1, count do total = total + price * line end
return ("total %d"):format(count), rounded(total)
"""
LIBRARY = """
local library, calls = { name = "a name that is much too long to count as one of the short strings" }, 0
function library.add(a, b) calls = calls + 1 return a + b end
function library.calls() return calls end
return library
"""


@pytest.fixture
def parses():
    with patch.object(loader, "compile_in_stages", wraps=loader.compile_in_stages) as spy:
        yield spy


@pytest.fixture
def compilations():
    with patch.object(code, "Generated", wraps=code.Generated) as spy:
        yield spy


def heat(source, *arguments, **options):
    for _ in range(HOT):
        Lua(**options).execute(source, *arguments)


WAYS_IN = {
    "execute": lambda: Lua().execute("return 1 + 2"),
    "named": lambda: Lua().execute("return 1 + 2", name="sum.lua"),
    "bytes": lambda: Lua().execute(b"return 1 + 2"),
    "not ASCII": lambda: Lua().execute("return #'é' + 1"),
    "eval": lambda: Lua().eval("1 + 2"),
    "load": lambda: Lua().load("return 1 + 2")(),
    "Lua's load": lambda: Lua().execute("return load('return 1 + 2')()"),
    "lupa": lambda: moonlet.lupa.LuaRuntime().eval("1 + 2"),
    "seeded": lambda: Lua(hash_seed=1).eval("1 + 2"),
    "compile": lambda: Lua().execute(moonlet.compile("return 1 + 2")),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_repeated_source_is_parsed_once(way, parses):
    assert WAYS_IN[way]() == 3
    first = parses.call_count
    assert WAYS_IN[way]() == 3
    assert parses.call_count == first > 0


def test_a_required_file_is_parsed_again_only_when_it_changes(tmp_path, parses):
    def required():
        return Lua(trusted=True).execute("package.path = ... return (require 'm')", str(tmp_path / "?.lua"))

    (tmp_path / "m.lua").write_text("return 1")
    assert (required(), required(), parses.call_count) == (1, 1, 2)
    (tmp_path / "m.lua").write_text("return 2")
    assert required() == 2


def test_the_name_and_the_mode_still_count():
    lua = Lua()
    for name in ("one.lua", "two.lua"):
        with pytest.raises(LuaError, match=f"{name}:1: no"):
            lua.execute("error('no')", name=name)
    assert lua.execute("load('return 1', '=x') return load('return 1', '=x', 'b')")[0] is None


def test_each_load_has_closures_and_an_environment_of_its_own(jit):
    lua = Lua(jit=jit)
    source = """local text = "x = (x or 0) + 1 return function() end, x"
    local f, n = load(text, "=t", "t", {})()
    local g, m = load(text, "=t", "t", {})()
    return f == g, n, m"""
    assert {lua.execute(source) for _ in range(HOT)} == {(False, 1, 1)}


def test_the_cache_can_be_turned_off(parses):
    for _ in range(2):
        Lua(cache=False).eval("1")
    assert not CODE_CACHE.young
    assert moonlet.set_cache_size(0) > 0
    for _ in range(2):
        Lua().eval("1")
    assert parses.call_count == 4


def test_without_the_cache_even_the_collector_repeats_itself():
    source = """
        local weak = setmetatable({{}}, {__mode = "v"})
        local function make(i) return {i, i .. "x", y = i} end
        for i = 1, 1e5 do make(i) if not weak[1] then return i end end
    """
    cold = Lua(cache=False).execute(source)
    for _ in range(3):
        Lua().execute(source)
    assert Lua(cache=False).execute(source) == cold > DEFAULT_THRESHOLD


@pytest.mark.parametrize(("size", "error"), [(-1, ValueError), ("1", TypeError), (True, TypeError)])
def test_a_bad_cache_size_is_refused(size, error):
    with pytest.raises(error, match="cache size"):
        moonlet.set_cache_size(size)


def test_the_cache_keeps_to_its_size_and_keeps_what_is_in_use(parses):
    moonlet.set_cache_size(1 << 20)
    lua = Lua()
    for number in range(600):
        for _ in range(2):
            lua.execute(f"return '{'x' * 5000}', {number}")
        lua.execute("return 'in use'")
    assert parses.call_count == 601
    kept = [*CODE_CACHE.young.values(), *CODE_CACHE._old.values()]
    assert 1 << 18 < sum(chunk.size() for chunk in kept) <= 1 << 20
    lua.execute(f"return '{'x' * (1 << 19)}'")
    assert all(chunk.size() < 1 << 19 for chunk in CODE_CACHE.young.values())


def test_source_that_is_loaded_once_neither_piles_up_nor_pushes_out_the_rest(parses):
    moonlet.set_cache_size(1 << 20)
    lua = Lua()
    assert lua.eval("'in use'") == lua.eval("'in use'")
    for number in range(2000):
        lua.execute(f"return '{'x' * 1000}', {number}")
    assert (len(CODE_CACHE.young), len(CODE_CACHE._old)) == (MOST_ON_TRIAL + 1, 0)
    lua.eval("'in use'")
    assert parses.call_count == 2001


def test_source_that_comes_back_after_its_trial_is_kept(parses):
    count = 3 * MOST_ON_TRIAL
    for _ in range(2):
        assert [Lua().eval(str(number)) for number in range(count)] == list(range(count))
    parses.reset_mock()
    assert [Lua().eval(str(number)) for number in range(count)] == list(range(count))
    assert not parses.called


def test_scripts_under_a_memory_limit_fill_only_so_much_of_the_cache():
    lua = Lua(limits=Limits(memory=2 << 20))
    lua.execute("local text = ('x'):rep(1e5) for i = 1, 60 do load('return ' .. i .. ', [[' .. text .. ']]') end")
    assert 8 << 20 < sum(chunk.size() + len(name) for (_, name, _), chunk in CODE_CACHE.young.items()) < 10 << 20


def test_a_new_state_starts_with_compiled_code(compilations):
    heat(RULE, 6, 9.5)
    made = compilations.call_count
    with patch("moonlet.interpreter.loop.execute", side_effect=AssertionError):
        assert Lua().execute(RULE, 6, 9.5) == ("total 6", 199.5)
    assert compilations.call_count == made == 2


COUNTING = """
local limit, again = ...
local function give(value) coroutine.yield(value) end
local total = 0
for value in coroutine.wrap(function()
  for i = 1, limit do give(i) if again then coroutine.yield(again) end end
end) do total = total + value end
return total
"""


def test_a_new_state_starts_with_compiled_coroutines():
    heat(COUNTING, 5)
    with patch.object(Driver, "take_in", side_effect=AssertionError):
        assert Lua().execute(COUNTING, 5) == 15


def test_a_shared_coroutine_may_yield_elsewhere_or_run_long():
    heat(COUNTING, 5)
    for limit, again in [(5, 0.5)] * HOT + [(70_000, None)]:
        shared, interpreted = Lua(), Lua(jit="off")
        assert shared.execute(COUNTING, limit, again) == interpreted.execute(COUNTING, limit, again)
        assert shared.steps == interpreted.steps


def test_code_that_stays_hot_in_one_state_is_specialised():
    heat(RULE, 6, 9.5)
    lua = Lua()
    assert lua.execute(RULE, 200_000, 2)[1] == 200_000 * 200_001
    assert "loop at <script>:5" in lua._host.state.jit.report()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("math.floor = function() return 700 end", ("total 6", 7.0)),
        ("math = setmetatable({}, { __index = function() return math_floor end })", ("total 6", 199.5)),
        ("string.format = function() return 'mine' end", ("mine", 199.5)),
        ("getmetatable('').__index = { format = type }", ("string", 199.5)),
    ],
)
def test_portable_code_follows_the_state_that_runs_it(change, expected):
    heat(RULE, 6, 9.5)
    changed = Lua()
    changed.execute("math_floor = math.floor " + change)
    assert changed.execute(RULE, 6, 9.5) == expected
    assert Lua().execute(RULE, 6, 9.5) == ("total 6", 199.5)


def test_portable_code_sees_what_debug_does_to_an_upvalue():
    source = "local n = 1 local function get() return n end if ... then debug.setupvalue(get, 1, 5) end return get()"
    heat(source, False, trusted=True)
    assert Lua(trusted=True).execute(source, True) == 5


def test_a_hostile_state_causes_only_so_many_recompilations(monkeypatch):
    for module in ("tiering", "portable"):
        monkeypatch.setattr(f"moonlet.jit.{module}.MOST_PORTABLE_VERSIONS", 2)
    source = "local t, k = ... " + " ".join(f"if k == {n} then return t.a{n} + 1 end" for n in range(40))
    made = 0
    for key in range(12):
        for kind in ("1", "1.5", "'1'"):
            lua = Lua()
            table = lua.eval(f"{{ a{key} = {kind} }}")
            for _ in range(100):
                assert lua.execute(source, table, key) in (2, 2.5)
            made += lua._host.state.jit.report().count("for all states")
    (shared,) = CODE_CACHE.find(source, "=<script>", LUA_53).routines.values()
    assert made == shared.function_versions == 2


def test_a_call_with_little_time_leaves_compiling_to_others(clock, compilations):
    heat(RULE, 6, 9.5, limits=Limits(seconds=0.001))
    assert not compilations.called
    Lua(limits=Limits(seconds=5)).execute(RULE, 6, 9.5)
    assert compilations.called


def test_shared_code_keeps_no_state_alive():
    class Secret:
        pass

    source = "local f, secret = ... kept = secret for i = 1, 3 do f(function() return secret end) end"
    references = []
    for _ in range(HOT):
        lua, secret = Lua(), Secret()
        lua.execute(source, lua.eval("function(g) return g() end"), secret)
        references += [weakref.ref(secret), weakref.ref(lua._host.state)]
    assert any(each.portable_entries for each in CODE_CACHE.find(source, "=<script>", LUA_53).routines.values())
    del lua, secret
    gc.collect()
    assert not any(reference() for reference in references)


def outcome(source, **options):
    lua = Lua(**options)
    try:
        return lua.execute(source, LIBRARY), lua.steps
    except LimitExceeded as stop:
        return stop.limit, lua.steps


USES = [
    "local library = load(...)() for i = 1, 200 do library.add(i, i) end return library.calls()",
    "local kept = {} for i = 1, 30 do kept[i] = load(...)().add end collectgarbage() return collectgarbage('count')",
]
LIMITS = [None, *[Limits(steps=n) for n in (1, 200, 500, 700, 4000)], *[Limits(memory=n << 10) for n in (20, 60, 150)]]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("source", USES, ids=["calls", "size"])
def test_a_hit_is_charged_what_a_miss_is(jit, source, limits):
    if "count" in source and sys.version_info[:2] == (3, 12):
        pytest.skip("constants are not interned, so loads that share them take less memory")
    missed = outcome(source, jit=jit, limits=limits, cache=False)
    for _ in range(3):
        outcome(source, jit=jit)
        assert outcome(source, jit=jit, limits=limits) == missed


def test_threads_share_code_while_it_is_learned_and_compiled():
    source = """local x = ... local t = {}
    for i = 1, 5 do t[i] = x * i end
    local function last() if x > 2 then return t[#t] end return t[5] end
    return last()"""
    wrong = []

    def work(values):
        for number in range(250):
            value = values[number // 50 % 2]
            if number % 100 == 99:
                moonlet.set_cache_size(1 << 24)
            try:
                assert Lua().execute(source, value) == 5 * value
            except Exception as error:
                wrong.append(error)

    threads = [threading.Thread(target=work, args=[values]) for values in ((1, 3), (2.5, 1), (7, 0.5), (1 << 40, 2))]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert not wrong


def test_compile_checks_syntax_without_a_state():
    with pytest.raises(LuaSyntaxError, match=r"é\.lua:1: unexpected symbol near <eof>"):
        moonlet.compile("return 1 +", name="é.lua")
    with pytest.raises(LuaSyntaxError, match="binary chunk"):
        moonlet.compile(b"\x1bLua")
    with pytest.raises(TypeError, match="str or bytes"):
        moonlet.compile(None)


@pytest.mark.parametrize("options", [{}, {"jit": "off"}, {"hash_seed": 3}, {"cache": False}, {"encoding": "latin-1"}])
def test_a_chunk_runs_as_its_source_does_in_any_state(options):
    source = "return #'é', select(2, pcall(error, 'x', 2)), ..."
    chunk, lua = moonlet.compile(source, name="é.lua"), Lua(**options)
    expected, steps = lua.execute(source, 5, name="é.lua"), lua.steps
    assert (lua.execute(chunk, 5), lua.steps) == (expected, steps)
    assert lua.load(chunk)(5) == expected
    assert lua.execute(chunk, 5, name="other.lua")[1].startswith("other.lua:1:")


def test_a_chunk_needs_no_cache(parses):
    moonlet.set_cache_size(0)
    chunk, lua = moonlet.compile(LIBRARY), Lua()
    lua.add_module("library", moonlet.compile(LIBRARY, name="library.lua"))
    assert lua.execute(chunk)["add"](1, 2) == Lua().load(chunk)()["add"](2, 1) == 3
    assert parses.call_count == 2
    assert lua.eval("require('library').add(2, 2)") == 4


def test_a_chunk_is_a_value():
    chunk = moonlet.compile(RULE, name="rule.lua")
    assert isinstance(chunk, Chunk)
    assert (chunk.source, chunk.name) == (RULE, "rule.lua")
    assert {chunk, pickle.loads(pickle.dumps(chunk))} == {chunk}
    assert chunk != moonlet.compile(RULE)
    with pytest.raises(AttributeError, match="cannot be changed"):
        chunk.source = ""
    chunk.__init__("return 2")
    assert chunk.source == RULE


def test_eval_sends_a_chunk_to_execute():
    with pytest.raises(TypeError, match=r"run it with execute\(\)"):
        Lua().eval(moonlet.compile("return 1"))


def test_a_chunk_goes_to_a_worker():
    # A worker that is not forked cannot import this file, so its job is given as text.
    job = eval, "Lua().execute(chunk, 6, 9.5)", {"Lua": Lua, "chunk": moonlet.compile(RULE)}
    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(*job).result() == ("total 6", 199.5)


def test_importing_everything_leaves_pythons_compile_alone():
    names = {}
    exec("from moonlet import *", names)
    assert "compile" not in names
