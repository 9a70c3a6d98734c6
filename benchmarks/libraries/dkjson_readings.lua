-- Stores a weather station's readings as JSON, reads them back and summarises them.
local json = require "dkjson"
local order = { keyorder = { "station", "day", "readings", "hour", "celsius", "wind", "raining", "note" } }
local bytes, warmest, wet = 0, -math.huge, 0
for day = 1, 500 do
  local readings = {}
  for hour = 0, 23 do
    readings[#readings + 1] = {
      hour = hour,
      celsius = (day * 7 + hour * 13) % 120 / 4 - 5,
      wind = { day * hour % 360, hour % 9 },
      raining = (day + hour) % 5 == 0,
      note = hour % 6 == 0 and ('gauge "%d" checked\n\u{2713}'):format(day) or nil,
    }
  end
  order.indent = day % 4 == 0
  local text = json.encode({ station = "Tromsø", day = day, readings = readings }, order)
  bytes = bytes + #text
  for _, reading in ipairs(assert(json.decode(text)).readings) do
    warmest, wet = math.max(warmest, reading.celsius), wet + (reading.raining and 1 or 0)
  end
end
print(bytes, warmest, wet)
