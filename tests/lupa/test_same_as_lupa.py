"""Each scenario runs on real lupa and on the layer, and the outcomes must be the same."""

import collections
import copy
import enum
import re
from importlib import import_module

import lupa.lua53
import pytest

import moonlet.lupa


class Thing:
    size = 1
    pair = (1, 2)

    def echo(self, *arguments, **named):
        return arguments, named

    def __repr__(self):
        return "Thing"


class Colour(enum.IntEnum):
    RED = 1


def echo(*arguments, **named):
    return arguments, named


def fail(*_):
    raise ValueError("failed")


def public_only(_, name, is_setting):
    if name.startswith("_") or is_setting:
        raise AttributeError(name)
    return name.lower()


# Python source whose last line is an expression. `lua` has the default options, `raw` has no encoding,
# and `spreading` unpacks returned tuples.
SCENARIOS = r"""
lupa.LUA_VERSION, lupa.LUA_MAXINTEGER, lupa.LUA_MININTEGER, lua.lua_version, lua.lua_implementation
lua.eval("1, 2.5, 'é', true, nil"), lua.execute(""), lua.eval("...", 1, None), lua.compile("return ...")(3)
lua.execute(raw.eval("string.dump(load 'return 7')"))
lua.eval("1", mode="b") if lupa.LUA_VERSION > (5, 1) else None
lua.execute("x =")
lua.compile("x =", name="@file.lua")
lua.compile(1)
lua.require("string").upper("a")
sorted(lua.globals()), sorted(lua.eval("python")), lua.eval("require 'python' == python")
sorted(lupa.LuaRuntime(register_eval=False, register_builtins=False).eval("python"))
[lua.eval("type(...)", each) for each in (Colour.RED, b"a", bytearray(), 1j, [], len, lupa.as_attrgetter("a"))]
raw.eval("'é', type(...)", "text"), raw.eval("type")("text"), raw.eval("{a = 1}").a, raw.eval("{a = 1}")["a"]
lupa.LuaRuntime("utf-8", "latin-1").eval("#'é'"), lupa.LuaRuntime("utf-16-le", "utf-8").eval("string.len")("ab")
lua.eval(r"'\xff'")
lua.eval("...", "\udcff")
lua.eval("...", lupa.LuaRuntime().table())
lua.eval("2^53, 2^63, -0.0, 6 / 2, tostring(...)", 10**15), lua.table(2.0, 2**53 + 1)[2], lua.eval("(...)(2^3)", repr)
lua.eval("(...)() .. ''", lambda: 10**15), lua.eval("function(n) return n .. '', n / 1 end")(10**15)
lua.execute("for i in python.enumerate(..., 1e15) do return i .. '' end", [1])
lua.eval("...", 1 << 63)
lupa.LuaRuntime(overflow_handler=float).eval("...", 1 << 70)
lupa.LuaRuntime(overflow_handler=lambda same: same).eval("...", 1 << 70)
lupa.LuaRuntime(overflow_handler=1)
type("Own", (lupa.LuaRuntime,), {"__init__": lambda self, **options: None})(encoding=None).eval("'a'")
lua.execute("python.set_overflow_handler(tostring)"); lua.eval("...", 1 << 70), lua.eval("...", 1 << 71)
lua.execute("python.set_overflow_handler {}")
t = lua.eval("{10, 20, _value = 1, host = 2}"); len(t), t[1], t[3], t._value, t.host, "host" in t, 10 in t, bool(t)
t = lua.table(1, 2, a=3); t.b = 4; t[None] = 5; del t.a, t[2]; dict(t.items()) == {1: 1, "b": 4, None: 5}
t = lua.table(1, 2, a=3, b=4); [(t.__delitem__(key), lua.gccollect()) for key in t], list(t)
t = lua.eval("setmetatable({}, {__newindex = function(t, k, v) rawset(t, k, v + 1) end})"); t.a = 1; t.a
t = lua.eval("setmetatable({}, {__index = function(_, k) return k end, __len = os.time})"); t.a, t[2], len(t)
lua.eval("setmetatable({}, {__call = function(_, a) return a end})")(3)
str(lua.eval("setmetatable({}, {__tostring = function() return 'é' end})")), str(lua.table()), lua.table().keys()
str(lua.eval("setmetatable({}, {__tostring = function() end})"))
lua.globals() == lua.globals(), isinstance(lua.table(), collections.abc.Mapping)
lua.execute("if setfenv then setfenv(0, {a = 1}) end"); lua.globals().a, lua.eval("a")
lua.table().__missing__
copy.copy(lua.table())
list(lua.table_from([1], {"a": 2}, iter([3])).values()), list(lua.table_from(lua.table(5, 6), [7]).items())
[lupa.lua_type(lua.table_from([each], recursive=True)[1]) for each in ({1}, range(2), (), {}, "a", iter([]))]
loop = []; loop.append(loop); lua.eval("(...).a == (...).a[1]", lua.table_from({"a": loop}, recursive=True))
lua.table_from(5)
[lupa.lua_type(each) for each in (*lua.eval("{}, print, io.stdout, (coroutine.running())"), 1, {})]
lua.eval("print").name
lua.eval("print")[1]
iter(lua.eval("io.stdout"))
lua.eval("io.stdout").write
list(lua.eval("function(n) for i = 1, n do coroutine.yield(i, -i) end return 'end' end").coroutine(2))
list(lua.eval("function() end").coroutine()), list(lua.eval("function() return nil end").coroutine())
c = lua.eval("function() return select('#', coroutine.yield()) end").coroutine(); next(c), c.send((3, 4)), bool(c)
lua.eval("function() end").coroutine().send(1)
make = lua.eval("coroutine.create(function(a) coroutine.yield(a) end)"); list(make(1)), list(make(2))
list(lua.execute("local c = coroutine.create(function() coroutine.yield() return 1 end) coroutine.resume(c) return c"))
thing = Thing(); lua.execute("local t = ... t.size = t.size + 1", thing); thing.size, lua.eval("tostring(...)", thing)
d = {"get": 1}; lua.eval("(...).get, python.as_attrgetter(...).get('get')", d), lua.eval("(...)[0]", [(1, 2)])
lua.eval("(...).missing", Thing())
lua.eval("(...).missing", {})
lua.eval("#(...)", [])
d = {}; lua.eval("rawequal")(d, d), lua.eval("rawequal")(d, lupa.as_attrgetter(d))
lua.eval("(...):echo(1), (...).echo(1)", Thing()), spreading.eval("(...).pair, (...):echo()", Thing())
lua.eval("(...)(1, python.args {2, a = 3}, 4)", echo), raw.eval("(...)(python.args {a = 'b'})", echo)
lua.eval("(...)(python.args {a = 1}, python.args {a = 2})", echo)
lua.eval("python.args {[2] = 1}")
lua.eval("python.args {[true] = 1}")
lua.eval("(...) {1, a = python.none}, (...)(1, 2)", lupa.unpacks_lua_table(echo))
lupa.unpacks_lua_table_method(Thing.echo)(Thing(), lua.table(1, a=2))
lua.eval("string.gsub('ab', '.', python.as_function(...))", str.upper), lua.eval("python.as_function(...)", len)
lua.eval("python.eval('Colour.RED + 1'), python.builtins.abs(-1)")
lua.execute("for a, b in python.iter(...) do return a, b end", [(1, 2)])
spreading.execute("for a, b in python.iter(...) do return a, b end", [(1, 2)])
lua.execute("for a, b in python.iterex(...) do return a == python.none, b == nil end", [(None, None)])
lua.execute("local s = 0 for i, v in python.enumerate(..., 5) do s = s + i * v end return s", range(300))
lua.eval("python.iter {}")
lua.eval("python.iter(...)", Thing())
lupa.LuaRuntime(attribute_filter=public_only).eval("(...).SIZE", Thing())
lupa.LuaRuntime(attribute_filter=public_only).eval("(...).__class__", Thing())
lupa.LuaRuntime(attribute_filter=public_only).execute("(...).size = 2", Thing())
lupa.LuaRuntime(attribute_handlers=(echo, None)).eval("(...)[1]", [])
lupa.LuaRuntime(attribute_handlers=(None, fail)).execute("(...).a = 1", {})
lupa.LuaRuntime(attribute_handlers=(echo,))
lupa.LuaRuntime(attribute_handlers=(echo, echo), attribute_filter=echo)
lua.execute("local function f() error('é') end f()", name="chunk")
raw.execute("error('é')")
lua.execute("debug = nil"); lua.execute("error('bare')")
lua.eval("pcall(...)", fail), lua.eval("tostring(select(2, pcall(...)))", fail)
lua.execute("local _, problem = pcall(...) error(problem)", fail)
lua.execute("pcall(...) error('another')", fail)
lua.eval("coroutine.wrap(function(f) f() end)(...)", fail)
lua.eval("(...)()", lambda: raw.execute("error('inner')"))
lua.eval("(...)()", iter(()).__next__)
paused = lua.nogc(); paused.__enter__(); lua.eval("collectgarbage('isrunning')")
lua.execute("setmetatable({}, {__gc = function() done = true end})"); lua.gccollect(); lua.globals().done
lua.get_max_memory(), lua.get_memory_used()
lua.set_max_memory(1)
small = lupa.LuaRuntime(max_memory=50_000); small.get_max_memory(), small.get_memory_used()
small = lupa.LuaRuntime(max_memory=50_000); small.set_max_memory(0); small.eval("#('a'):rep(1e5)")
lupa.LuaRuntime(max_memory=50_000).execute("local t = {} for i = 1, 1e6 do t[i] = i end")
""".strip().splitlines()


def outcome(module, scenario):
    names = {
        "lupa": module,
        "lua": module.LuaRuntime(),
        "raw": module.LuaRuntime(encoding=None),
        "spreading": module.LuaRuntime(unpack_returned_tuples=True),
        **{each.__name__: each for each in (collections, copy, Thing, Colour, echo, fail, public_only)},
    }
    statements, _, expression = scenario.rpartition("; ")
    exec(statements, names)
    code = compile(expression, "<scenario>", "eval")
    try:
        return re.sub("0x[0-9a-f]+", "", repr(eval(code, names)))
    except NameError:
        raise
    except Exception as error:
        has_same_text = isinstance(error, module.LuaError) and not isinstance(error, MemoryError)
        return type(error).__name__, str(error) if has_same_text else None


@pytest.mark.parametrize("name", ["lua51", "lua53", "lua54"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(scenario, name):
    assert outcome(import_module(f"moonlet.lupa.{name}"), scenario) == outcome(import_module(f"lupa.{name}"), scenario)


def test_every_public_name_is_there():
    assert set(lupa.lua53.__all__) <= set(moonlet.lupa.__all__)
    assert [name for name in dir(lupa.lua53.LuaRuntime) if name[0] != "_"] == [
        name for name in dir(moonlet.lupa.LuaRuntime) if name[0] != "_"
    ]
