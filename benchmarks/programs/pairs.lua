local large, small = {}, { north = 1, east = 2, south = 3, west = 4 }
for i = 1, 1000 do large["key" .. i] = i end
local sum = 0
for _ = 1, 3000 do
  for _, value in pairs(large) do sum = sum + value end
  for _ = 1, 200 do
    for _, value in pairs(small) do sum = sum + value end
  end
end
print(sum)
