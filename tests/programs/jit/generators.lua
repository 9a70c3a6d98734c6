-- Coroutines that are compiled as generators, and then do something else.
local yield = coroutine.yield
local function drain(body, ...)
  local co, sum, last = coroutine.create(body), 0, nil
  local ok, value = coroutine.resume(co, ...)
  while ok and coroutine.status(co) ~= "dead" do
    sum, last = sum + (tonumber(value) or 0), value
    ok, value = coroutine.resume(co, sum)
  end
  print(sum, last, ok, value)
end

local function walk(depth) if depth == 0 then yield(1) else walk(depth - 1) walk(depth - 1) end end
drain(walk, 7)
local function dive(depth) if depth > 0 then dive(depth - 1) end yield(depth) end
drain(dive, 300)
drain(function() for i = 1, 80 do yield(i == 70 and 0.5 or i) end error("late") end)
drain(function() for i = 1, 80 do pcall(function() yield(i) if i % 9 == 0 then error {} end end) end return "end" end)
drain(function()
  local lazy = setmetatable({}, { __index = function(_, k) return yield(k) end, __lt = function() return yield(1) end })
  local n = 0
  for i = 1, 60 do if lazy <= lazy then n = -1 else n = n + lazy[i] % 3 end end
  return n
end)
drain(function()
  for value in coroutine.wrap(function() for i = 1, 80 do yield(i) end end) do yield(value * 2) end
end)
drain(function() for _ in function() return yield(1) < 70 or nil end do end end)

local function emit(n) return yield(n) end
drain(function()
  for i = 1, 80 do emit(i) end
  return select(2, pcall(table.sort, { 1, 2 }, emit))
end)
print(pcall(emit, 1))
drain(function() for i = 1, 80 do if i == 70 then yield = math.abs end emit(i) end end)
yield = coroutine.yield

-- Resumed from a shallow stack, then a deep one, and looked at in between.
local counter = coroutine.create(function()
  local n = 0
  local function peek() return n end
  while true do n = n + select("#", yield(peek())) end
end)
local function from(depth) if depth == 0 then return select(2, coroutine.resume(counter, 1, 2)) end return (from(depth - 1)) end
for _ = 1, 80 do from(0) end
print(from(95), from(0), from(300))
for _ = 1, 20 do from(0) end
print(debug.traceback(counter))
print(debug.getlocal(counter, 1, 1))
print(debug.setlocal(counter, 1, 1, 0.5), from(0), from(0))
