"""The cases of each operation, as machine code. Those that yield are left out, since that stays Python code."""

from importlib import import_module
from pkgutil import iter_modules

import pytest
from jit.cases import CASES
from jit.native.hosting import eager, native_code, state_of
from jit.subjects import FUNCTION, LOOP
from oracle import assert_same_as_lua

from moonlet.jit import operations as ops
from moonlet.jit.grades import OPTIMISED, PLAIN, PYTHON

pytestmark = pytest.mark.native

NATIVE_CASES = [case for case in CASES if case.tier in (FUNCTION, LOOP)]


def all_calls(case):
    return case.completing() + tuple(arguments for _, arguments in case.failing())


def compile_only(subject, grade):
    """The other functions stay interpreted, because their threshold is never reached."""
    subject.compile(grade=grade)
    return lambda: [code.grade for code in subject.state.jit.specialised_code()]


@pytest.mark.parametrize("case", NATIVE_CASES, ids=str)
def test_gives_what_lua_gives_for_every_kind_of_operand(case):
    calls = all_calls(case)
    subject = case.warmed_up(calls)
    grades = compile_only(subject, OPTIMISED)
    for arguments in calls:
        subject.call(arguments)
    assert PYTHON not in grades()
    assert "compiled to machine code" in subject.state.jit.report()
    subject.sweep(calls[0])
    assert subject.printed() == case.lua_prints(calls, swept=calls[0])


@pytest.mark.parametrize("case", NATIVE_CASES, ids=str)
def test_takes_the_steps_that_the_interpreter_does(case):
    calls = all_calls(case)
    interpreted, compiled = (case.warmed_up(calls, is_metered=True) for _ in range(2))
    compile_only(compiled, PLAIN)
    for arguments in calls:
        interpreted.call(arguments)
        compiled.call(arguments)
        assert compiled.steps() == interpreted.steps(), arguments
    assert compiled.printed() == case.lua_prints(calls)


@pytest.mark.parametrize("case", [case for case in NATIVE_CASES if case.completing() and not case.warm], ids=str)
def test_what_has_been_seen_needs_no_hand_over(case):
    subject = case.warmed_up(case.completing())
    compile_only(subject, PLAIN)
    for arguments in case.completing():
        subject.call(arguments)
    assert " 0 hand-overs" in subject.state.jit.report()


def test_only_these_are_left_to_stubs():
    """gains.py takes an operation that cannot raise for a native one, unless it has a price of its own."""
    from moonlet.jit.native import gains
    from moonlet.jit.native.lowering import RULES
    from moonlet.jit.python.templates import _TEMPLATES

    in_the_walk = {
        ops.RANGE,
        ops.ENTRIES,
        ops.BRANCH,
        ops.RETURN,
        ops.DEOPTIMISE,
        ops.ITERATE_RANGE,
        ops.ITERATE_ENTRIES,
    }
    never_native = {ops.COUNT_DOWN, ops.WARM_UP, ops.FAIL_SOMETIMES, ops.CHILD_ROUTINE}
    stubs = {each for each in _TEMPLATES if each not in RULES and not each.raises} - in_the_walk - never_native
    assert stubs == {each for each, price in gains._PRICES.items() if price is gains._STUB}


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
def test_a_nan_has_the_sign_that_it_has_in_lua(version):
    operators = ["+", "-", "*", "/", "%", "^"] + ["//"] * (version != "5.1")
    functions = ", ".join(f"function(a, b) return a {each} b, -a {each} 1, a {each} -1 end" for each in operators)
    source = f"""
        local inf = math.huge
        for _, f in ipairs {{ {functions}, function() local zero = 0 return zero / zero, inf - inf, inf * 0 end }} do
          for _, a in ipairs {{ 0.0, inf, -inf, -2.5, inf - inf, -(inf - inf) }} do
            for _, b in ipairs {{ 0.5, 0.0, inf, -inf }} do print(f(a, b)) end
          end
        end"""
    assert_same_as_lua(source, ["native-eager", "native-optimised"], version)


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
def test_a_remainder_whose_product_with_the_divisor_underflows(version):
    source = """
        local function f(a, b) return a % b end
        for _ = 1, 5 do print(f(-1e-200, 3e-200), f(1e-200, -3e-200), f(-5e-324, 0.25), f(7.5, -2.0)) end"""
    assert_same_as_lua(source, ["native-eager"], version)


def test_python_code_reads_and_writes_the_tables_that_machine_code_makes():
    """On CPython 3.14 a new instance keeps its attributes in itself, until it is properly given a dict."""
    lua = eager()
    make = lua.execute("local function make(x) return { x = x } end for i = 1, 5 do make(i) end return make")
    assert native_code(lua)
    state_of(lua).jit.first_grade = None
    use = """
        local make = ...
        local function use(t) t.x = t.x + 1 t.y = 5 t.y = t.y + 1 return rawget(t, "x") + rawget(t, "y") end
        local sum = 0 for i = 1, 20 do sum = sum + use((select(1, make(i)))) end return sum"""
    assert lua.execute(use, make) == 210 + 20 * 7
    table = state_of(lua).engine.enter(state_of(lua), make._value, (1,))
    table.z = 2
    assert (table.x, table.hash) == (1, {"x": 1, "z": 2})


def test_the_cache_of_a_field_does_not_take_an_empty_dict_for_a_small_one():
    """From CPython 3.12 or so, their keys differ only in the size of the hash table. An empty one has no entries."""
    lua = eager()
    read = lua.execute("local function read(t) return t.x end for i = 1, 5 do read { y = 1 } end return read")
    read(lua.eval("{ x = 1 }"))
    (code,) = [code for code in state_of(lua).jit.specialised_code() if code.pc is None]
    (cache,) = [each for each in code.constants if type(each) is bytearray]
    assert cache[0] - 1 == 3  # The logarithm of that size.
    assert read(lua.eval("{}")) is None


def test_every_subroutine_declares_the_effects_of_its_callees():
    from moonlet.jit.native import low, subroutines

    modules = [import_module(f"{subroutines.__name__}.{each.name}") for each in iter_modules(subroutines.__path__)]
    everything = {each for module in modules for each in vars(module).values() if type(each) is subroutines.Subroutine}
    assert len([each.build() for each in everything]) > 80

    @subroutines.subroutine()
    def careless(b: "Builder", subject: "Object") -> "None":  # noqa: F821
        b.call(low.Callee("frees", low.NOTHING, (low.OBJECT,), low.FREES), subject)

    with pytest.raises(AssertionError, match="hides a callee's effects"):
        careless.build()
