-- A string key goes in the same collection as its entry, and stays while the value lives.
local weak, kept = setmetatable({}, { __mode = "kv" }), {}
collectgarbage()
local before = collectgarbage("count")
weak[("a"):rep(2 ^ 20)], weak[("b"):rep(2 ^ 20)] = {}, kept
collectgarbage()
local key, value = next(weak)
print(#key, key:sub(1, 1), value == kept, next(weak, key))
if _VERSION ~= "Lua 5.1" then print(math.floor((collectgarbage("count") - before) / 1024 + 0.5)) end
