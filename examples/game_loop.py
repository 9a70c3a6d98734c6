"""A game in which 100 scripts each get a slice of every frame. It is saved half-way, and ends the same from there."""

from typing import Any, NoReturn

from moonlet import Limits, Lua, Wait

MINER = """
local me = ...
while me.gold < 50 do
  for _ = 1, math.random(3) do next_frame() end  -- Walk to the mine.
  local dug = math.min(math.random(9), world.gold_left)
  if dug == 0 then return end
  me.gold, world.gold_left = me.gold + dug, world.gold_left - dug
end
"""

RUNAWAY = "while true do world.spins = world.spins + 1 end"

FRAMES = 20
SLICE = 1_000  # In steps. `run(seconds=...)` would suit a frame rate, but no two games would be the same.
LIMITS = Limits(memory=16 << 20)  # A limit on steps or time would be for a script's whole life, not for a frame.


def next_frame() -> NoReturn:
    raise Wait("next frame")


OBJECTS = {"next_frame": next_frame}  # A snapshot holds their names in place of Python functions.


def new_game() -> Lua:
    lua = Lua(limits=LIMITS)
    world = {"frame": 0, "spins": 0, "gold_left": 5_000, "miners": [{"id": n, "gold": 0} for n in range(1, 100)]}
    lua.globals.update(OBJECTS, world=world)
    lua.execute("math.randomseed(7)")
    lua.load(RUNAWAY, name="runaway.lua").start()
    mine = lua.load(MINER, name="miner.lua")
    for miner in lua.globals["world"]["miners"].values():
        mine.start(miner)
    return lua


def play(lua: Lua, until: int) -> dict[str, Any]:
    world = lua.globals["world"]
    while world["frame"] < until:
        world["frame"] += 1
        for task in lua.tasks:
            if task.status == "waiting":
                task.answer()
            task.run(steps=SLICE)  # Until it calls next_frame(), ends, or has used up its slice.
    return world.to_python()


def report(title: str, lua: Lua) -> None:
    world = lua.globals["world"]
    print(f"{title}: frame {world['frame']}, {len(lua.tasks)} scripts running, {world['gold_left']} gold left")


def main() -> None:
    game = new_game()
    play(game, until=FRAMES // 2)
    saved = game.snapshot(objects=OBJECTS)  # Bytes, with every script where it has stopped.
    report("saved", game)

    ending = play(game, until=FRAMES)
    report("original", game)

    restored = Lua.restore(saved, objects=OBJECTS, limits=LIMITS)
    restored_ending = play(restored, until=FRAMES)
    report("restored", restored)
    print(f"the runaway script went round {ending['spins']} times")
    print("the endings are", "the same" if restored_ending == ending else "different")


if __name__ == "__main__":
    main()
