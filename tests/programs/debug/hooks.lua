-- Hooks see every event, even in functions that were compiled before the hook was set.
local function square(x) return x * x end
local function tail(x) return square(x) end
local lazy = setmetatable({}, { __index = function(_, k)
  return k
end })
local function work(n)
  local sum = 0
  for i = 1, n do
    sum = sum + tail(i) + math.abs(lazy[i])
  end
  for _, v in ipairs { 1 } do sum = sum + v end
  while sum > 9 do sum = sum // 2 end
  pcall(error)
  return sum
end
for _ = 1, 6 do work(3) end

local function traced(mask, count, f, ...)
  local events = {}
  debug.sethook(function(event, line)
    events[#events + 1] = line or event .. ":" .. (debug.getinfo(2, "n").name or "?")
  end, mask, count)
  f(...)
  debug.sethook()
  return events
end
for _, mask in ipairs { "l", "c", "r", "crl" } do print(table.concat(traced(mask, 0, work, 2), " ")) end
print(#traced("", 1, work, 20), #traced("", 100, work, 20) // 3)

-- Set and cleared from inside a hot loop.
local lines = 0
for i = 1, 200 do
  if i == 180 then debug.sethook(function() lines = lines + 1 end, "l") end
  if i == 190 then debug.sethook() end
end
print(lines, debug.gethook())

print(pcall(function()
  debug.sethook(function() debug.sethook() error("enough", 0) end, "", 1000)
  while true do end
end))

-- A hook belongs to one coroutine.
local co = coroutine.create(function()
  for i = 1, 100 do
    coroutine.yield(square(i))
  end
end)
for _ = 1, 80 do coroutine.resume(co) end
local seen = {}
debug.sethook(co, function(_, line) seen[#seen + 1] = line end, "l")
print(coroutine.resume(co))
print(table.concat(seen, " "), debug.gethook(), select(2, debug.gethook(co)))
debug.sethook(co, coroutine.yield, "l")
print(coroutine.resume(co))
