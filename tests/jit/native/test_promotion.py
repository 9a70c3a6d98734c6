"""What goes native, when, and what the report says of it."""

import subprocess
import sys

import pytest
from jit.native.hosting import native_code, section, state_of

from moonlet import Limits, Lua

pytestmark = pytest.mark.native

KERNEL = "local sum = 0 for i = 1, ... do sum = sum + i % 7 * 0.5 end return sum"


@pytest.fixture
def loaded():
    """As in a process that has already paid for loading LLVM."""
    Lua(jit="native-always").execute("return 1")


def refusals(lua):
    return section(state_of(lua).jit.report(), "not compiled to machine code")


@pytest.mark.parametrize(("count", "is_imported"), [(5_000, False), (20_000_000, True)])
def test_llvmlite_is_imported_only_for_code_that_has_run_long(count, is_imported):
    program = (
        f"import sys, moonlet; moonlet.Lua(jit='native').execute({KERNEL!r}, {count}); print('llvmlite' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-X", "dev", "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{is_imported}\n", "")


def test_a_lua_has_no_native_tier_unless_it_asks(loaded):
    lua = Lua()
    lua.execute(KERNEL, 300_000)
    assert not native_code(lua)


def test_a_loop_is_compiled_plainly_and_then_optimised_as_it_runs(loaded):
    lua = Lua(jit="native", cache=False)
    assert lua.execute(KERNEL, 7_000_000) == 10_500_000
    assert [line.endswith("optimised") for line in native_code(lua)] == [False, True]


def test_a_function_that_is_called_once_more_is_not_left_on_its_first_machine_code(loaded):
    lua = Lua(jit="native", cache=False)
    kernel = lua.execute(f"return function(...) {KERNEL} end")
    for _ in range(100):
        kernel(2000)
    assert kernel(21_000_000) == 31_500_000
    assert any(line.startswith("loop") and line.endswith("optimised") for line in native_code(lua))


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ("for i = 1, 1e3 do string.format('%d', i) end", {}, "most of its work would be calls into Python"),
        ("for _ in coroutine.wrap(function() for i = 1, 1000 do coroutine.yield(i) end end) do end", {}, "it yields"),
        ("local n = 0 for i = 1, 1000 do n = n + i end", {"hash_seed": 1}, "its tables have PUC-Rio's layout"),
    ],
)
def test_the_report_says_why_hot_code_is_not_native(source, options, reason):
    lua = Lua(jit="native", cache=False, **options)
    lua.execute(source)
    assert any(line.endswith(reason) for line in refusals(lua))
    assert not native_code(lua)


def test_a_caller_of_python_code_stays_with_it(loaded):
    lua = Lua(jit="native", cache=False)
    lua.execute(f"""
        local function slow(i) {"string.format('%d', i) " * 12} end
        for i = 1, 30000 do slow(i) end""")
    assert not native_code(lua)
    assert len(refusals(lua)) == 2


def test_code_that_has_not_run_for_long_is_listed_as_such():
    lua = Lua(jit="native", cache=False)
    lua.execute(KERNEL, 500)
    assert refusals(lua) == ["1 more: not run for long enough to repay that"]


def test_a_call_with_little_time_left_compiles_nothing_natively(loaded, clock):
    lua = Lua(jit="native", cache=False, limits=Limits(seconds=0.005))
    lua.execute(KERNEL, 300_000)
    assert not native_code(lua)


def test_a_kind_of_number_that_the_interpreter_never_sees_is_learned(loaded):
    """Each hand-over calls `add` again, which is Python code by then, and takes a float without a note of it."""
    lua = Lua(jit="native", cache=False)
    lua.execute("""
        local function add(a, b) return a.x + b.x end
        local a = { x = 1 }
        for _ = 1, 1000 do add(a, a) end
        local function run(n) for i = 1, n do add(a, a) end end
        run(200000)
        a.x = 0.5
        run(1000000)""")
    report = state_of(lua).jit.report()
    assert int(report.split()[3]) < 5000
    assert [code.grade > 0 for code in state_of(lua).jit.specialised_code() if code.pc is not None].count(True)


def test_machine_code_whose_guards_keep_failing_gives_way_to_python_code(loaded):
    lua = Lua(jit="native", cache=False)
    lua.execute("""
        local t, sum = {}, 0
        for i = 1, 9000 do t[i] = 1 end
        for i = 2, 8999 do t[i] = nil end
        for _ = 1, 20000 do for _, v in pairs(t) do for i = 1, 20 do sum = sum + v * i end end end""")
    assert any(line.endswith("its guards kept failing") for line in refusals(lua))


def test_the_machine_code_of_a_state_is_bounded(monkeypatch):
    monkeypatch.setattr("moonlet.jit.native.promotion._MOST_NODES", 40)
    lua = Lua(jit="native-always", cache=False)
    assert (
        lua.execute("kept = {} for i = 1, 20 do kept[i] = load('return ... + ' .. i) kept[i](1) end return #kept") == 20
    )
    assert any(line.endswith("the state has too much machine code") for line in refusals(lua))
