"""Each shortcut gives what the library's own code would, and does its usual cases without calling that."""

import sys

import pytest
from jit.native.hosting import eager, native_code
from oracle import assert_same_as_lua

from moonlet import Limits, Lua
from moonlet.dialects import VERSIONS
from moonlet.runtime.values.natives import SHORTCUTS

pytestmark = pytest.mark.native

# By intrinsic: the name of the body, a usual call, and other arguments for the same site.
CALLS = {
    "CHARACTER": ("char", "string.char(a)", "65", ["1", "255", "256", "-1", "65.0", "'66'", "{}"]),
    "POWER": ("pow_", "math.pow(a, b)", "2, 0.5", ["-8, 1/3", "0, -1", "2, 1024", "'2', 2", "nil"]),
    "RANDOM": ("random", "math.random(a, b)", "3, 40", ["-9, 9", "5, 5", "2, 1", "1, 2^31 - 2", "1.0, 9", "0, 1000"]),
    "REMAINDER": ("fmod", "math.fmod(a, b)", "7, 3", ["-7, 3", "7, -3", "7, 0", "7.5, 2", "-6, 3", "1, 0.0", "'7', 2"]),
    "REMOVE": ("remove", "table.remove(a)", "stack", ["{}", "{1}", "{1, nil, 3}", "setmetatable({1}, {})", "1"]),
    "SUBSTRING": (
        "sub",
        "('moonlet'):sub(a, b)",
        "2, 4",
        ["0, 0", "-3, -1", "5, 99", "-99, 2", "4, 2", "9, 9", "1, -99"],
    ),
    "UNPACK": ("unpack", "(table.unpack or unpack)(a)", "{1, 2}", ["{}", "{1, 2, 3, 4, 5, 6, 7, 8, 9}", "{nil, 2}"]),
}
CASES = [(name, version) for name in CALLS for version in VERSIONS if name != "POWER" or version == "5.1"]
SETUP = "math.randomseed(7) local stack = {} for i = 1, 60 do stack[i] = i end"


def test_each_has_a_case():
    assert set(CALLS) == {each.name for each in SHORTCUTS}


@pytest.mark.parametrize(("name", "version"), CASES)
def test_it_agrees_with_lua(name, version):
    _, call, usual, others = CALLS[name]
    lines = [f"for _ = 1, 5 do print(pcall(f, {arguments})) end" for arguments in (usual, *others, usual)]
    source = "\n".join([SETUP, f"local function f(a, b) return 0, {call} end", *lines])
    assert_same_as_lua(source, ["native-eager", "native-metered"], version)


@pytest.mark.parametrize(("name", "version"), CASES)
def test_its_usual_case_does_not_come_back_to_python(name, version):
    body, call, usual, _ = CALLS[name]
    lua, called = eager(version=version), []
    run = lua.execute(f"{SETUP} local function f(a, b) return 0, {call} end return function() f({usual}) end")
    for _ in range(10):
        run()
    sys.setprofile(lambda frame, event, _: called.append(frame.f_code.co_name))
    try:
        run()
    finally:
        sys.setprofile(None)
    assert native_code(lua)
    assert called
    assert body not in called


@pytest.mark.parametrize("version", VERSIONS)
def test_both_tiers_draw_from_one_generator_and_a_snapshot_keeps_it(version):
    draw = "local t = {} for i = 1, 70 do t[i] = math.random() + math.random(6) + math.random(-3, 3) end return t"
    expected, lua = Lua(version=version, jit="off"), eager(version=version)
    for each in (expected, lua):
        each.execute("math.randomseed(3) math.random()")
    assert list(lua.execute(draw).values()) == list(expected.execute(draw).values())
    restored = Lua.restore(lua.snapshot(), jit="off")
    assert list(restored.execute(draw).values()) == list(expected.execute(draw).values())


def test_pieces_of_strings_are_paid_for():
    source = """
        local s, t = ("x"):rep(60), {}
        for i = 1, 50000 do t[i] = false end
        for i = 1, 50000 do t[i] = s:sub(i % 9 + 1) end"""
    with pytest.raises(Exception, match="memory"):
        eager(limits=Limits(memory=3_000_000)).execute(source)
