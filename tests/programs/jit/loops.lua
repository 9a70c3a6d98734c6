-- Loops that are entered while running, left in every way, and whose variables change type or overflow.
local sum = 0
for i = 1, 400 do sum = sum + (i == 300 and 0.5 or i) end
print(sum)

local doubled, tripled, down = 1, 1, 0
for _ = 1, 200 do doubled, tripled, down = doubled * 2 + 1, tripled * 3, down - (1 << 57) end
print(doubled, tripled, down)

local a, b, c = 1, 2, 3
for _ = 1, 200 do a, b, c = b, c, a end
print(a, b, c)

local cursor, cells = 5, { 1, 2, 3, 4, 5, [0] = "zero", [-1] = "minus" }
while cursor > -3 do print(cells[cursor]) cursor = cursor - 1 end

local turns = 0
for i = math.maxinteger - 9, math.maxinteger do turns = turns + 1 if i < 0 then break end end
for i = (1 << 30) - 5, (1 << 30) + 5 do turns = turns + i end
for i = 1, 10 do turns = turns + i i = "changed" end
print(turns)

local closures, total = {}, 0
for i = 1, 200 do
  local own = i
  closures[i] = function() own, total = own + 1, total + i return own end
  if i % 50 == 0 then closures[i]() closures[i - 1]() total = total + own end
end
print(closures[1](), closures[150](), closures[200](), total)

local function search(limit)
  local log = {}
  for i = 1, 4 do
    local j = 0
    while true do
      j = j + 1
      for _, k in ipairs { 1, 2, 3 } do
        if i * j * k == limit then goto found end
        if k > j then goto next_j end
        if j > 3 then goto next_i end
        if i + j + k == limit then break end
        if limit == 11 and i == 3 then return "early" end
        log[#log + 1] = k
      end
      log[#log + 1] = "|"
      ::next_j::
    end
    ::next_i::
  end
  log[#log + 1] = "none"
  ::found::
  return table.concat(log)
end
for limit = 13, 1, -1 do print(search(limit)) end

local function sideways(n)
  local steps = 0
  if n % 2 == 0 then goto even end
  ::odd:: steps, n = steps + 1, n - 1
  ::even:: steps, n = steps + 10, n - 1
  if n > 0 then goto odd end
  return steps
end
for n = 1, 6 do print(sideways(n * 70 + n)) end

-- A traversal that becomes hot part of the way through, in the array or past it, while keys are cleared.
for _, size in ipairs { 3, 40, 200 } do
  local t = {}
  for i = 1, size do t[i], t["k" .. i], t[i + 0.5] = i, i, i end
  local seen, values = 0, 0
  for k, v in pairs(t) do
    seen, values = seen + 1, values + v
    if v % 3 > 0 then t[k] = nil else t[k] = -v end
  end
  for _, v in next, t do values = values + v end
  print(seen, values)
end

local queue = { 1 }
for i, v in ipairs(queue) do if i < 300 then queue[i + 1] = v + 1 end end
local stack, visited = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }, 0
for _ in pairs(stack) do stack[#stack] = nil visited = visited + 1 end
print(#queue, #stack, visited)

print(pcall(function()
  local kept = 0
  escaped = function() return kept end
  for i = 1, 300 do kept = kept + 10 // (250 - i) end
end))
print(escaped())
