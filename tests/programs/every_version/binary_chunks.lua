-- What survives `string.dump`: code, constants and lines, but not the values of upvalues.
local load = loadstring or load

local function again(f) return assert(load(string.dump(f))) end

print(again(function(a, ...) return a, -0.0, 1e15, 99999999999999, 2^53, ("\0\255"):byte(2), ... end)(1, nil, nil))
print(pcall(again(function() local t t.x = 1 end)))
print(again(load("counter = 5 return function() return counter end"))()())

local first, second = 1, 2
local _, lost = again(function() return first, second end)()
print(lost)

print(string.dump(again(again)) == string.dump(again))
print(load(string.dump(again):sub(1, -2), "=cut"))
