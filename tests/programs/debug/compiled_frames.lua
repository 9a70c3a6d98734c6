-- The answers are the same before and after the frames are compiled and inlined.
local function locals(level)
  local found = {}
  for index = 1, math.huge do
    local name, value = debug.getlocal(level + 1, index)
    if not name then break end
    if name ~= "(*temporary)" then found[#found + 1] = name .. "=" .. (math.type(value) and value or type(value)) end
  end
  return table.concat(found, " ")
end
local function describe(level)
  local info = debug.getinfo(level + 1, "nSltu")
  return ("%s %s %s:%d %s %d"):format(info.namewhat, info.name, info.what, info.currentline, info.istailcall, info.nups)
end
local function traceback() return (debug.traceback("at", 2):gsub("main chunk.*", "")) end

local probe = function() end
local function leaf(x, ...) local unused, record = x * 2, { x = x } probe() return x end
local function tail(x) return leaf(x + 1, "extra") end
local object = setmetatable({}, { __add = function(_, x) return (tail(x)) end })
function object:method(n)
  local total = 0
  for i = 1, n do
    for _, v in ipairs { 10 } do total = total + (self + v) end
  end
  return total
end
local function run() return (object:method(2)) end

for round = 1, 6 do
  if round == 1 or round == 6 then
    probe = function()
      print(describe(2), describe(3), describe(4))
      print(traceback())
      print(locals(2), locals(4), debug.getlocal(2, -1))
    end
  else
    probe = function() end
  end
  print(run())
end

local function assign(name, value)
  for index = 1, 20 do
    if debug.getlocal(2, index) == name then return debug.setlocal(2, index, value) end
  end
end
local function changed(round)
  local constant, captured = 1, 2
  local function read() return captured end
  for i = 1, 6 do
    if round == 5 and i == 5 then assign("constant", 0.5) assign("captured", "7") assign("(for limit)", 5) end
    round = round + 0 * (constant // 1 | 0)
  end
  return constant + 1, read() + 1
end
for round = 1, 6 do print(changed(round)) end

local function fails(t) local field = t.a.b return field end
local function outer(t) return 1 + fails(t) end
for _ = 1, 5 do outer { a = { b = 1 } } end
print(xpcall(outer, function(message) return message .. " " .. locals(2) .. " " .. traceback() end, {}))

print(debug.getlocal(leaf, 1), debug.getlocal(leaf, 2), debug.getlocal(print and type, 1))
print(pcall(debug.getlocal, 50, 1))
print(pcall(debug.getinfo, 1, "X"))
print(debug.getinfo(50), debug.getinfo(type).what, debug.getinfo(tail, "L").activelines[19])
print(debug.getupvalue(tail, 1) , debug.getupvalue(tail, 2))
print(debug.upvalueid(leaf, 1) == debug.upvalueid(leaf, 1), debug.upvalueid(tail, 1) == debug.upvalueid(leaf, 1))
print(debug.traceback(12, 50), debug.traceback(true), debug.getuservalue(1), type(debug.getregistry()._LOADED))
