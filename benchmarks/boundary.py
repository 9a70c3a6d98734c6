"""Crossings between Python and Lua. Each case takes a kind of runtime, and returns the work to time."""

from collections.abc import Callable
from time import process_time
from typing import Any

import lupa.lua53

import moonlet

Work = Callable[[], object]
ORDER = {"customer": {"name": "Ada", "tier": 2}, "lines": [{"sku": f"s{n}", "qty": n, "price": 1.5} for n in range(5)]}
TOTAL = """function(order)
  local total = 0
  for _, line in ipairs(order.lines) do total = total + line.qty * line.price end
  return total * order.customer.tier
end"""


def lua_calls_python(runtime: Any) -> Work:
    loop = runtime().eval("function(f) local sum = 0 for i = 1, 500000 do sum = f(sum, i) end return sum end")
    return lambda: loop(lambda a, b: a + b)


def python_calls_lua(runtime: Any) -> Work:
    add = runtime().eval("function(a, b) return a + b end")
    return lambda: [add(n, 1) for n in range(200_000)]


def nested_record(runtime: Any) -> Work:
    lua = runtime()
    total = lua.eval(TOTAL)
    if runtime is moonlet.Lua:
        return lambda: [total(ORDER) for _ in range(10_000)]
    return lambda: [total(lua.table_from(ORDER, recursive=True)) for _ in range(10_000)]


def new_state(runtime: Any) -> Work:
    def work() -> None:
        for _ in range(1000):
            runtime()

    return work


CASES = (lua_calls_python, python_calls_lua, nested_record, new_state)


def ratio(case: Callable[[Any], Work]) -> float:
    seconds, results = [], []
    for runtime in (moonlet.Lua, lupa.lua53.LuaRuntime):
        work = case(runtime)
        work()
        start = process_time()
        results.append(work())
        seconds.append(process_time() - start)
    assert results[0] == results[1]
    return seconds[0] / seconds[1]
