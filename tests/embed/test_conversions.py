"""The host's own conversions, NumPy's scalars, and exact copies."""

from dataclasses import dataclass
from decimal import Decimal

import numpy
import pytest

from moonlet import LightUserdata, Lua, LuaError, exact


@pytest.fixture(params=["5.1", "5.3", "5.4"])
def lua(request):
    return Lua(version=request.param, modules=["cjson"])


@dataclass(eq=False)
class Link:
    next: object = None


class Special(Link):
    pass


def test_a_conversion_applies_wherever_a_value_goes_in(lua):
    lua.add_conversion(Decimal, float)
    lua.expose(Link, attributes=["next"])
    half = Decimal("0.5")
    source = "local a, b, c, d = ... return a + b[1] + next(b[2]) + c() + d.next"
    assert lua.execute(source, half, [half, {half: 1}], lambda: half, Link(half)) == 2.5
    assert Lua().eval("type(...)", half) == "userdata"


def test_a_conversion_keeps_cycles(lua):
    lua.add_conversion(Link, lambda link: {"next": link.next})
    ring = Link(Special())
    ring.next.next = ring
    assert lua.execute("local a = ... return a.next.next == a and a.next ~= a", ring)


def test_the_nearest_class_decides_and_no_conversion_repeats(lua):
    lua.add_conversion(Link, lambda link: Link() if link.next else None)
    lua.expose(Special, attributes=["next"])
    assert lua.execute("local a, b, c = ... return a, type(b), c.next", Link(), Link(1), Special(2)) == (
        None,
        "userdata",
        2,
    )


@pytest.mark.parametrize(
    ("kind", "convert", "error"), [(int, str, ValueError), (1, str, TypeError), (Link, 1, TypeError)]
)
def test_a_bad_conversion_is_refused(kind, convert, error):
    with pytest.raises(error, match="conversion"):
        Lua().add_conversion(kind, convert)


def test_numpy_scalars_are_numbers_and_booleans(lua):
    scalars = [numpy.False_, numpy.True_, numpy.int8(-3), numpy.uint64(7), numpy.float32(0.5), numpy.longdouble(1.5)]
    assert repr(lua.eval("...", scalars).to_python()) == "[False, True, -3, 7, 0.5, 1.5]"
    assert lua.eval("not (...)()", lambda: numpy.False_)
    assert lua.eval("type(...)", numpy.timedelta64(1, "s")) == "userdata"


@pytest.mark.parametrize("value", [[], {}, [1, None, 3], [None], {"a": None, "b": [[], {}]}, {1: "a"}])
def test_an_exact_value_comes_back_the_same(lua, value):
    assert lua.eval("...", exact(value)).to_python() == value
    assert lua.eval("...", {"in": exact(value)}).to_python() == {"in": value}


def test_exact_values_as_a_script_sees_them(lua):
    source = "local t = ... t[#t + 1] = 4 return #t, t[2] == cjson.null, cjson.encode(t)"
    assert lua.execute(source, exact([1, None, []])) == (4, True, "[1,null,[],4]")
    with pytest.raises(LuaError, match="protected metatable"):
        lua.execute("setmetatable(..., nil)", exact([]))


def test_exact_keeps_cycles(lua):
    ring = [None]
    ring.append(ring)
    copy = lua.eval("...", exact(ring)).to_python()
    assert copy[0] is None and copy[1] is copy


def test_other_values_cross_as_before(lua):
    assert lua.eval("...", [[], None, LightUserdata(0)]).to_python() == {1: {}, 3: LightUserdata(0)}
