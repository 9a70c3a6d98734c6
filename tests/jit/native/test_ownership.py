"""Nothing that native code still uses is freed or overwritten, and the checker notices if the pass is wrong."""

import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from jit.native.hosting import eager, native_code
from leaks import leak_in
from oracle import assert_same_as_lua

from moonlet.jit.checker import BrokenGraph
from moonlet.runtime.values import TRUE

pytestmark = pytest.mark.native

ALL_MODES = ["native", "native-eager", "native-metered", "native-optimised"]

# In each, `old` is read from the only slot that refers to its box, and that slot is then given another number.
ALIASES = {
    "a store": "local old = t.x t.x = n + 0.5 return old",
    "a store of an integer": "local old = t.i t.i = n + 20000 return old",
    "a store of a long integer": "local old = t.long t.long = (n + 1) << 50 return old",
    "an element": "local old = t[1] t[1] = n * 1.5 return old",
    "a callee's store": "local old = t.x poly[n % 2 + 1](t, n) return old",
    "an argument": "return poly[n % 2 + 3](t, t.x)",
    "a result": "local old = poly[n % 2 + 5](t) t.x = n + 0.5 return old",
    "an open upvalue": "local old = open open = n + 0.5 return old",
    "a merge": "local old = t.y if n % 2 == 0 then old = t.x end t.x = n + 0.5 return old",
    "a traversal": "for k, old in pairs(t.one) do t.one[k] = n + 0.5 return old end",
    "another slot that has gone": "t.y = t.x local old = t.x t.y = true t.x = n + 0.5 t.y = 2.5 return old",
}


@pytest.mark.parametrize("body", ALIASES.values(), ids=ALIASES)
def test_a_number_that_has_been_read_does_not_change(body):
    source = f"""
    local open = 0.25
    local poly = {{
      function(t, n) t.x = n + 0.5 end, function(t, n) t.x = n + 1.5 end,
      function(t, old) t.x = #t + 0.25 return old end, function(t, old) t.x = #t + 0.75 return old end,
      function(t) return t.x end, function(t) return (t.x) end,
    }}
    local function f(t, n) {body} end
    local t = {{ 0.5, x = 0.5, y = 1.5, i = 20000, long = 1 << 50, one = {{ k = 0.5 }} }}
    for n = 1, 30 do print(f(t, n)) end
    """
    assert_same_as_lua(source, ALL_MODES)


def test_an_object_that_only_a_native_frame_has_survives_safe_points():
    source = """
    local function churn(n) local t for i = 1, n do t = { i, tostring(i) } end return t end
    local others = { churn, function(n) return churn(n) end }
    local function f(box, n)
      local taken, cycle = box.item, box.cycle
      box.item, box.cycle = nil, nil
      others[n % 2 + 1](3000)
      return taken[1] .. cycle.self.name
    end
    for n = 1, 12 do
      local cycle = { name = "c" .. n }
      cycle.self = cycle
      local box = { item = { "i" .. n }, cycle = cycle }
      cycle = nil
      print(f(box, n))
    end
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(10, 1, 1)
    try:
        assert_same_as_lua(source, ALL_MODES)
    finally:
        gc.set_threshold(*thresholds)


@pytest.mark.parametrize(
    "store", ["t.self = t", "t[key] = t", "t[n + 100] = t", "rawset(t, key, t)", "t = { inner = t } t.inner.x = t"]
)
def test_python_collects_a_cycle_that_native_code_has_made(store):
    class Witness:
        pass

    lua, witness = eager(), Witness()
    make = lua.execute(f"""
        return function(n, key, witness)
          local t = {{ self = 1, x = 1, witness, [key] = 1, [n + 100] = 1 }}
          {store}
        end""")
    for n in range(5):
        make(n, "key", 0)
    make(5, "key", witness)
    assert native_code(lua)
    is_alive = weakref.ref(witness)
    del witness
    gc.collect()
    assert is_alive() is None


def test_garbage_does_not_pile_up_in_a_long_loop():
    lua = eager()
    lua.globals["blocks"] = sys.getallocatedblocks
    before, after = lua.execute("""
        local function churn(n) local t for i = 1, n do t = { i + 0.5, x = "s" .. i } end return t end
        churn(10)
        local before = blocks()
        local function inside(n) local t for i = 1, n do t = { i + 0.5, x = "s" .. i } end return blocks() end
        inside(10) inside(10) inside(10)
        return blocks(), inside(200000)""")
    assert after - before < 5000


@pytest.fixture
def code_module():
    from moonlet.jit.native import code

    return code


def test_the_checker_refuses_a_missing_root(code_module, monkeypatch):
    def forget_roots(function, liveness):
        assign(function, liveness)
        for value in liveness.values:
            if value.site is not None:
                value.site.roots = []

    assign = code_module.assign_ownership
    monkeypatch.setattr(code_module, "assign_ownership", forget_roots)
    # The list is read once, and no register has it during the step.
    with pytest.raises(BrokenGraph, match="uses the object of a load that may have gone"):
        eager().execute("""
            local function f(t) local n = t.list[1] for i = 1, 2 do n = n + t.list[i] end return n end
            for _ = 1, 9 do f { list = { 1, 2 } } end""")


def test_the_checker_refuses_a_box_that_is_not_held(monkeypatch):
    monkeypatch.setattr("moonlet.jit.native.ownership._endangered_boxes", lambda *_: 0)
    with pytest.raises(BrokenGraph, match="may have gone"):
        eager().execute("function f(t, n) local old = t.x t.x = n + 1 return old end for i = 1, 9 do f({x=1}, i) end")


def test_the_checker_refuses_a_slot_that_may_have_moved(monkeypatch):
    from moonlet.jit.native.low import Builder
    from moonlet.jit.native.lowering import Function

    monkeypatch.setattr(Function, "call", Builder.call)
    with pytest.raises(BrokenGraph, match="uses the slot"):
        eager().execute("local function f(t, k) local x = t.x t[k] = 1 t.x = x end for i = 1, 9 do f({x=1}, 'k') end")


@pytest.mark.parametrize("fault", ["store", "call", "site"])
def test_the_checker_leaves_references_to_subroutines(fault):
    from moonlet.jit.native.checker import check_ownership
    from moonlet.jit.native.layouts import CONTENT
    from moonlet.jit.native.low import ADDRESS, Builder
    from moonlet.jit.native.subroutines import c_library, calls

    b = Builder()
    address = b.parameter(b.blocks[0], ADDRESS)
    if fault == "store":
        address[CONTENT] = b.refer_to(None)
    else:
        c_library.new_list(b.constant(0)) if fault == "call" else calls.call_out(address, address)
    b.give()
    with pytest.raises(BrokenGraph, match=r"only a subroutine|has no site"):
        check_ownership(b)


@pytest.mark.parametrize(("leaked", "named"), [(TRUE, "references to true"), (None, "allocated blocks")])
def test_a_leak_would_be_found(leaked, named):
    if leaked is None and not sys.getallocatedblocks():
        pytest.skip("PYTHONMALLOC=malloc counts no blocks")
    kept = [None] * 10
    places = iter(range(10))

    def run():
        kept[next(places)] = leaked or object()

    assert named in leak_in(run)
    assert leak_in(lambda: [object(), TRUE]) is None


@pytest.mark.parametrize("seed", [0, 33])
def test_generated_programs_agree_and_leak_nothing_under_the_debug_allocator(seed):
    fuzzer = Path(__file__).parents[2] / "differential" / "native.py"
    command = [sys.executable, fuzzer, "--seed", str(seed), "--count", "33"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONMALLOC": "debug"})
    assert (done.stdout, done.returncode) == ("33 programs, 0 faults\n", 0), done.stderr[-2000:]


def test_what_machine_code_points_to_outlives_the_modules():
    """A builtin reads its definition even as it is freed, which may be after its module has been emptied."""
    program = """
import functools, os, sys, moonlet
moonlet.Lua(jit="native-always").eval("1")
from moonlet.jit.native import machine
sys.keeps_the_module_until_it_is_emptied = machine
Witness = type("Witness", (), {"__del__": staticmethod(functools.partial(os.write, 1, b"freed"))})
machine.MACHINE._permanent.append(Witness())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
