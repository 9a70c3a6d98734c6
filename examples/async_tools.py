"""A script that calls async tools as if they were plain functions, twice at once on one state."""

import asyncio

from moonlet import Limits, Lua

SCRIPT = """
    local tools = require "tools"
    local report = {}
    for _, city in ipairs(tools.find_cities(...)) do
      local ok, weather = pcall(tools.weather, city)
      report[#report + 1] = ok and ("%s %d°C"):format(city, weather.celsius) or weather
    end
    return table.concat(report, "; ")
"""

CITIES = {"Norway": ["Oslo", "Tromsø"], "Peru": ["Lima", "Cusco"]}
CELSIUS = {"Oslo": 4, "Tromsø": -3, "Lima": 22}


async def find_cities(country):
    await asyncio.sleep(0.01)
    return CITIES[country]


async def weather(city):
    await asyncio.sleep(0.01)
    if city not in CELSIUS:
        raise LookupError(f"no station in {city}")
    return {"celsius": CELSIUS[city]}


async def main():
    with Lua(limits=Limits(steps=100_000, seconds=5, memory=4 << 20)) as lua:
        lua.add_module("tools", {"find_cities": find_cities, "weather": weather})
        script = lua.load(SCRIPT, name="report.lua")
        for report in await asyncio.gather(script.call_async("Norway"), script.call_async("Peru")):
            print(report)


if __name__ == "__main__":
    asyncio.run(main())
