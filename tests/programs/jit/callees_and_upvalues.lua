-- What compiled code takes for a constant can still change.
local function warm(f, ...) for _ = 1, 5 do f(...) end return f(...) end

for name, source in ipairs {
  "assert(x)", "getmetatable(t)", "ipairs(t) and 1", "pairs(t) and 1", "pcall(type, x)", "rawget(t, x)",
  "select(1, x)", "setmetatable({}, t) and 1", "type(x)", "math.abs(x)", "math.floor(x)", "math.max(x, 2)",
  "math.min(x, 2)", "math.sqrt(x)", "string.byte('a', x)", "string.len('a')", "string.sub('a', x, x)",
  "table.insert(t, x)", "tostring(x)", "string.rep('a', x)", "coroutine.isyieldable()",
} do
  local library, field = source:match("^(%a*)%.?(%a*)")
  local environment = setmetatable({}, { __index = _G })
  if field ~= "" then environment[library] = { [field] = _G[library][field] } else environment[library] = _G[library] end
  local f = load("local x, t = ... local r = " .. source .. " return r", "=site", "t", environment)
  local before = warm(f, 1, { 5 })
  local owner = field == "" and environment or environment[library]
  owner[field == "" and library or field] = function() return "replaced" end
  print(name, before, f(1, { 5 }))
end

local function text(n) return tostring(n) end
print(warm(text, 1))
debug.setmetatable(0, { __tostring = function() return "a number" end })
local changed = text(1)
debug.setmetatable(0, nil)
print(changed, text(2))

local function shout(s) return s:upper() end
print(warm(shout, "a"))
local strings = getmetatable("")
strings.__index = { upper = function() return "new index" end }
print(shout("a"))
debug.setmetatable("", { __index = { upper = function() return "new metatable" end } })
print(shout("a"))
strings.__index = string
debug.setmetatable("", strings)

local function adder(n) return function(x) return x + n end end
local function apply(f, x) return (f(x)) end
local one = adder(1)
print(warm(apply, one, 1), apply(adder(10), 1), one(1), warm(apply, adder(20), 1), apply(math.abs, -1))

local late
local function read_late() return late end
print(warm(read_late))
late = "assigned"
print(read_late())

local fixed, other = "fixed", "other"
local function read_fixed() return fixed end
local function through() return (read_fixed()) end
print(warm(through))
for turn = 1, 8 do
  if turn == 6 then debug.setupvalue(read_fixed, 1, "set") end
  if turn == 7 then debug.upvaluejoin(read_fixed, 1, function() return other end, 1) end
  print(through(), fixed)
end

local chunk = load("return function() return x end, function(e) _ENV = e end", "=chunk", "t", { x = 1 })
local get, move = chunk()
print(warm(get))
move { x = 2 }
print(get())

-- The number of arguments and results.
local function count(...) return select("#", ...), ... end
local function pass(...) return count(...) end
print(warm(pass, 1, 2))
print(pass()) print(pass(nil)) print(pass(1, 2, 3, 4, 5, 6, 7, 8, 9))
local function give(n) return table.unpack({ 1, 2, 3 }, 1, n) end
local function collect(n) return #{ give(n) }, select("#", 0, give(n)) end
print(warm(collect, 1)) print(collect(0)) print(collect(3))
local function three(a, b, c) return a, b, c end
warm(three, 1, 2, 3)
print(three(1)) print(three(1, 2, 3, 4, 5, 6, 7, 8, 9))

-- The same closure comes back while its upvalues are the same.
local function cached() return function() return fixed end end
local function fresh() local n = 0 return function() return n end end
print(warm(function() return cached() == cached(), fresh() == fresh() end))
