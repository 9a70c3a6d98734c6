"""What a state, or a process that makes many, must not pile up."""

import subprocess
import sys
import tracemalloc
from fractions import Fraction

import pytest
from oracle import assert_same_as_lua

from moonlet import Limits, Lua, LuaError

CHURN = """
import gc, sys
from moonlet import Lua
from moonlet.bytecode import names

names.MOST_PERMANENT_NAMES = 500

def churn(first):
    for n in range(first, first + 70):
        fields = " ".join(f"t.state_{n}_field_{i} = 1 t.n = t.state_{n}_field_{i}" for i in range(30))
        assert Lua(jit=sys.argv[1]).execute(f"local t = {{}} {fields} return t.n") == 1
    gc.collect()
    return sys.getallocatedblocks()

before = churn(0)
print(churn(70) - before)
"""


def test_the_names_of_dropped_states_are_freed(jit):
    finished = subprocess.run([sys.executable, "-c", CHURN, jit], capture_output=True, text=True, check=True)
    assert int(finished.stdout) < 500


def steps_of_an_error(lua, depth):
    lua.execute(f"local function f(n) if n > 0 then f(n - 1) else debug.traceback() end end f({depth})")
    return lua.steps


def test_cleared_globals_do_not_slow_down_errors(jit):
    lua = Lua(jit=jit, trusted=True)
    fresh = steps_of_an_error(lua, 1)
    lua.execute("for i = 1, 20000 do _G['g' .. i] = i end for i = 1, 20000 do _G['g' .. i] = nil end")
    steps_of_an_error(lua, 1)
    assert steps_of_an_error(lua, 1) == fresh


def test_one_search_of_the_globals_serves_a_whole_traceback():
    lua = Lua(trusted=True)
    lua.execute("for i = 1, 20000 do _G['g' .. i] = i end")
    assert steps_of_an_error(lua, 15) < steps_of_an_error(lua, 1) + 100


def test_a_traversal_of_the_globals_outlives_the_sweeps_of_errors():
    assert_same_as_lua("""
        for i = 1, 2000 do _G["g" .. i] = i end
        local sum = 0
        for name, value in pairs(_G) do
          if math.type(value) then
            _G[name] = nil
            sum = sum + value
            if value % 50 == 0 then debug.traceback() debug.traceback() end
          end
        end
        print(sum, g1, g2000)
    """)


HOLDERS = {
    "compiled coroutines": "local function f(n) if n > 0 then return f(n - 1) + 1 end "
    "while true do coroutine.yield() end end for i = 1, 200 do t[i] = coroutine.wrap(f) t[i](60) t[i]() end",
    "tables emptied by next": "for n = 1, 10 do local e = {} for i = 1, 5000 do e[-i] = 1 end "
    "for k in pairs(e) do e[k] = nil end next(e) t[n] = e end",
    "tables filled backwards and emptied": "for n = 1, 10 do local e = {} for i = 5000, 1, -1 do e[i] = true end "
    "for i = 1, 5000 do table.remove(e) end t[n] = e end",
    "swept tables": "for n = 1, 10 do local e = {} for i = 1, 5000 do e['k' .. i] = 1 end "
    "for k in pairs(e) do e[k] = nil end local k = 'last' e[k] = 1 e[k] = nil t[n] = e end",
}


@pytest.mark.parametrize("name", HOLDERS)
def test_what_is_really_held_is_paid_for_and_measured(jit, name):
    lua = Lua(jit=jit, limits=Limits(memory=1 << 30))
    script = lua.load(f"t = {{}} {HOLDERS[name]} return collectgarbage('count')")
    script()
    lua.execute("t = nil collectgarbage()")
    tracemalloc.start()
    try:
        paid = script()
        measured = lua.execute("collectgarbage() return collectgarbage('count')")
        held = tracemalloc.get_traced_memory()[0] / 1024
    finally:
        tracemalloc.stop()
    assert held < 2.5 * min(paid, measured) + 300


@pytest.mark.parametrize(("literal", "shown"), [(r"\x80", r"\x80"), ("é", "é")])
def test_a_long_message_that_is_not_ascii_is_cut_but_its_value_is_whole(literal, shown):
    with pytest.raises(LuaError) as caught:
        Lua().execute(f"error(('{literal}'):rep(1e6), 0)")
    assert len(caught.value.value) == 1_000_000
    assert str(caught.value).endswith(shown + "...") and len(str(caught.value)) < 300_000


def test_a_long_chunk_name_is_not_copied_for_each_frame():
    with pytest.raises(LuaError) as caught:
        Lua(trusted=True).execute("load('error()', '@' .. ('x'):rep(1e5))()")
    assert max(len(entry.frame.code.raw.co_filename) for entry in caught.traceback) < 1000


def test_a_long_key_is_not_repeated_in_the_error_of_an_exposed_object():
    lua = Lua()
    lua.expose(Fraction)
    _, message = lua.execute("local object = ... return pcall(function() object[('x'):rep(1e5)] = 1 end)", Fraction())
    assert message == "<script>:1: cannot assign to a field of a Fraction"
