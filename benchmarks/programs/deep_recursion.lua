-- Far deeper than Python's stack may go.
local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end

local total = 0
for _ = 1, 100 do total = total + depth(10000) end
print(total)
