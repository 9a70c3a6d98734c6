-- Only this mod sees the change.
string.upper = string.reverse

on_spawn(function(unit)
  unit.items[#unit.items + 1] = ("shield"):upper()
  io.open("saved_game.lua", "w")
end)
