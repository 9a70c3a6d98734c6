-- Recursion that is deeper than Python's stack, and all that can happen at the bottom of it.
local function down(n, at_bottom, ...)
  return at_bottom(n, ...)
end
local function sum(n, at_bottom)
  if n == 0 then return (down(n, at_bottom)) end
  local below = sum(n - 1, at_bottom)
  return n + below
end
local function zero() return 0 end
for _ = 1, 4 do print(sum(700, zero)) end
print(sum(700, function() return 0.5 end))
print(pcall(sum, 700, function() return {} end))
print(pcall(sum, 700, function() error("bottom", 3) end))
print(xpcall(sum, function() return debug.getinfo(300, "l").currentline end, 700, error))
print(sum(700, function() return debug.getinfo(500, "l").currentline end))
print(sum(700, function() return select(2, debug.getlocal(400, 1)) end))
print(sum(700, function() debug.setlocal(400, 1, 1000000) return 0 end))
local paused = coroutine.wrap(sum)
print(paused(700, coroutine.yield), paused(5))
print(sum(700, function() return sum(700, zero) end))

-- The callers' variables are alive.
local weak = setmetatable({}, { __mode = "v" })
local function hold(n)
  local mine = { n }
  weak[n] = mine
  if n == 1 then collectgarbage() return #weak end
  return hold(n - 1) + mine[1] - n
end
for _ = 1, 4 do print(hold(600)) end

-- Several results, two functions, a tail call between them, and closures over the callers' variables.
local odd
local function even(n, getters)
  if n == 0 then return 0, "even" end
  getters[n] = function() return n end
  local count, kind = odd(n - 1, getters)
  n = n + 1
  return count + 1, kind
end
function odd(n, getters)
  if n == 0 then return 0, "odd" end
  return even(n - 1, getters)
end
for n = 1200, 1203 do
  local getters = {}
  print(even(n, getters))
  print(getters[n](), getters[n - 600]())
end
