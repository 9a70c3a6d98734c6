"""What gets compiled, what stays so, and what the report says of it."""

import re
import subprocess
import sys

import pytest
from oracle import assert_same_as_lua, make_state, run_in

HOT = {
    "arithmetic": "local n = 0 for i = 1, N do n = (n * 31 + i) % 1000003 end",
    "floats": "local x = 0.5 for i = 1, N do x = math.sqrt(x * x + i) / 2 end",
    "wrapping": "local h = 1 << 62 for i = 1, N do h = h * 1099511628211 ~ i end",
    "recursion": "local function f(n) return n < 2 and n or f(n - 1) + f(n - 2) end for _ = 1, N // 20 do f(9) end",
    "stack": "local t = {} for i = 1, N do t[#t + 1] = i if i % 3 == 0 then t[#t] = nil end end",
    "methods": "local C = {} C.__index = C function C:f() return self.x end "
    "for i = 1, N do setmetatable({ x = i }, C):f() end",
    "closures": "for i = 1, N do (function() return i end)() end",
    "traversal": "local t, n = { 1, 2, a = 3 }, 0 for _ = 1, N do for _, v in pairs(t) do n = n + v end end",
    "strings": "for i = 1, N do local s = ('k' .. i):sub(1, 2):upper() end",
    "errors": "for i = 1, N do pcall(error, i) end",
    "coroutine": "for _ in coroutine.wrap(function() for i = 1, N do coroutine.yield(i) end end) do end",
    "goto": "local n = 0 if N > 0 then goto b end ::a:: n = n + 1 ::b:: n = n + 1 if n < N then goto a end",
    "mixed types": "local t, n = { 1, 2.5, '3' }, 0 for i = 1, N do n = n + t[i % 3 + 1] end",
    "late change": "local n = 0 for i = 1, N do n = n + (i < 1000 and 1 or 0.5) end",
}


def report_of(source, mode="auto"):
    state = make_state(mode)
    run_in(state, source)
    return state.jit.report()


def counts(source):
    return tuple(map(int, re.match(r"JIT: (\d+) compilations, (\d+) hand-overs", report_of(source)).groups()))


@pytest.mark.parametrize("name", HOT)
def test_hot_code_is_compiled_and_then_settles(name):
    shorter, longer = (counts(HOT[name].replace("N", count)) for count in ("20000", "40000"))
    assert 0 < shorter[0] < 6
    assert shorter == longer


def test_cold_code_is_not_compiled():
    assert counts("local function f() end for i = 1, 20 do f() end") == (0, 0)


def test_report_names_the_place_and_the_reason():
    report = report_of("local t = { [990] = '2' }\nfor i = 1, 999 do\n  local x = (t[i] or 1) * i\nend")
    assert "compiled:\n  loop at test:2\n" in report
    assert re.search(r"handed over most:\n +\d+  test:3: \w", report)


def test_command_prints_the_report_on_stderr():
    command = [sys.executable, "-m", "moonlet", "--jit-report", "-e", "for i = 1, 1000 do end print(1)"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert finished.stdout == "1\n"
    assert "loop at (command line):1" in finished.stderr


def nested(opening, count):
    body = f"{opening} " * count + "n = n + 1 " + "end n = n * 3 " * count
    return f"local function f(n) {body} return n end for i = 1, 4 do print(f(i)) end"


TOO_HARD = {
    "loops": (nested("for _ = 1, 1 do", 30), "nested too deeply"),
    "branches": (nested("if n > 0 then n = n + 1 if n < 0 then n = 0 end", 150), None),
    "long": (f"local function f(t) {'t.x = t.x + 1 ' * 2000} return t.x end print(f({{ x = 1 }}))", "too large"),
}


@pytest.mark.parametrize("name", TOO_HARD)
def test_awkward_shapes_still_run(name):
    source, refusal = TOO_HARD[name]
    assert_same_as_lua(source, ["always", "eager"])
    assert refusal is None or refusal in report_of("print = type " + source, "always")


def test_code_is_not_compiled_again_each_time_the_string_metatable_changes():
    def nodes_compiled(rounds):
        state = make_state("auto")
        source = f"""
            local original = getmetatable("")
            local function shout(text) for _ = 1, 200 do text = text:upper() end end
            for _ = 1, {rounds} do shout("a") debug.setmetatable("", nil) debug.setmetatable("", original) end
        """
        run_in(state, source)
        return state.jit.nodes_compiled

    assert nodes_compiled(30) == nodes_compiled(10)


def test_many_assumptions_that_fail_are_given_up_together():
    branches = " ".join(f"if k == {n} then return (s:byte(i)) end" for n in range(12))
    source = f"""local function f(k, s, i) {branches} end
    for n = 1, 30000 do pcall(f, n % 12, "ab", n < 3000 and 1 or n % 5 + 1) end"""
    assert "function at test:1 (2 times)" in report_of(source)
