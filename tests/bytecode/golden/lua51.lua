-- What the stored chunks of 5.1 were compiled from.
local function count(first, ...) return first, arg.n, arg[2] end
local function global() return name end
setfenv(global, { name = "own" })
local sum = 0
for i = 1, 3 do sum = sum + i / 2 end
for key, value in pairs { 10, 20 } do sum = sum + key * value end
print(global(), name, sum, 2 ^ 53, 99999999999999 + 1, -5 % 3, count("a", "b", "c"))
