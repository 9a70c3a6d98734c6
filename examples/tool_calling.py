"""A script, as a language model would write it from `lua.definitions()`, that calls async tools two at a time."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from moonlet import Limits, Lua, typed

SCRIPT = """
    local jobs = {}
    for i, city in ipairs(find_cities("Norway")) do
      jobs[i] = function() return ("%s %d°C"):format(city, weather(city).degrees) end
    end
    print(table.concat(concurrent.all(jobs, 2), "; "))
    print(pcall(weather, "Oslo", "kelvin"))
"""

CELSIUS = {"Norway": {"Oslo": 4, "Tromsø": -3, "Bergen": 6}}


@dataclass
class Weather:
    degrees: int


@typed
async def find_cities(country: str) -> list[str]:
    """The cities that have a weather station."""
    await asyncio.sleep(0.01)
    return list(CELSIUS[country])


@typed
async def weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius") -> Weather:
    """The weather now."""
    await asyncio.sleep(0.01)
    degrees = CELSIUS["Norway"][city]
    return Weather(degrees if unit == "celsius" else degrees * 9 // 5 + 32)


async def main():
    limits = Limits(steps=100_000, cpu_seconds=1, seconds=30, memory=4 << 20)
    with Lua(modules=["concurrent"], limits=limits) as lua:
        lua.globals.update(find_cities=find_cities, weather=weather)
        print(lua.definitions())  # For the model's prompt.
        await lua.execute_async(SCRIPT, name="answer.lua")


if __name__ == "__main__":
    asyncio.run(main())
