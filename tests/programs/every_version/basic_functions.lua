-- Each case is compiled by itself, so that it may use what a version lacks.
local compile = loadstring or load
local function show(...)
  local texts = {}
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    local kind = type(value)
    texts[i] = kind == "string" and ("%q"):format(value)
      or (kind == "table" or kind == "function" or kind == "userdata") and kind or tostring(value)
  end
  return table.concat(texts, ", ")
end
function all(...) return ... end
function showing(text) return setmetatable({}, { __tostring = text }) end

for case in ([[
assert(false)
assert(nil, "message")
assert(nil, 12)
assert(nil, {})
assert(nil, nil)
assert(nil, "a\0b")
assert(1, 2, 3)
assert()
error(12)
error(12, 0)
error(1.5, 1)
error("a", 1.9)
error("a", "x")
error()
tonumber()
tonumber(nil), tonumber("1e1"), tonumber({})
tonumber("1.5", 10), tonumber("0x10", 10)
tonumber({}, 10)
tonumber(10, 16)
tonumber("0x10", 16), tonumber("0X", 16), tonumber("0x", 36), tonumber("0xg", 16), tonumber("-0x10", 16)
tonumber("-ff", 16), tonumber("+ff", 16), tonumber(" ff ", 16), tonumber("", 16), tonumber("- 1", 16)
tonumber(("f"):rep(99), 16), tonumber(("0"):rep(99) .. "1", 2), tonumber(("z"):rep(12), 36), tonumber("1\0x", 2)
tonumber("1", 37)
tonumber({}, 99)
tonumber("11", 2.9)
tostring()
tostring(showing(function() return 1, 2 end))
tostring(showing(function() end))
tostring(showing(function() return {} end))
tostring(setmetatable({}, { __name = "thing" })):match("^%a+")
select()
select(0)
select(-1, 1, 2)
select(-3, 1, 2)
select(1.9, 1, 2)
select(5, 1, 2)
select("#", nil, nil), select("2", 1, 2)
select(2 ^ 32 + 1, 1, 2)
ipairs()
ipairs("s")
ipairs({})({ 5 }, 0)
ipairs({})({}, 0)
ipairs({})(setmetatable({}, { __index = { 7 } }), 0)
ipairs({})({ [-2 ^ 31] = 1 }, 2 ^ 31 - 1)
pairs(nil)
pairs({}) == next
pairs(setmetatable({}, { __pairs = function() return 1, 2, 3, 4 end }))
next({}, 1)
setmetatable({})
setmetatable({}, 1)
rawlen(1)
rawlen()
rawlen("abc"), rawlen({ 1 })
xpcall(all)
xpcall(error, nil)
xpcall(all, 1)
xpcall(all, all, 1, 2)
load("return 1")
load(nil, {})
load(function() return {} end)
loadstring()
loadstring(1)
loadstring("return ...", "name")(4)
loadfile("/nonexistent")
dofile("/nonexistent")
collectgarbage("other")
collectgarbage("collect", "x")
collectgarbage("step", "x")
collectgarbage("isrunning")
collectgarbage("setstepmul", 10), collectgarbage("setstepmul", 123), collectgarbage("setstepmul", 200)
collectgarbage("setpause", 123), collectgarbage("setpause", 5000), collectgarbage("setpause", -7)
collectgarbage("setpause"), collectgarbage("setpause", 200)
collectgarbage("step", 100000)
type(utf8), type(unpack), type(warn), type(module), type(gcinfo and gcinfo() % 1), _VERSION
]]):gmatch("[^\n]+") do
  print(case, show(pcall(assert(compile("return all(" .. case .. ")", "=case")))))
end

-- The same in loops, which are compiled
local inheriting = setmetatable({ 1, 2 }, { __index = { 1, 2, 3 }, __pairs = function() return next, { 10 } end })
local sum = 0
for round = 1, 300 do
  local list = round % 100 == 0 and inheriting or { 1, 2 }
  for _, value in ipairs(list) do sum = sum + value end
  for _, value in pairs(list) do sum = sum + value end
end
print(sum)
