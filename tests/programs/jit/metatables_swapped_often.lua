-- Penlight's pretty.read takes the string metatable away and puts it back, on every call.
local original = getmetatable("")
local other = { __index = { len = function() return "other" end } }
local function length(text) return text:len() end
local function show(n) return tostring(n) end
for round = 1, 4 do
  for i = 1, 200 do length("abc") show(i) end
  debug.setmetatable("", round % 2 == 0 and other or nil)
  local ok, result = pcall(length, "abc")
  debug.setmetatable("", original)
  debug.setmetatable(0, round > 2 and { __tostring = function() return "number" end } or nil)
  local shown = show(1)
  debug.setmetatable(0, nil)
  print(ok, result, shown, length("abc"), show(1))
end
