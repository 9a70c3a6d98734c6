"""Tasks, snapshots and forks. As a program, this runs a Lua file in slices:

python saving.py steps 10000 FILE [ARGUMENT...]
python saving.py seconds 0.001 FILE [ARGUMENT...]     also prints the length of each slice
"""

import gc
import pickle
import sys
from collections.abc import Callable
from itertools import pairwise
from time import perf_counter

from moonlet import Lua

RECORDS = """
records = {}
for i = 1, ... do
  records[i] = {id = i, name = "item " .. i, price = i / 4, count = i % 100, is_sold = i % 3 == 0}
end
"""
PENLIGHT = """
package.path = "/usr/share/lua/5.3/?.lua"
for name in ("utils class tablex stringx List Map Set pretty seq func"):gmatch("%S+") do
  _G[name] = require("pl." .. name)
end
"""


def best_time(job: Callable[[], object], tries: int) -> float:
    times = []
    for _ in range(tries):
        gc.collect()  # Or one side would free the other's garbage.
        started = perf_counter()
        outcome = job()
        times.append(perf_counter() - started)
        del outcome
    return min(times)


def round_trip(count: int = 100_000) -> float:
    """Relative to pickle, with the same records as dicts."""
    lua = Lua()
    lua.execute(RECORDS, count)
    records = lua.globals["records"].to_python()
    ours = best_time(lambda: Lua.restore(lua.snapshot()), 3)
    return ours / best_time(lambda: pickle.loads(pickle.dumps(records)), 3)


def fork_with_penlight() -> float:
    """Relative to loading the same modules into a new lupa runtime."""
    from lupa.lua53 import LuaRuntime

    lua = Lua(trusted=True)
    lua.execute(PENLIGHT)
    return best_time(lua.fork, 50) / best_time(lambda: LuaRuntime().execute(PENLIGHT), 50)


def run_in_slices(unit: str, amount: str, *command: str) -> None:
    task = Lua(trusted=True).load("local path = ... arg = {select(2, ...)} dofile(path)").start(*command)
    size, ends = {unit: float(amount)}, [perf_counter()]
    while task.run(**size) == "paused":
        ends.append(perf_counter())
    if unit == "seconds":
        print(*(f"{end - start:.6f}" for start, end in pairwise(ends)))


if __name__ == "__main__":
    run_in_slices(*sys.argv[1:])
