local weapons = require "weapons"

on_spawn(function(unit)
  unit.items[1] = weapons[unit.name]:upper()
  unit.health = unit.health + 5
end)
