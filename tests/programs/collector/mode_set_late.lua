-- A metatable that is already in use turns weak, however its __mode is stored.
local function count_until_cleared(set_mode)
  local metatable = {}
  local t = setmetatable({}, metatable)
  set_mode(metatable)
  t[1] = {}
  for _ = 1, 1e6 do
    if not t[1] then return "cleared" end
    local _ = {}
  end
  return "kept"
end

print(count_until_cleared(function(metatable) rawset(metatable, "__mode", "v") end))
print(count_until_cleared(function(metatable) metatable.__mode = "v" end))

-- Only the letters before a zero byte count.
local t = setmetatable({ {} }, { __mode = "k\0v" })
collectgarbage()
print(t[1] ~= nil)
