"""Attributes that are plain data have a short way in and out, which must not serve any other."""

import pytest

import moonlet.lupa
from moonlet import LimitExceeded, Limits, Lua, LuaError

MOVE = "function(u) for _ = 1, 400 do u.x = u.x + u.speed end return u.x end"


class Unit:
    def __init__(self):
        self.x, self.speed, self.secret = 0, 2, 7


def warmed_up(jit, **options):
    lua = Lua(jit=jit, **options)
    lua.expose(Unit, attributes=["speed"], writable=["x"])
    move = lua.eval(MOVE)
    assert move(Unit()) == move(Unit()) == 800
    return lua, move


def test_values_that_need_converting_and_missing_ones(jit):
    _, move = warmed_up(jit)
    unit = Unit()
    unit.speed = "3"
    assert move(unit) == unit.x == 1200.0
    unit.speed = 1 << 70
    with pytest.raises(OverflowError):
        move(unit)
    del unit.speed
    with pytest.raises(AttributeError, match="speed"):
        move(unit)


def test_what_is_not_exposed_stays_hidden(jit):
    lua, _ = warmed_up(jit)
    access = lua.eval("function(u, key) for _ = 1, 400 do u[key] = u[key] end return u[key] end")
    assert access(Unit(), "x") == 0
    for key in ("speed", "secret"):
        with pytest.raises(LuaError, match=f"cannot assign to field '{key}'"):
            access(Unit(), key)


def test_a_table_or_another_object_in_the_same_place(jit):
    lua, move = warmed_up(jit)
    assert move(lua.eval("{ x = 1, speed = 1, metatable = {} }")) == 401
    with pytest.raises(LuaError, match="attempt to index a userdata value"):
        move(object())


@pytest.mark.parametrize("way", ["property", "hook"])
def test_the_clock_is_read_after_code_of_a_subclass(jit, clock, way):
    reads = []

    def slow(*_):
        reads.append(clock.advance(0.4))
        return 1

    members = {"speed": property(slow)} if way == "property" else {"__getattr__": slow}
    _, move = warmed_up(jit, limits=Limits(seconds=1))
    unit = Unit.__new__(type("Slow", (Unit,), members))
    unit.x = 0
    with pytest.raises(LimitExceeded):
        move(unit)
    assert len(reads) == 3


def test_methods_and_properties_of_a_subclass(jit):
    class Base:
        def act(self):
            return 1

    class Derived(Base):
        size = property(lambda _: lua.eval("{ 1, 2 }"))

        def act(self):
            return 10

    lua = Lua(jit=jit)
    lua.expose(Base, attributes=["size"], methods=["act"])
    total = lua.eval("function(o) local n = 0 for _ = 1, 400 do n = n + o:act() + #o.size end return n end")
    plain = Base()
    plain.size = "x"
    assert (total(plain), total(Derived()), total(plain)) == (800, 4800, 800)
    assert lua.execute("local o = ... collectgarbage() return o.act == o.act", plain)


def test_replacing_a_field_from_the_host():
    lua = Lua()
    table = lua.execute("t = { a = 1, b = 2, __mode = 'x', inner = { {} } } setmetatable(t.inner, t) return t")
    table["a"], table["b"], table["__mode"] = "é", None, "v"
    assert lua.execute("collectgarbage() return #t.a, t.b, #t.inner") == (2, None, 0)
    lua.close()
    with pytest.raises(LuaError, match="closed"):
        table["a"] = 1


def test_a_hot_call_through_the_lupa_layer_takes_any_callee_and_values():
    lua = moonlet.lupa.LuaRuntime(unpack_returned_tuples=True)
    repeat = lua.eval("function(f, a) local x, y for _ = 1, 400 do x, y = f(a) end return x, y end")
    assert repeat(lambda a: a + 1, 1) == repeat(lambda a: a + 1, 1) == (2, None)
    assert repeat(lambda a: (a, True), "é") == ("é", True)
    assert repeat(lambda a: a is True, True) == (True, None)
    assert repeat(abs, -1) == (1, None)
    assert repeat(lua.eval("setmetatable({}, { __call = function(_, a) return a end })"), 5) == (5, None)
    with pytest.raises(ZeroDivisionError):
        repeat(lambda a: 1 // a, 0)
