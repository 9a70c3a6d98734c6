import gc
import io

import pytest
from event_loops import in_event_loop

import moonlet
from moonlet import LimitExceeded, Limits, Lua, LuaError
from moonlet.runtime.state import State

VERSIONS = ["5.1", "5.3", "5.4"]


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def lua(version, jit):
    return Lua(version=version, jit=jit, modules=["cjson"])


def test_a_party_has_globals_of_its_own(lua):
    lua.globals["secret"] = "host"
    first, second = lua.environment({"name": "first"}), lua.environment()
    lua.execute("x = 1; _G.y = 2", env=first)
    assert lua.eval("name, x, y, secret", env=first) == ("first", 1, 2, None)
    assert lua.eval("name, x, y", env=second) == lua.eval("name, x, y") == (None, None, None)
    assert first["_G"] == first and first["x"] == 1


def test_a_value_of_none_withholds_a_global(lua):
    assert lua.eval("print, type(pairs)", env=lua.environment({"print": None})) == (None, "function")


def test_values_keep_what_they_share(lua):
    items = [1]
    assert lua.eval("a == b", env=lua.environment({"a": items, "b": items})) is True


def test_what_a_party_loads_is_its_own(lua):
    env = lua.environment()
    lua.execute("(loadstring or load)('x = 1')()", env=env)
    lua.execute("local text = 'y = 2' load(function() local t = text text = nil return t end)()", env=env)
    assert (env["x"], env["y"], lua.eval("x, y")) == (1, 2, (None, None))


def test_load_gives_a_function_of_that_party(lua):
    env = lua.environment({"rate": 2})
    chunk = moonlet.compile("return ... * rate", version=lua.version)
    assert lua.load("return ... * rate", env=env)(4) == lua.execute(chunk, 4, env=env) == 8


@in_event_loop
async def test_an_async_call_takes_an_environment(lua):
    async def echo(value):
        return value

    env = lua.environment({"echo": echo})
    await lua.execute_async("x = echo('a'):upper(); (loadstring or load)('y = x')()", env=env)
    assert (env["y"], lua.eval("y")) == ("A", None)


def test_any_table_can_be_the_globals(lua):
    assert lua.eval("x, print", env=lua.eval("{x = 1}")) == (1, None)


VANDALISM = [
    "string.upper = nil",
    "rawset(string, 'upper', string.lower)",
    "getmetatable('').__index = {}",
    "getmetatable('').__index.upper = error",
    "rawset(getmetatable(''), '__index', function() return error end)",
    "for name in pairs(getmetatable('')) do getmetatable('')[name] = nil end",
    "local m = getmetatable('') m.__add, m.__tostring, m.__call, m.__metatable = error, error, type, 1 m.__name = 'x'",
    "getmetatable('').__newindex = type; getmetatable('').__lt = type; getmetatable('').__pairs = error",
    "for _, library in pairs(package.loaded) do if library ~= _G then for k in pairs(library) do library[k] = nil end end end",  # noqa: E501
    "setmetatable(_G, {__index = error, __newindex = error}) setmetatable(math, {__index = error})",
    "package.loaded.shared = 'forged'; package.preload.shared = error",
    "local searchers = package.searchers or package.loaders; searchers[1], searchers[2] = error, error",
    "require('shared').value = 'forged'",
    "package.decoder = error",
    "tostring = error",
    "cjson.encode_number_precision(1); cjson.decode = nil",
    "math.randomseed(7) math.random()",
    "if setfenv then getfenv(0).pairs = nil; getfenv(print).select = nil; setfenv(0, {}) end",
    "if module then module('string', package.seeall) upper = nil end",
]
HEALTH = """
    local upper = ''
    for _ = 1, 3 do upper = ('a'):upper() .. string.upper('b') end
    print('c', 1)
    return upper, '1' + 1 == 2, tostring('d'), ('%s'):format('e'), math.absent, absent, require('shared').value,
      getmetatable('').__index == string, (pcall(function() ('f')() end)), (pcall(function() ('g').x = 1 end)),
      (pcall(function() return 'h' < 1 end)), (loadstring or load)('return select(2, pairs, 3)')(),
      cjson.encode(cjson.decode('[1.25]')), math.random(1000000)
"""


@pytest.mark.parametrize("vandal", ["a party", "the host's script"])
def test_nothing_done_to_the_libraries_reaches_another(version, jit, vandal):
    def health_after(vandalism):
        output = io.StringIO()
        lua = Lua(version=version, jit=jit, modules=["cjson"], stdout=output)
        lua.add_module("shared", "return {value = 'true'}")
        victims = [lua.environment(), None] if vandal == "a party" else [lua.environment()]
        for env in victims:
            lua.execute("math.randomseed(1)", env=env)
        for source in vandalism:
            lua.execute(source, env=lua.environment() if vandal == "a party" else None)
        return [lua.execute(HEALTH, env=env) for env in victims], output.getvalue()

    healthy = health_after([])
    if vandal == "a party":
        assert health_after(VANDALISM) == healthy
    elif jit == "auto":
        assert [source for source in VANDALISM if health_after([source]) != healthy] == []


def test_a_party_sees_its_own_changes_to_strings(lua):
    loud, quiet = lua.environment(), lua.environment()
    lua.execute("function string:tone() return self:upper() end getmetatable('').__call = string.rep", env=loud)
    lua.execute("function string:tone() return self:lower() end getmetatable('').__call = string.sub", env=quiet)
    # One source, so that both run the same compiled code.
    source = "local text for i = 1, 400 do text = ('Ab'):tone() .. ('Cd')(2) end return text"
    assert [lua.execute(source, env=env) for env in (loud, quiet) * 2] == ["ABCdCd", "abd"] * 2


def test_strings_become_text_without_a_look_at_the_stack_until_a_party_asks(lua, monkeypatch):
    curious, other = lua.environment(), lua.environment()
    lua.execute("strings = getmetatable('')", env=curious)
    with monkeypatch.context() as patch:
        patch.delattr(State, "running_realm")
        assert lua.eval("tostring('a') .. string.format('%s', 'b')", env=other) == "ab"
    lua.execute("strings.__tostring = string.upper", env=curious)
    assert [lua.eval("tostring('a')", env=env) for env in (curious, other, None)] == ["A", "a", "a"]


def test_a_function_keeps_its_party_whoever_calls_it(lua):
    author, caller = lua.environment({"name": "author"}), lua.environment({"name": "caller"})
    lua.execute("function string:whose() return 'author' end", env=author)
    lua.execute("function string:whose() return 'caller' end", env=caller)
    caller["borrowed"] = lua.eval("function() return (''):whose() .. name end", env=author)
    source = "local text for i = 1, 3000 do text = borrowed() .. ' ' .. (''):whose() end return text"
    assert lua.execute(source, env=caller) == "authorauthor caller"


def test_a_library_function_that_is_lent_stays_with_its_party(lua):
    """Otherwise a party could have another call `load` or `getmetatable` for it."""
    lender, borrower = lua.environment({"name": "lender"}), lua.environment({"name": "borrower"})
    borrower["lent"] = lua.eval("{load = loadstring or load, getmetatable = getmetatable}", env=lender)
    source = "local m for i = 1, 400 do m = lent.getmetatable('') end return lent.load('return name')(), m.__index"
    assert lua.execute(source, env=borrower) == ("lender", lender["string"])


@pytest.mark.parametrize(
    "source",
    [
        "return select(2, pcall(string.rep)), select(2, pcall(require)), select(3, pcall(pcall, math.random, {}))",
        "return select(2, coroutine.resume(coroutine.create(function() assert(pcall(cjson.encode)) end)))",
        "function fail() require('absent') end string.gsub('a', 'a', fail)",
    ],
)
def test_messages_name_functions_by_the_partys_own_modules(lua, source):
    def report(lua, env):
        try:
            return lua.execute(source, env=env)
        except LuaError as error:
            return error.traceback

    lua.execute("package.loaded.secret = {alias = string.rep}; string.rep, string.gsub = nil")
    assert report(lua, lua.environment()) == report(Lua(version=lua.version, modules=["cjson"]), None)


def test_in_lua51_a_party_cannot_reach_the_environment_of_anothers_function():
    lua = Lua(version="5.1")
    victim = lua.environment({"secret": 1})
    thief = lua.environment({"borrowed": lua.eval("function(f) local x = f() return x or secret end", env=victim)})
    assert lua.eval(
        "getfenv(borrowed).secret, borrowed(function() return getfenv(2).secret == nil end)", env=thief
    ) == (
        None,
        True,
    )
    for source in ("setfenv(borrowed, {})", "borrowed(function() setfenv(2, {}) end)"):
        with pytest.raises(LuaError, match="cannot change environment of given object"):
            lua.execute(source, env=thief)


def test_a_party_cannot_tune_the_collector(lua):
    lua.execute("collectgarbage('stop') collectgarbage('setpause', 1000)", env=lua.environment())
    assert lua.eval("collectgarbage('setpause', 200)") == 200


@pytest.mark.parametrize("version", ["5.1", "5.3"])
def test_a_failing_finalizer_fails_only_its_own_party(lua):
    careless, other = lua.environment(), lua.environment()
    litter = """
        if newproxy then getmetatable(newproxy(true)).__gc = ... else setmetatable({}, {__gc = ...}) end
    """
    failing = lua.eval("function() runs = (runs or 0) + 1 error('careless') end", env=careless)
    for env in (other, None):
        for finalizer in (failing, careless["error"]):
            lua.execute(litter, finalizer, env=careless)
            lua.execute("collectgarbage()", env=env)
    assert careless["runs"] == 2
    lua.execute(litter, failing, env=careless)
    with pytest.raises(LuaError, match="careless"):
        lua.execute("collectgarbage()", env=careless)


def test_a_party_is_sandboxed_in_a_trusted_state(version):
    lua = Lua(version=version, trusted=True, modules=["lfs", "cjson"])
    env = lua.environment()
    assert lua.eval("io, debug, os.getenv, dofile, lfs, type(cjson)", env=env) == (*[None] * 5, "table")
    assert lua.eval("(pcall(require, 'lfs')), ((loadstring or load)(string.dump(function() end)))", env=env) == (
        False,
        None,
    )


def test_each_party_loads_its_own_copy_of_a_module(lua):
    early = lua.environment({"name": "early"})
    lua.add_module("source", "return {owner = name}")
    lua.add_module("data", {"items": [1]})
    late = lua.environment({"name": "late"})
    lua.execute("require('data').items[1] = 2", env=early)
    found = [lua.eval("require('source').owner, require('data').items[1]", env=env) for env in (early, late, None)]
    assert found == [("early", 2), ("late", 1), (None, 1)]


def test_a_module_can_be_for_one_party(lua):
    mine, other = lua.environment(), lua.environment()
    lua.add_module("private", "return 1", env=mine)
    lua.add_module("of the host", "return 2", env=lua.globals)
    source = "(pcall(require, 'private')), (pcall(require, 'of the host'))"
    assert [lua.eval(source, env=env) for env in (mine, other, None)] == [(True, False), (False, False), (False, True)]


def test_a_party_outlives_its_handle(lua):
    greet = lua.eval("function() return ('a'):upper() .. require('string').rep('b', 2) end", env=lua.environment())
    again = lua.eval("_G", env=lua.environment())
    gc.collect()
    lua.execute("collectgarbage()")
    lua.execute("string.upper = nil")
    assert greet() == "Abb"
    lua.add_module("private", "return 1", env=again)
    assert lua.eval("(require('private')), ('a'):upper()", env=again) == (1, "A")


def test_an_emptied_party_stays_apart(lua):
    env = lua.environment()
    env.clear()
    gc.collect()
    lua.execute("function string.secret() end")
    assert lua.eval("('').secret", env=env) is None


def test_parties_count_as_memory_until_they_are_dropped(version):
    lua = Lua(version=version, limits=Limits(memory=1 << 20))
    for _ in range(20):
        lua.execute("package.loaded.big, _G.package = ('x'):rep(200000)", env=lua.environment())
    kept = []
    with pytest.raises(LimitExceeded):
        for _ in range(20):
            kept.append(lua.environment())
            lua.execute("package.loaded.big, _G.package = ('x'):rep(200000)", env=kept[-1])


def test_an_emptied_party_still_counts_as_memory(version):
    lua = Lua(version=version, limits=Limits(memory=1 << 20))
    kept = [lua.environment() for _ in range(10)]
    with pytest.raises(LimitExceeded):
        for env in kept:
            lua.execute("string.big = ('x'):rep(400000)", env=env)
            env.clear()


def test_a_seeded_party_has_the_order_of_a_new_state():
    lua = Lua(hash_seed=1)
    source = "local names = {} for name in pairs(string) do names[#names + 1] = name end return table.concat(names)"
    assert lua.execute(source, env=lua.environment()) == lua.execute(source)


@pytest.mark.parametrize(
    ("use", "kind", "message"),
    [
        (lambda lua: lua.execute("", env={}), TypeError, "env must be a Table, as from lua.environment"),
        (lambda lua: lua.environment([1]), TypeError, "values must be a mapping, not list"),
        (lambda lua: lua.execute("", env=Lua().environment()), ValueError, "another state"),
        (lambda lua: lua.add_path(".", env=lua.eval("{}")), ValueError, "a table that lua.environment"),
    ],
)
def test_a_wrong_environment_is_named(use, kind, message):
    with pytest.raises(kind, match=message):
        use(Lua())
