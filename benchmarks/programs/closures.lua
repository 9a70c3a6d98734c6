local function counter(step)
  local total = 0
  return function() total = total + step return total end
end
local sum = 0
for i = 1, 500000 do
  local advance = counter(i % 10)
  sum = sum + advance() + advance() + advance()
end
print(sum)
