local function checked(n)
  if n % 20 == 0 then error("a multiple of twenty") end
  return n
end
local passed = 0
for i = 1, 3000000 do
  if pcall(checked, i) then passed = passed + 1 end
end
print(passed)
