"""A script does the same, in the same steps, wherever it is looked at."""

import sys
from itertools import count
from threading import get_ident

import pytest

from moonlet import Lua
from moonlet.profiler.names import Names
from moonlet.profiler.stacks import read_stack
from moonlet.runtime.stack.readers import ONLOOKERS

PROGRAM = """
local function mix(x) local a = x * 3 + 1 local b = a * a - x return (a + b * 2 - x * a) % 97 end
local function down(n) if n == 0 then return 0 end return 1 + down(n - 1) end
local function produce() for i = 1, 1000 do coroutine.yield(mix(i)) end end
local next_value, sum = coroutine.wrap(produce), down(120)
for i = 1, 12 do
  sum = sum + next_value() + mix(i > 8 and i + 0.5 or i) + double(i)
  sum = sum + select(2, xpcall(function() mix({}) end, function() return 1 end))
  sum = sum + #string.gsub("ab", ".", function(c) return c .. i end)
end
return sum
"""


def outcome(jit, version, has_probes=False, trace=None):
    lua = Lua(jit=jit, version=version, cache=False)
    lua.globals["double"] = lambda x: 2 * x
    if lua._host.state.jit is not None:
        lua._host.state.jit.has_probes = has_probes
    run, previous = lua.load(PROGRAM), sys.gettrace()
    sys.settrace(trace and trace(lua._host.state))
    try:
        return run(), lua.steps
    finally:
        sys.settrace(previous)


@pytest.mark.parametrize(("jit", "version"), [("off", "5.3"), ("always", "5.1"), ("always", "5.4")])
def test_looking_at_any_line_under_a_debugger(jit, version):
    names, seen, events = Names(str), set(), count()

    def looking_into(state):
        def look(python_frame, event, _):
            if event == "call" and "/jit/" in python_frame.f_code.co_filename:
                return None
            if next(events) % 7 == 0:
                seen.update(map(names.position_of, read_stack(state, python_frame, 0.5)))
            return look

        return look

    ONLOOKERS.add(get_ident())
    try:
        assert outcome(jit, version, True, looking_into) == outcome(jit, version)
    finally:
        ONLOOKERS.clear()
    assert {"mix", "down", "produce", "string.gsub", "<lambda>"} <= {label.name for label, _ in filter(None, seen)}
