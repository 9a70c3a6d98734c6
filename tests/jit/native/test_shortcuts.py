"""Each shortcut gives what the library's own code would, and does its usual cases without calling that."""

import sys

import pytest
from differential.comparison import run_program
from jit.native.hosting import eager, native_code
from leaks import leak_in
from oracle import assert_same_as_lua

from moonlet import Limits, Lua
from moonlet.dialects import VERSIONS
from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.runtime.values.natives import SHORTCUTS

pytestmark = pytest.mark.native

POSITIONS = ["0, 0", "-3, -1", "5, 99", "-99, 2", "4, 2", "9, 9", "1, -99", "3, 3", "2.0, '3'"]
LISTS = ["{}", "{1}", "{1, 2.5, 'c', {}}", "setmetatable({1, 2}, {})", "stack", "1"]
# By intrinsic and form: the name of the body, a usual call, its arguments, and others for the same site.
CALLS = {
    "BYTE": ("byte", "('moonlet in a ring'):byte(a, b)", "2, 4", [*POSITIONS, "1, 7", "1, 8"]),
    "BYTE from the end": ("byte", "('moonlet'):byte(a)", "-2", ["0", "1", "-7", "-8", "8"]),
    "CHARACTER": ("char", "string.char(a)", "65", ["1", "255", "256", "-1", "65.0", "'66'", "{}"]),
    "CHARACTER of three": ("char", "string.char(a, 66, b)", "65, 200", ["1, 255", "256, 1", "65, -1", "65.0, '66'"]),
    "INSERT": (
        "insert",
        "show(a, table.insert(a, b, {}))",
        "stack, #stack - 2",
        [f"{each}, {place}" for each in LISTS for place in (1, 2)] + ["stack, #stack + 1", "{1, 2}, 2.0"],
    ),
    "NEXT": (
        "next_",
        "next(a, b)",
        "{5, 6}, 1",
        ["{}", "{x = 1}", "{x = 1}, 'x'", "{7, x = 1}, 1", "{[2.5] = 1}, 2.5", "{nil, 2}", "{x = 1}, 'y'", "1"],
    ),
    "POWER": ("pow_", "math.pow(a, b)", "2, 0.5", ["-8, 1/3", "0, -1", "2, 1024", "'2', 2", "nil"]),
    "RANDOM": ("random", "math.random(a, b)", "3, 40", ["-9, 9", "5, 5", "2, 1", "1, 2^31 - 2", "1.0, 9", "0, 1000"]),
    "REMAINDER": ("fmod", "math.fmod(a, b)", "7, 3", ["-7, 3", "7, -3", "7, 0", "7.5, 2", "-6, 3", "1, 0.0", "'7', 2"]),
    "REMOVE": ("remove", "table.remove(a)", "stack", ["{}", "{1}", "{1, nil, 3}", "setmetatable({1}, {})", "1"]),
    "REMOVE from within": (
        "remove",
        "show(a, table.remove(a, b))",
        "stack, #stack - 2",
        [f"{each}, {place}" for each in LISTS for place in (0, 1, 2, 5)] + ["stack, #stack", "stack, nil"],
    ),
    "SUBSTRING": ("sub", "('moonlet'):sub(a, b)", "2, 4", POSITIONS),
    "UNPACK": ("unpack", "unpack(a)", "{1, 2}", ["{}", "{1, 2, 3, 4, 5, 6, 7, 8, 9}", "{nil, 2}"]),
    "UNPACK of a range": ("unpack", "unpack({1, 2, nil, 4, 5, 6, 7, 8, 9}, a, b)", "2, 4", [*POSITIONS, "1, 8", "7"]),
}
CASES = [(name, version) for name in CALLS for version in VERSIONS if name != "POWER" or version == "5.1"]
SETUP = """
math.randomseed(7)
local unpack, stack = table.unpack or unpack, {}
for i = 1, 60 do stack[i] = i * 1000 end
local function show(t, result)
  local text = type(result) == "table" and "table" or result or ""
  for _, value in ipairs(t) do text = text .. " " .. (type(value) == "table" and "table" or value) end
  return text
end"""


def program_for(name):
    _, call, usual, others = CALLS[name]
    lines = [f"for _ = 1, 5 do print(pcall(f, {arguments})) end" for arguments in (usual, *others, usual)]
    return "\n".join([SETUP, f"local function f(a, b) return 0, {call} end", *lines])


def test_each_has_a_case():
    assert {name.split()[0] for name in CALLS} == {each.name for each in SHORTCUTS}


@pytest.mark.parametrize(("name", "version"), CASES)
def test_it_agrees_with_lua(name, version):
    assert_same_as_lua(program_for(name), ["native-eager", "native-metered"], version)


@pytest.mark.parametrize("name", [name for name in CALLS if name != "POWER"])
def test_it_takes_the_same_steps_and_leaks_nothing(name):
    source = program_for(name)
    assert run_program(source, "native-eager", True, "5.3") == run_program(source, "off", True, "5.3")

    def run():
        run_program(source, "native-eager", False, "5.3")
        CODE_CACHE.resize(CODE_CACHE.capacity)

    assert leak_in(run) is None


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


@pytest.mark.parametrize("statement", ["t[i] = string.char(65, i % 256)", "table.insert(u, #u + 1, true)"])
def test_what_else_is_kept_is_paid_for(statement):
    source = f"local t, u = {{}}, {{}} for i = 1, 50000 do t[i] = false end for i = 1, $N do {statement} end"
    with pytest.raises(Exception, match="memory"):
        eager(limits=Limits(memory=2_000_000)).execute(source.replace("$N", "50000" if "char" in statement else "1e6"))
