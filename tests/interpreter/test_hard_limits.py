"""Each limit is a Lua error, even when the host has used most of Python's stack."""

import inspect

import pytest
from oracle import MODES, run_lua, run_moonlet

from moonlet.interpreter import loop, records
from moonlet.jit import recursion

HOST_DEPTH = 800
REPORT = 'local ok, problem = {} print(ok, type(problem) == "string" and problem:gsub("^.*: ", "") or problem)'

RUNAWAYS = {
    "recursion": ("local function f() return 1 + f() end", "pcall(f)", "stack overflow"),
    "varargs": ("local function f(...) return 1 + f(1, ...) end", "pcall(f)", "stack overflow"),
    "coroutine": ("local function f() return 1 + f() end", "coroutine.resume(coroutine.create(f))", "stack overflow"),
    "pcall": ("local function f() local _, e = pcall(f) error(e, 0) end", "pcall(f)", "C stack overflow"),
    "metamethod": (
        "local t = setmetatable({}, { __index = function(t, k) return -t[k] end }) local function f() return t.x end",
        "pcall(f)",
        "C stack overflow",
    ),
    "callback": ("local function f() return (('x'):gsub('.', f)) end", "pcall(f)", "C stack overflow"),
    "comparator": ("local function f() table.sort({ 1, 2 }, f) end", "pcall(f)", "C stack overflow"),
    "tostring": ("local t = setmetatable({}, { __tostring = tostring })", "pcall(tostring, t)", "C stack overflow"),
    "resume": ("local function f() coroutine.wrap(f)() end", "pcall(f)", "C stack overflow"),
    "reader": ("local function f() error(select(2, load(f)), 0) end", "pcall(f)", "C stack overflow"),
    "handler": ("local function f() return 1 + f() end", "xpcall(f, f)", "error in error handling"),
    "failing handler": ("", "xpcall(error, error)", "error in error handling"),
    "unpack": ("", "pcall(table.unpack, {}, 1, 1e7)", "too many results to unpack"),
}

DEEP_BUT_FINITE = """
local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
local function protected(n) return n == 0 and depth(500) or select(2, pcall(protected, n - 1)) end
local function resumed(n) return n == 0 and depth(500) or coroutine.wrap(resumed)(n - 1) end
local function replaced(n) return n == 0 and "x" or (("x"):gsub(".", function() return replaced(n - 1) end)) end
local function loop(n) if n == 0 then return "tail" end return loop(n - 1) end
print(depth(3000), protected(150), resumed(150), replaced(150), loop(30000))
print(load("return " .. ("("):rep(190) .. "1" .. (")"):rep(190))())
print(xpcall(function() local function f() return 1 + f() end f() end, function() return depth(50) end))
"""


@pytest.fixture(autouse=True)
def _shorter_stack(monkeypatch):
    """Filling the real one takes seconds in each mode."""
    for module in (records, loop, recursion):
        monkeypatch.setattr(module, "MAX_HEIGHT", 20_000)


def from_deep_in_python(source, mode):
    def descend(count):
        return descend(count - 1) if count else run_moonlet(source, mode).decode()

    return descend(HOST_DEPTH - len(inspect.stack(0)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway_is_an_error_each_time(name, mode):
    definitions, attempt, message = RUNAWAYS[name]
    source = f"{definitions} for _ = 1, 2 do {REPORT.format(attempt)} end"
    assert from_deep_in_python(source, mode) == f"false\t{message}\n" * 2


@pytest.mark.parametrize("mode", MODES)
def test_depth_within_the_limits_is_no_error(mode):
    assert from_deep_in_python(DEEP_BUT_FINITE, mode) == "3000\t500\t500\tx\ttail\n1\nfalse\t50\n"


def test_the_real_stack_is_as_deep_as_luas(monkeypatch):
    monkeypatch.undo()
    source = "local n = 0 local function f(a, b, c, d, e, g, h, i, j) n = n + 1 f() end pcall(f) print(n)"
    assert int(run_moonlet(source)) == pytest.approx(int(run_lua(source)), rel=0.001)
