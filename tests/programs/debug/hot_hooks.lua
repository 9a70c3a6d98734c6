-- A hook that has been compiled sees the same stack, and can do all that an interpreted one can.
local function same(x) return x end
local function busy(n)
  local sum = 0
  for i = 1, n do
    sum = sum + same(i)
    sum = sum + math.abs(i)
  end
  return sum
end

local function summary(mask, look)
  local counts, keys = {}, {}
  debug.sethook(look(function(key) counts[key] = (counts[key] or 0) + 1 end), mask)
  busy(200)
  debug.sethook()
  for key, count in pairs(counts) do keys[#keys + 1] = key .. "=" .. count end
  table.sort(keys)
  print(table.concat(keys, " "))
end

local function line_at(level) return debug.getinfo(level, "l").currentline end
local function tail_line_at(level) return line_at(level) end
for _, mask in ipairs { "l", "c", "r" } do
  summary(mask, function(note) return function() note(debug.getinfo(2, "S").linedefined) end end)
  summary(mask, function(note) return function() note(debug.getinfo(2, "l").currentline) end end)
  summary(mask, function(note) return function() note(debug.getinfo(1, "n").namewhat) end end)
  summary(mask, function(note) return function() note(debug.getinfo(2, "n").name or "?") end end)
  summary(mask, function(note) return function() note(line_at(2) .. ":" .. line_at(3) .. ":" .. tail_line_at(2)) end end)
  summary(mask, function(note) return function() note(select(2, pcall(debug.getinfo, 2, "l")).currentline) end end)
end

-- What a warm hook does only once.
local function late(action)
  local events = 0
  debug.sethook(function()
    events = events + 1
    if events == 500 then action() end
  end, "l")
  local ok, result = pcall(busy, 200)
  debug.sethook()
  print(ok, result, events)
end
late(function() error("stop") end)
late(function() debug.setlocal(3, 2, 0) end)
late(function() print(pcall(coroutine.yield)) end)
late(function() debug.sethook() print(debug.getinfo(3, "l").currentline) end)
late(function() local function deep(n) return n == 0 and 0 or 1 + deep(n - 1) end print(deep(150)) end)
late(function() collectgarbage() end)
