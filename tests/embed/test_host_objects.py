import gc
import weakref

import pytest

from moonlet import Lua, LuaError


class Vector:
    secret = "hidden"

    def __init__(self, x, y):
        self.x, self.y = x, y
        self.pair = (x, y)

    def scaled(self, factor):
        return type(self)(self.x * factor, self.y * factor)


class Impostor:
    def scaled(self, factor):
        raise AssertionError("a script reached a method that was not listed")


def expose_vector(lua, **metamethods):
    lua.expose(Vector, attributes=["y", "pair"], writable=["x"], methods=["scaled"], metamethods=metamethods)


def test_an_object_is_opaque_and_keeps_its_identity(lua):
    vector = lua.globals["a"] = Vector(1, 2)
    assert lua.eval("type(a), a == ..., ({[a] = 1})[...], getmetatable(a)", vector) == ("userdata", True, 1, None)
    assert lua.globals["a"] is vector
    for source in ("return a.x", "return a.__class__", "a.x = 1", "a()"):
        with pytest.raises(LuaError, match="userdata value"):
            lua.execute(source)


def test_a_callable_is_a_function_and_keeps_its_identity(lua):
    lua.globals["f"] = len
    assert lua.eval("type(f), f == ..., f('abc')", len) == ("function", True, 3)
    assert lua.globals["f"] is len
    with pytest.raises(LuaError, match="index a function"):
        lua.eval("f.__self__")


@pytest.mark.parametrize("encoding", ["utf-8", None])
def test_scripts_see_only_what_is_listed(encoding):
    lua = Lua(encoding=encoding)
    expose_vector(lua)
    vector = lua.globals["v"] = type("Subclass", (Vector,), {})(1, 2)
    assert lua.execute("v.x = 5 return v.x, v:scaled(2).y, #v.pair, v.secret, v.__dict__") == (5, 4, 2, None, None)
    assert vector.x == 5
    with pytest.raises(LuaError, match=r"cannot assign to field b?'y' of a Vector"):
        lua.execute("v.y = 1")
    with pytest.raises(LuaError, match="bad self"):
        lua.execute("v.scaled(..., 2)", Impostor())
    assert lua.eval("getmetatable(v) == 'Vector'")


def test_metamethods(lua):
    expose_vector(
        lua,
        __add=lambda a, b: Vector(a.x + b.x, a.y + b.y),
        __eq=lambda a, b: a.x == b.x,
        __len=lambda *_: 2,
        __call=lambda v, n: v.x * n,
        __tostring=lambda v: f"({v.x}, {v.y})",
        __index=lambda v, key: f"no {key}",
    )
    source = "local a, b = ... return tostring(a + b), a == b, #a, a(7), a.other, a.y"
    assert lua.execute(source, Vector(1, 2), Vector(1, 3)) == ("(2, 5)", True, 2, 7, "no other", 2)


def test_a_finalizer_runs_each_time_lua_lets_go(lua):
    finalized = []
    expose_vector(lua, __gc=finalized.append)
    vector = Vector(1, 2)
    for count in (1, 2):
        lua.globals["v"] = vector
        lua.execute("collectgarbage()")
        assert len(finalized) == count - 1
        lua.execute("v = nil collectgarbage()")
        assert finalized == [vector] * count


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Vector(1, 2), {}),
        (dict, {}),
        (Vector, {"attributes": "xy"}),
        (Vector, {"metamethods": {"__add__": max}}),
        (Vector, {"metamethods": {"__index": {}}}),
    ],
)
def test_a_bad_definition_is_refused(kind, options):
    with pytest.raises((TypeError, ValueError)):
        Lua().expose(kind, **options)


def test_modules(lua):
    lua.add_module("source", "return {name = ...}")
    lua.add_module("data", {"double": lambda n: 2 * n})
    lua.add_module("lazy", lambda: [1, 2])
    lua.add_module("compiled", lua.load("return 4"))
    source = "require 'source'.name, require 'data'.double(2), #require 'lazy', require 'compiled'"
    assert lua.eval(source) == ("source", 4, 2, 4)
    assert lua.eval("require 'data' == require 'data'")
    with pytest.raises(LuaError, match="module 'other' not found"):
        lua.eval("require 'other'")


def test_callbacks_can_call_back(lua):
    lua.globals["down"] = lambda n: lua.globals["count"](n - 1)
    lua.execute("function count(n) return n == 0 and 0 or 1 + down(n) end")
    assert lua.eval("count(40)") == 40
    with pytest.raises(LuaError, match="stack overflow"):
        lua.eval("count(-1)")
    assert lua.eval("coroutine.wrap(count)(3)") == 3


def test_a_deep_host_can_call(lua):
    def descend(depth):
        if depth:
            return descend(depth - 1)
        return lua.execute("local function f(n) return n == 0 and 0 or 1 + f(n - 1) end return f(5000)")

    assert descend(750) == 5000


def test_a_handle_keeps_its_value_from_the_collector(lua):
    held = lua.execute("weak = setmetatable({{}}, {__mode = 'v'}) return weak[1]")
    assert lua.execute("collectgarbage() return weak[1]") == held
    del held
    assert lua.execute("collectgarbage() return weak[1]") is None


def test_a_cycle_through_both_heaps_is_freed_while_the_state_lives(lua):
    vector = Vector(1, 2)
    vector.table = lua.eval("{...}", vector.scaled, vector)
    watcher = weakref.ref(vector)
    del vector
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("v.y = 1", "cannot assign to field 'y' of a Vector"),
        ("scaled(i < 300 and v, 2)", "calling 'scaled' on bad self (Vector expected)"),
    ],
)
def test_a_scripts_mistake_has_its_position(jit, mistake, message):
    lua = Lua(jit=jit)
    lua.expose(Vector, methods=["scaled"])
    source = f"local v = ... local scaled = v.scaled\nfor i = 1, 300 do\n{mistake}\nend"
    with pytest.raises(LuaError) as caught:
        lua.execute(source, Vector(1, 2), name="a.lua")
    assert str(caught.value) == f"a.lua:3: {message}"


def test_a_collection_leaves_no_cycle_that_holds_the_result(lua):
    gc.disable()
    try:
        for _ in range(3):
            result = weakref.ref(lua.execute("collectgarbage() return {}"))
            assert result() is None
    finally:
        gc.enable()
