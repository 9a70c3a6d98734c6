"""Loads each folder of mods/ into an environment of its own. A mod that fails is reported, and harms no other."""

from dataclasses import dataclass
from pathlib import Path

from moonlet import Limits, Lua, LuaError, dumps


@dataclass
class Unit:
    name: str
    health: int
    items: list[str]


def main():
    lua = Lua(limits=Limits(steps=100_000, seconds=5, memory=8 << 20))
    lua.expose(Unit, attributes=["name"], writable=["health"], shared=["items"])
    handlers = []
    for folder in sorted(Path(__file__).with_name("mods").iterdir()):
        mod = lua.environment({"on_spawn": handlers.append})
        lua.add_path(folder, env=mod)
        lua.execute("require 'main'", env=mod)

    knight = Unit("knight", 10, ["stick"])
    for handler in handlers:
        try:
            handler(knight)
        except LuaError as error:
            print(f"{Path(error.chunk).parent.name} failed in line {error.line}: {error.hint}")
    print(dumps(vars(knight)))


if __name__ == "__main__":
    main()
