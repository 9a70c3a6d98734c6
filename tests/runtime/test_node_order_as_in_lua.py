"""Given the seed that a real state drew, `pairs` and `#` give what they gave there. Lua 5.1 draws none."""

import ctypes

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import real_lua, run_in

from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.stdlib import open_libraries

pytestmark = pytest.mark.skipif(ctypes.sizeof(ctypes.c_void_p) != 8, reason="the seed is read from a 64-bit state")

BOTH_VERSIONS = pytest.mark.parametrize("version", ["5.1", "5.3"])

# Offsets in a 64-bit Lua 5.3: of the shared state in a thread, and of the seed in that.
SHARED_STATE, SEED = 24, 80

PRELUDE = """
collectgarbage("stop")
local lines = {}
local function show(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = tostring(key) end
  lines[#lines + 1] = #t .. ": " .. table.concat(keys, " ")
end
"""


def seed_of(real):
    thread = int(real.eval("tostring((coroutine.running()))").split()[1], 16)
    return ctypes.c_uint32.from_address(ctypes.c_void_p.from_address(thread + SHARED_STATE).value + SEED).value


def assert_same_order(body, version="5.3"):
    source = f"{PRELUDE} {body} return table.concat(lines, '\\n')"
    real = real_lua(version, encoding="latin-1")
    seed = seed_of(real) if version == "5.3" else 12345
    state = new_state(hash_seed=seed, dialect=dialect_of(version))
    open_libraries(state)
    expected = real.execute(source)
    assert expected
    assert run_in(state, source).split("\n") == expected.split("\n"), f"with seed {seed}"


KEYS = st.one_of(
    st.integers(1, 12).map(str),
    st.integers(-100, 100).map(str),
    st.integers(-(2**63) + 1, 2**63 - 1).map(str),
    st.floats(allow_nan=False, allow_infinity=False).map(float.hex),
    st.sampled_from(["true", "false", "1/0", "-1/0", "0.5", "3.0"]),
    st.lists(st.sampled_from([0, 97, 98, 255]), max_size=3).map(lambda codes: f"string.char({str(codes)[1:-1]})"),
    st.integers(10, 60).map(lambda count: f"('abc'):rep({count})"),
)
VALUES = st.sampled_from(["1", "1", "nil"])
FIELDS = st.lists(st.one_of(VALUES, st.builds("[{}] = {}".format, KEYS, VALUES)), max_size=24).map(", ".join)
STARTS = st.one_of(
    FIELDS.map("{{ {} }}".format),
    st.builds("{{ x = 1, {}, table.unpack({{ 1, nil, 3 }}, 1, {}) }}".format, VALUES, st.integers(0, 5)),
    st.lists(VALUES, max_size=5).map(lambda values: f"table.pack({', '.join(values)})"),
)
STATEMENTS = st.one_of(
    st.builds("t[{}] = {}".format, KEYS, VALUES),
    st.builds("rawset(t, {}, {})".format, KEYS, VALUES),
    st.sampled_from(
        [
            "t[#t + 1] = 1",
            "table.insert(t, 1)",
            "table.insert(t, 1, 1)",
            "table.remove(t)",
            "table.remove(t, 1)",
            "table.move(t, 1, 3, 3)",
            "t[next(t) or 1] = nil",
        ]
    ),
)


@given(STARTS, st.lists(STATEMENTS, min_size=15, max_size=60))
def test_random_tables(start, statements):
    assert_same_order(f"local t = {start} show(t) " + "".join(f"{statement} show(t) " for statement in statements))


@BOTH_VERSIONS
def test_constructor_longer_than_one_batch(version):
    assert_same_order("show { a = 1, b = 2, [130] = 0, [200] = 0, " + "1, nil, " * 65 + "c = 3 }", version)


def test_border_search_that_would_overflow():
    assert_same_order("local t = {" + "".join(f"[{2**n}] = 1, " for n in range(63)) + "} show(t)")


def test_tables_that_libraries_make():
    assert_same_order("""
        for _, t in ipairs { package, coroutine, table, io, os, string, math, utf8, debug } do show(t) end
        show(getmetatable(io.stdout))
        show(os.date("*t", 0))
        show(debug.getinfo(show))
        show(debug.getinfo(1, "Sln"))
    """)


@BOTH_VERSIONS
def test_globals(version):
    # lupa has added this one after the libraries' own.
    assert_same_order("python = true show(_G) package.loaded.python = true show(package.loaded)", version)


def test_traversal_survives_clearing_and_collection():
    assert_same_order("""
        local t = {}
        for i = 1, 40 do t["key" .. i] = i end
        for key, i in pairs(t) do
          t[key], key = nil
          collectgarbage()
          lines[#lines + 1] = i
        end
        local u, equal = { ["a" .. #lines] = 1 }, "a" .. #lines
        u[equal] = nil
        collectgarbage()
        lines[#lines + 1] = tostring(next(u, equal))
    """)


KEYS_51 = st.one_of(
    st.integers(1, 12).map(str),
    st.integers(-100, 100).map(str),
    st.integers(-(2**63), 2**63).map(str),
    st.floats(allow_nan=False, allow_infinity=False).map("tonumber('{!r}')".format),
    st.sampled_from(["true", "false", "1/0", "-1/0", "0.5", "3.0", "2^31", "tonumber('-0')"]),
    st.lists(st.sampled_from([0, 97, 98, 255]), max_size=3).map(lambda codes: f"string.char({str(codes)[1:-1]})"),
    st.integers(10, 60).map(lambda count: f"('abc'):rep({count})"),
)
STARTS_51 = st.one_of(
    st.lists(VALUES | st.builds("[{}] = {}".format, KEYS_51, VALUES), max_size=24)
    .map(", ".join)
    .map("{{ {} }}".format),
    st.builds("{{ x = 1, {}, unpack({{ 1, nil, 3 }}, 1, {}) }}".format, VALUES, st.integers(0, 5)),
)
STATEMENTS_51 = st.one_of(
    st.builds("t[{}] = {}".format, KEYS_51, VALUES),
    st.builds("rawset(t, {}, {})".format, KEYS_51, VALUES),
    st.builds("table.insert(t, {}, {})".format, st.integers(-2, 12), VALUES),
    st.builds("table.remove(t, {})".format, st.integers(0, 4)),
    st.sampled_from(
        [
            "t[#t + 1] = 1",
            "table.insert(t, 1)",
            "table.insert(t, nil)",
            "table.remove(t)",
            "t[next(t) or 1] = nil",
            "table.sort(t, function(a, b) return not a and b end)",
        ]
    ),
)


@given(STARTS_51, st.lists(STATEMENTS_51, min_size=15, max_size=60))
def test_random_tables_of_51(start, statements):
    steps = "".join(f"{statement} show(t) " for statement in statements)
    assert_same_order(f"local t = {start} show(t) {steps}", "5.1")


@pytest.mark.parametrize("count", [30, 31, 32])
def test_border_search_of_51_that_would_overflow(count):
    assert_same_order("show {" + "".join(f"[{2**n}] = 1, " for n in range(count)) + "}", "5.1")


def test_tables_that_libraries_of_51_make():
    body = """
        for _, t in ipairs { package, coroutine, table, io, os, string, math, debug } do show(t) end
        show(getmetatable(io.stdout))
        show(os.date("*t", 0))
        show(debug.getinfo(show))
        show(debug.getinfo(1, "Sln"))
        show((function(...) return arg end)(1, nil, 3))
        local function define() module("some.name", package.seeall) end
        define()
        show(some.name)
    """
    assert_same_order(body, "5.1")
