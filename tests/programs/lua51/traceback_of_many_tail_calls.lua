-- The gap in a traceback may start and end anywhere among the levels that tail calls have left.
local deep
local function tail(left, tails, depth, level)
  if left > 0 then return tail(left - 1, tails, depth, level) end
  return (deep(tails, depth - 1, level))
end
function deep(tails, depth, level)
  if depth == 0 then return (debug.traceback("", level)) end
  return (tail(tails, tails, depth, level))
end

for _, tails in ipairs {0, 1, 2, 11, 40} do
  for _, depth in ipairs {1, 4, 7, 8, 30} do
    for _, level in ipairs {1, 5, 11, 13, 50} do
      print(tails, depth, level, coroutine.wrap(deep)(tails, depth, level))
    end
  end
end
