local function total(...)
  local sum = 0
  for i = 1, select("#", ...) do sum = sum + select(i, ...) end
  return sum
end
local function forward(first, ...) return first + total(...) + #{ ... } end
local sum = 0
for i = 1, 250000 do sum = sum + forward(i, 1, 2) + forward(1, 2, 3, i, 5) end
print(sum)
