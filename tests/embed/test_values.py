import copy
import enum
from collections import OrderedDict, namedtuple
from collections.abc import MutableMapping

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moonlet import Coroutine, Function, LightUserdata, Lua, LuaError, Table

scalars = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()
documents = st.recursive(
    scalars, lambda inner: st.lists(inner, min_size=1) | st.dictionaries(st.text(), inner), max_leaves=12
)


def test_one_result_is_bare_and_none_is_none(lua):
    assert lua.execute("return ...", 1, 2) == (1, 2)
    assert lua.execute("return ...", 1) == 1
    assert lua.execute("return ...") is None
    assert lua.eval("nil, false") == (None, False)


@pytest.mark.parametrize("count", range(12))
def test_any_number_of_values_crosses_both_ways(lua, count):
    values = (1, "é", 2.5, True, None, "a", 2**40, False, "b", 3, 4)[:count]
    echo = lua.eval("function(f, ...) return table.pack(f(...)) end")
    seen = []
    packed = echo(lambda *arguments: seen.append(arguments) or arguments, *values)
    assert seen == [values]
    assert packed["n"] == count
    assert tuple(packed.get(index + 1) for index in range(count)) == values
    assert lua.eval("function(...) return select('#', ...) end")(*values) == count


@given(documents)
def test_documents_survive_the_round_trip(document):
    back = Lua().eval("{...}", document).to_python()
    assert back == [document]
    assert repr(back) == repr([document])


@given(st.binary())
def test_any_bytes_survive_the_round_trip(data):
    lua = Lua()
    text = lua.eval("...", data)
    assert type(text) is str
    assert lua.execute("local a, b = ... return a == b, #a", text, data) == (True, len(data))
    assert Lua(encoding=None).eval("...", data) == data


def test_encodings():
    assert Lua().eval("#..., ...", "é") == (2, "é")
    assert Lua(encoding="latin-1").eval("#..., 'é'", "é") == (1, "é")
    raw = Lua(encoding=None)
    assert raw.eval("{a = 'é'}").to_python() == {b"a": "é".encode()}
    assert raw.eval("{a = 'b'}")["a"] == b"b"
    assert raw.eval("(...)('a')", repr) == b"b'a'"
    with pytest.raises(ValueError, match="ASCII"):
        Lua(encoding="utf-16")
    with pytest.raises(LookupError):
        Lua(encoding="no such thing")


@pytest.mark.parametrize("number", [2**63, -(2**63) - 1, 10**5000], ids=["above", "below", "huge"])
def test_an_integer_beyond_64_bits_is_an_error(lua, number):
    for attempt in (
        lambda: lua.eval("...", number),
        lambda: lua.eval("function() end")(number),
        lambda: lua.eval("...", {"a": [number]}),
        lambda: lua.eval("...", {number: 1}),
        lambda: lua.eval("(...)()", lambda: number),
    ):
        with pytest.raises(OverflowError, match="int does not fit in Lua's 64-bit integers"):
            attempt()
    assert lua.eval("pcall(...)", lambda: number)[0] is False


def test_subclasses_go_as_plain_values(lua):
    colour = enum.IntEnum("Colour", "RED")
    shade = enum.StrEnum("Shade", "DARK")
    point = namedtuple("Point", "x y")
    table = lua.eval("{...}", colour.RED, shade.DARK, point(1, 2), OrderedDict(a=1), bytearray(b"x"))
    assert repr(table.to_python()) == "[1, 'dark', [1, 2], {'a': 1}, 'x']"


def test_shared_references_and_cycles_are_kept(lua):
    shared = [1]
    cycle = {"a": shared, "b": shared}
    cycle["self"] = cycle
    assert lua.execute("local t, s = ... return t.a == t.b, t.self == t, t.a == s", cycle, shared) == (True,) * 3
    back = lua.eval("...", cycle).to_python()
    assert back["self"] is back
    assert back["a"] is back["b"]


def test_conversion_does_not_recurse(lua):
    nested = []
    for _ in range(20_000):
        nested = [nested]
    back = lua.eval("...", nested).to_python()
    depth = 0
    while back:
        back, depth = back[0], depth + 1
    assert depth == 20_000


def test_only_keys_from_one_to_n_make_a_list(lua):
    assert lua.eval("{a = {1, 2}}").to_python() == {"a": [1, 2]}
    assert lua.eval("{[2] = 'b', [1] = 'a'}").to_python() == ["a", "b"]
    assert lua.eval("{1, nil, 3, x = 1}").to_python() == {1: 1, 3: 3, "x": 1}
    assert lua.eval("{}").to_python() == {}
    [key] = lua.eval("{[{}] = 1}").to_python()
    assert isinstance(key, Table)
    with pytest.raises(ValueError, match="two keys"):
        lua.eval("{[1] = 'a', [true] = 'b'}").to_python()


@pytest.mark.parametrize("key", [None, float("nan")])
def test_nil_and_nan_are_not_keys(lua, key):
    with pytest.raises(ValueError, match="cannot be the key"):
        lua.eval("...", {key: 1})
    with pytest.raises(ValueError, match="cannot be the key"):
        lua.globals[key] = 1


@pytest.mark.parametrize("hash_seed", [None, 7])
def test_a_table_is_a_mutable_mapping(hash_seed):
    lua = Lua(hash_seed=hash_seed)
    table = lua.eval("...", {1: "a", 2.0: "b", "é": False, "gone": None})
    assert isinstance(table, MutableMapping)
    assert dict(table) == {1: "a", 2: "b", "é": False}
    assert (len(table), "é" in table, "gone" in table, table.get("gone", 5)) == (3, True, False, 5)
    table.update(x=[1])
    del table["é"]
    table[2] = None
    assert table.to_python() == {1: "a", "x": [1]}
    table.setdefault("y", {})["z"] = 1
    assert lua.eval("(...).y.z", table) == 1
    for missing in (table.__getitem__, table.__delitem__):
        with pytest.raises(KeyError):
            missing("é")
    table.clear()
    assert not table
    assert lua.eval("next(...)", table) is None


def test_indexing_a_table_respects_its_metamethods(lua):
    table = lua.eval("setmetatable({}, {__index = function(_, k) return k .. '!' end, __newindex = _G})")
    table["x"] = 1
    assert (table["a"], lua.globals["x"], len(table)) == ("a!", 1, 0)
    with pytest.raises(LuaError, match="concatenate"):
        table[True]


def test_handles_to_one_value_are_equal(lua):
    lua.execute("t, f, c = {}, function() end, coroutine.create(print)")
    for name, kind in (("t", Table), ("f", Function), ("c", Coroutine), ("print", Function)):
        assert type(lua.eval(name)) is kind
        assert len({lua.eval(name), lua.globals[name]}) == 1
    assert lua.eval("{}") != lua.eval("{}")


def test_handles_stay_with_their_state(lua):
    table = lua.eval("{}")
    with pytest.raises(ValueError, match="another state"):
        Lua().globals["t"] = [table]
    with pytest.raises(TypeError, match="cannot copy"):
        copy.deepcopy(table)


def test_a_coroutine_is_a_generator(lua):
    counter = lua.eval("coroutine.create(function() for i = 1, 3 do coroutine.yield(i) end return 'end' end)")
    assert list(counter) == [1, 2, 3]
    assert list(counter) == []
    total = lua.eval("coroutine.create(function(a, b) return a + b + coroutine.yield(a, b) end)")
    assert (total.send(1, 2), total.status) == ((1, 2), "suspended")
    with pytest.raises(StopIteration) as stop:
        total.send(3)
    assert (stop.value.value, total.status) == (6, "dead")
    with pytest.raises(LuaError, match="boom"):
        next(lua.eval("coroutine.create(function() error('boom') end)"))


def test_light_userdata(lua):
    facts = lua.execute("local a, b = ... return type(a), a == b, ({[a] = 1})[b], a", *map(LightUserdata, (5, 5)))
    assert facts == ("userdata", True, 1, LightUserdata(5))
    with pytest.raises(OverflowError):
        LightUserdata(-1)


def test_a_library_userdata_can_be_handed_back():
    lua = Lua(trusted=True)
    assert lua.eval("io.type(...)", lua.eval("io.stdout")) == "file"
