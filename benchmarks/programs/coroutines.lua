local function numbers(count)
  return coroutine.wrap(function() for i = 1, count do coroutine.yield(i) end end)
end
local function walk(depth)
  if depth == 0 then return coroutine.yield(1) end
  walk(depth - 1)
  walk(depth - 1)
end
local sum = 0
for i in numbers(1000000) do sum = sum + i end
local walker = coroutine.create(walk)
repeat
  local _, leaf = coroutine.resume(walker, 18)
  sum = sum + (leaf or 0)
until coroutine.status(walker) == "dead"
print(sum)
