"""Lists and dicts that Python and Lua both change."""

from dataclasses import dataclass

import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError, shared


@pytest.fixture(params=["5.1", "5.3", "5.4"])
def lua(request):
    return Lua(version=request.param)


@dataclass
class Unit:
    items: list
    copied: list


def test_a_list(lua):
    items = ["a", "b"]
    lua.globals["t"] = shared(items)
    lua.execute("t[1] = 'x' t[#t + 1] = {n = 1} t[3].n = 2 t[4] = 4 t[4] = nil t[9] = nil")
    assert items == ["x", "b", {"n": 2}]
    items.insert(0, "first")
    assert lua.eval("#t, t[2 / 2], t[0], t[-1], t[5], t[true], t.append") == (4, "first", *[None] * 5)
    assert lua.globals["t"] is items
    with pytest.raises(LuaError, match=":1: the index of a shared list must be from 1 to 5"):
        lua.execute("t[6] = 1")


def test_a_dict(lua):
    entries = {"a": 1, "b": 2, "pair": (1, [2])}
    lua.globals["t"] = shared(entries)
    lua.execute("t.pair[2][1] = 3 t.a = nil t[#t + 1] = 'x' t[#t + 1] = 'y'")
    assert entries == {"b": 2, "pair": (1, [3]), 1: "x", 2: "y"}
    assert lua.eval("t.keys, t.__class__, t.pair == t.pair, getmetatable(t)") == (None, None, True, "shared")
    for source, problem in [
        ("t[nil] = 1", "index is nil"),
        ("t[0/0] = 1", "is NaN"),
        ("t.pair[1] = 1", "shared tuple"),
    ]:
        with pytest.raises(LuaError, match=problem):
            lua.execute(source)
    assert lua.execute("local n = 0 for key in t() do n, t[key], t[2] = n + 1 end return n") == 3
    assert entries == {}


@pytest.mark.parametrize("version", ["5.3", "5.4"])
def test_the_libraries_take_them(version):
    inner = {"n": 1}
    items = [3, 1, inner]
    source = """local t = ...
        table.insert(t, 1, 2) local last = table.remove(t) table.sort(t)
        local sum = 0
        for _, n in ipairs(t) do sum = sum + n end
        for _, n in pairs(last) do sum = sum + n end
        return sum, table.concat(t), last"""
    total, text, last = Lua(version=version).execute(source, shared(items))
    assert (total, text, items) == (7, "123", [1, 2, 3]) and last is inner


def test_a_shared_attribute(lua):
    unit = Unit(["a"], ["a"])
    lua.expose(Unit, attributes=["copied"], writable=["items"], shared=["items"])
    lua.execute("local unit = ... unit.items[1], unit.copied[1] = 'x', 'x'", unit)
    assert unit == Unit(["x"], ["a"])
    lua.execute("local unit = ... unit.items = {'y'} unit.items[2] = 'z'", unit)
    assert unit.items == ["y", "z"]
    lua.execute("local unit = ... unit.items = {}", unit)
    assert unit.items == []


def test_keys_are_found_in_a_state_without_an_encoding():
    entries = {"a": 1}
    Lua(encoding=None).execute("local t = ... t.a = t.a + 1", shared(entries))
    assert entries == {"a": 2}


@pytest.mark.parametrize("body", ["t[i] = big .. i", "t[big .. i] = 1", "t[i] = {{big .. i}}", "held[i] = t()"])
def test_the_memory_limit_holds(body):
    lua = Lua(limits=Limits(memory=1 << 19))
    entries = dict.fromkeys(range(-2000, 0), 1)
    with pytest.raises(LimitExceeded, match="memory"):
        lua.execute(f"local t, big, held = ..., ('x'):rep(9999), {{}} for i = 1, 999 do {body} end", shared(entries))


def test_a_string_that_is_replaced_is_no_longer_counted():
    lua, entries = Lua(limits=Limits(memory=1 << 19)), {}
    lua.execute("local t, big = ..., ('x'):rep(9999) for i = 1, 200 do t.one = big .. i end", shared(entries))
    assert entries["one"].endswith("x200")


def test_each_call_may_add_up_to_the_limit():
    items = []
    add = Lua(limits=Limits(memory=1 << 19)).load("local t = ... t[#t + 1] = ('x'):rep(1e5)")
    for _ in range(10):
        add(shared(items))
    assert len(items) == 10


def test_only_containers_can_be_shared():
    with pytest.raises(TypeError, match="only a list or a dict can be shared, not str"):
        shared("a")
