-- Environments, `arg`, and the levels that tail calls leave.
local function make() return function() return colour end end
local function read(f, times)
  local last
  for _ = 1, times do last = f() end
  return last
end
colour = "global"
local before = make()
setfenv(make, { colour = "red" })
local after, sibling = make(), make()
print(read(before, 9), read(after, 9), read(sibling, 9))
setfenv(after, { colour = "blue" })
print(read(before, 9), read(after, 9), read(sibling, 9), debug.getinfo(after).nups, debug.getupvalue(after, 1))

local setfenv = setfenv
local function repaint(n) setfenv(2, { weight = n }) end
local function total()
  local sum = 0
  for i = 1, 20 do
    repaint(i)
    sum = sum + weight
  end
  return sum
end
print(total(), total())

local function old(a, ...) return a, arg.n, arg[1], arg[arg.n] end
local function new(...) return arg, ... end
local function looping(...)
  repeat arg.n = arg.n - 1 until arg.n < 1
  return arg.n
end
for _ = 1, 4 do print(looping(1, 2, 3), new(1), old()) print(old(1, nil, 3)) end

local function count_lost(first)
  local level = first or 2
  while debug.getinfo(level, "S").what == "tail" do level = level + 1 end
  return level - (first or 2)
end
local even, odd
function even(n) if n == 0 then return count_lost() end return odd(n - 1) end
function odd(n) return even(n - 1) end
for _, n in ipairs { 0, 2, 10, 10, 10, 400, 3000 } do print(n, (even(n))) end
local function walk(n)
  if n % 7 == 0 then local lost = count_lost(3) if n % 49 == 0 then print(n, lost) end end
  if n > 0 then return walk(n - 1) end
end
walk(400)
walk(400.5)
print(pcall(function() return (function() return (getfenv(2)) end)() end))

local thread = coroutine.create(function() return getfenv(0).mark, loadstring("return mark")() end)
debug.setfenv(thread, { mark = "own" })
print(coroutine.resume(thread))
