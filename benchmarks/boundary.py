"""Crossings between Python and Lua. Each case takes a kind of runtime, and returns the work to time."""

from collections.abc import Callable
from time import process_time
from typing import Any

import lupa.lua53

import moonlet
import moonlet.lupa

Work = Callable[[], object]
TURNS = 7
ORDER = {"customer": {"name": "Ada", "tier": 2}, "lines": [{"sku": f"s{n}", "qty": n, "price": 1.5} for n in range(5)]}
TOTAL = """function(order)
  local total = 0
  for _, line in ipairs(order.lines) do total = total + line.qty * line.price end
  return total * order.customer.tier
end"""


def lua_calls_python(runtime: Any) -> Work:
    loop = runtime().eval("function(f) local sum = 0 for i = 1, 100000 do sum = f(sum, i) end return sum end")
    return lambda: loop(lambda a, b: a + b)


def lupa_layer_calls_python(runtime: Any) -> Work:
    return lua_calls_python(moonlet.lupa.LuaRuntime if runtime is moonlet.Lua else runtime)


def python_calls_lua(runtime: Any) -> Work:
    add = runtime().eval("function(a, b) return a + b end")
    return lambda: [add(n, 1) for n in range(40_000)]


def nested_record(runtime: Any) -> Work:
    lua = runtime()
    total = lua.eval(TOTAL)
    if runtime is moonlet.Lua:
        return lambda: [total(ORDER) for _ in range(2000)]
    return lambda: [total(lua.table_from(ORDER, recursive=True)) for _ in range(2000)]


def new_state(runtime: Any) -> Work:
    def work() -> None:
        for _ in range(200):
            runtime()

    return work


CASES = (lua_calls_python, lupa_layer_calls_python, python_calls_lua, nested_record, new_state)


def seconds(work: Work) -> float:
    start = process_time()
    work()
    return process_time() - start


def ratio(case: Callable[[Any], Work]) -> float:
    """Of the best of several short turns, since a neighbour on the machine can double any one of them."""
    ours, theirs = case(moonlet.Lua), case(lupa.lua53.LuaRuntime)
    assert ours() == theirs()
    our_times, their_times = zip(*[(seconds(ours), seconds(theirs)) for _ in range(TURNS)], strict=True)
    return min(our_times) / min(their_times)
