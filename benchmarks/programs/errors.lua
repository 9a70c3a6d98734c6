-- Every call fails, and each message needs a position or a name from the stack.
local function index_nothing(record) return record.missing.field end
local function insist(n) assert(n < 0, "negative expected") end
local function keep(message) return message end

local length = 0
for i = 1, 60000 do
  length = length + #select(2, pcall(index_nothing, {})) + #select(2, xpcall(insist, keep, i))
end
print(length)
