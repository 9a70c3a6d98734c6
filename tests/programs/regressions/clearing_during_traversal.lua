-- The key that a traversal stands at must survive whatever else is cleared meanwhile.
local function worn_table()
  local t = { first = 1, second = 2, third = 3, fourth = 4 }
  for i = 1, 40 do t["old" .. i] = i end
  for i = 1, 40 do t["old" .. i] = nil end
  t.fifth = 5
  return t
end

for _ = 1, 4 do
  local t, seen = worn_table(), {}
  for key in pairs(t) do
    seen[key] = true
    if key == "second" then
      t.second = nil
      seen.fifth = true
      t["fif" .. "th"] = nil
    end
  end
  print(seen.first, seen.second, seen.third, seen.fourth, seen.fifth)
end

-- A collection takes dead keys away in the middle of the traversal.
for _ = 1, 2 do
  local t, dead, strings = setmetatable({}, { __mode = "k" }), {}, 0
  for i = 1, 40 do t["a" .. i], t["b" .. i] = i, i end
  for i = 1, 40 do dead[i] = {} t[dead[i]] = 0 end
  for key, value in pairs(t) do
    if value > 0 then
      t[key] = nil
      dead[#dead] = nil
      collectgarbage()
      strings = strings + 1
      t["b" .. value] = nil
      t["a" .. value] = nil
    end
  end
  print(strings)
end

-- An index that was once cleared outside the array part is later popped from it.
local t, seen = { before = 1 }, {}
t[2] = "early"
t[2] = nil
t[1], t.after = "one", 2
t[2] = "two"
for key in pairs(t) do
  seen[key] = true
  if key == 2 then t[key] = nil end
end
print(seen[1], seen[2], seen.before, seen.after)
