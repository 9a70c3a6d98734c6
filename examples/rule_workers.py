"""Rules that are loaded once, sent as a snapshot, restored once in each worker, and forked for each request.

The workers are those of a process pool or, with --dask, of a local Dask cluster (`pip install distributed`).
"""

import argparse
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import lru_cache, partial
from typing import Any

from moonlet import Limits, Lua, LuaError

RULES = """
local rates = {}  -- It stands for whatever takes long to load.
for zone = 1, 9 do rates[zone] = 3 + 2 * zone end

function shipping(order)
  if order.coupon == "HALF" then  -- Careless: in a shared state, every later order would get the discount.
    for zone, rate in ipairs(rates) do rates[zone] = rate // 2 end
  end
  local cost, kilos = 0, order.kilos
  while kilos ~= 0 do cost, kilos = cost + rates[order.zone], kilos - 1 end  -- Endless for half a kilo.
  return cost
end
"""

ORDERS = [
    {"id": 1, "zone": 2, "kilos": 3},
    {"id": 2, "zone": 2, "kilos": 3, "coupon": "HALF"},
    {"id": 3, "zone": 2, "kilos": 3, "coupon": "HALF"},
    {"id": 4, "zone": 2, "kilos": 0.5},
    {"id": 5, "zone": 12, "kilos": 1},
    {"id": 6, "zone": 2, "kilos": 3},
]

LIMITS = Limits(steps=100_000, seconds=5, memory=4 << 20)
WORKERS = 2


# On a cluster of several machines, put these two functions in a module that the workers can import.
@lru_cache(maxsize=1)
def restored(snapshot: bytes) -> Lua:
    """Once in each worker, and again when a request comes with newer rules."""
    return Lua.restore(snapshot, limits=LIMITS)


def quote(snapshot: bytes, order: dict[str, Any]) -> str:
    with restored(snapshot).fork() as lua:  # Whatever the rules change, the next request does not see it.
        try:
            return f"order {order['id']} costs {lua.globals['shipping'](order)}"
        except LuaError as error:
            return f"order {order['id']} failed: {error}"


def serve(executor: Executor) -> None:
    with Lua(limits=LIMITS) as lua:
        lua.execute(RULES, name="rules.lua")
        snapshot = lua.snapshot()
    for line in executor.map(partial(quote, snapshot), ORDERS):
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dask", action="store_true", help="use a local Dask cluster")
    if not parser.parse_args().dask:
        with ProcessPoolExecutor(WORKERS) as executor:
            serve(executor)
        return

    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Or it takes port 8787 even without a dashboard.
    )
    with cluster, Client(cluster) as client:
        serve(client.get_executor())


if __name__ == "__main__":
    main()
