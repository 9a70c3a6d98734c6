-- What the stored chunks of 5.4 were compiled from.
local limit <const> = 3
local function closer(name) return setmetatable({}, { __close = function(_, problem) print(name, problem) end }) end
local function pass(...) local guard <close> = closer "return" return ... end
print(pass(1, nil, 2.5))
print(pcall(function() local guard <close> = closer "error" error("stop", 0) end))
for _, value in next, { 7, 8 }, nil, closer "for" do print(value // 2, value & limit) break end
for i = math.maxinteger - 1, math.maxinteger do print(i) end
