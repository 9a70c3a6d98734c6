-- Loops that can be entered in several places, warmed up and then run with other values.
local function scan(text, start)
  local i, words, numbers, c = 0, start, 0, 0
  if #text % 2 == 0 then goto gap end
  ::word:: i = i + 1 c = text:byte(i)
  if not c then goto done elseif c == 32 then words = words + 1 goto gap else goto word end
  ::number:: i = i + 1 c = text:byte(i)
  if not c then goto done elseif c == 32 then numbers = numbers + 1 goto gap elseif c > 57 then goto word end
  goto number
  ::gap:: i = i + 1 c = text:byte(i)
  if not c then goto done elseif c == 32 then goto gap elseif c > 57 then goto word else goto number end
  ::done:: return words, numbers
end
for round = 1, 6 do print(scan(("ab c "):rep(40 + round), 0)) end
print(scan(("ab 12 c7 3 "):rep(41), 0.5))
print(pcall(scan, "a b", {}))

-- One such loop inside another, inside a `for`, with closures made on the way.
local function nested(n)
  local total, made = 0, {}
  for i = 1, n do
    local left, inner = 6, 0
    if i % 2 == 0 then goto second end
    ::first:: total = total + 1
    do local copy = total made[#made % 5 + 1] = function() return copy + left end end
    ::second:: inner = 3
    if left % 2 == 0 then goto down end
    ::up:: total = total * 2 % 1009
    ::down:: inner = inner - 1
    if inner > 0 then goto up end
    left = left - 1
    if left > 0 then goto first end
  end
  return total, made[1]()
end
for n = 20, 24 do print(nested(n)) end

-- A variable that is captured at one entry only, and a yield in the middle.
local function uneven(n)
  local count, get = 0, nil
  if n % 2 == 0 then goto b end
  get = function() return count end
  ::a:: count = count + 1
  ::b:: count = count + 2
  if count % 5 == 0 and coroutine.isyieldable() then coroutine.yield(count) end
  if count < 90 then goto a end
  return count, get and get()
end
for n = 1, 8 do print(uneven(n)) end
for n = 1, 4 do for value in coroutine.wrap(function() uneven(n) end) do print(value) end end
