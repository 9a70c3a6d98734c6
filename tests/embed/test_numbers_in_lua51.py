"""In 5.1 every number is a double. Whole ones reach Python as `int`, and no `int` reaches Lua with more digits."""

import enum
import math
import pickle
from dataclasses import dataclass

import oracle
import pytest

from moonlet import Lua, LuaError

NUMBERS = [3.0, -0.0, 0.5, 1e14, 2.0**53, -(2.0**63), 2.0**63, 1e300, math.inf]
INTEGERS = [2**46, 10**14 - 1, 10**14, -(10**14), 2**53 + 1, 2**63 - 1, -(2**63)]


@dataclass
class Box:
    plain: object

    @property
    def computed(self):
        return self.plain


@pytest.fixture
def lua(jit):
    lua = Lua(version="5.1", jit=jit)
    lua.expose(Box, attributes=["computed"], writable=["plain"])
    return lua


@pytest.mark.parametrize("number", NUMBERS)
def test_every_way_out_gives_what_lupa_gives(lua, number):
    seen, box = [], Box(None)
    table = lua.eval("{..., [...] = true, list = {...}}", number)
    seen += [lua.eval("...", number), lua.load("return ...")(number), table[1], table.to_python()["list"][0]]
    seen += [*lua.eval("..., ...", number), *lua.eval("...", *[number] * 20)]
    seen += lua.eval("{[...] = true}", number)
    seen += lua.eval("{[...] = true}", number).to_python()
    lua.execute("local f, x = ... f(x) f(x, x) f(x, x, x)", lambda *given: seen.extend(given), number)
    lua.execute("local box, x = ... box.plain = x", box, number)
    with pytest.raises(LuaError) as raised:
        lua.execute("error({...})", number)
    seen += [box.plain, pickle.loads(pickle.dumps(raised.value)).value[0]]
    assert {*map(repr, seen)} == {repr(oracle.real_lua("5.1").eval("...", number))}


@pytest.mark.parametrize("integer", INTEGERS)
def test_every_way_in_gives_a_double(lua, integer):
    lua.globals["replaced"] = 0
    lua.globals["replaced"] = lua.globals["new"] = integer
    shown = lua.load("""
        local argument, member, nested, box, one, several = ...
        local seen = {argument, member, replaced, new, nested.list[1], nested.field, box.plain, box.computed}
        seen[9], seen[10] = one(), several()
        for i, value in ipairs(seen) do seen[i] = value .. "" end
        return seen
    """)(
        integer,
        enum.IntEnum("Large", {"MEMBER": integer}).MEMBER,
        {"list": [integer], "field": integer},
        Box(integer),
        lambda: integer,
        lambda: (integer, 1),
    )
    expected = oracle.real_lua("5.1").eval("tostring(...)", integer)
    assert [*shown.to_python(), lua.load("return ... .. ''")(integer)] == [expected] * 11


def test_a_hot_loop_converts_the_same(lua):
    seen = []

    def scale(number):
        seen.append(number)
        return number * 10**12

    source = "local f, box = ... for i = 1, 1000 do box.plain = i / 1 last = f(i / 1) .. '' end return last"
    assert lua.execute(source, scale, box := Box(None)) == "1e+15"
    assert {*map(type, [*seen, box.plain])} == {int}


def test_an_int_is_limited_only_by_the_range_of_a_double(lua):
    assert lua.eval("...", 10**30) == 1e30
    assert lua.eval("(...)[2^53]", {2**53 + 1: "rounded"}) == "rounded"
    with pytest.raises(OverflowError):
        lua.eval("...", 10**400)
