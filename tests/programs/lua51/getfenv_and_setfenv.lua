local print, pcall, getfenv, setfenv, globals = print, pcall, getfenv, setfenv, _G
local function try(f) print(pcall(f)) end

print(getfenv() == _G, getfenv(0) == _G, getfenv("1") == _G, getfenv(pcall) == _G, getfenv(try) == _G)
try(function() getfenv(-1) end)
try(function() getfenv(100) end)
try(function() getfenv({}) end)
try(function() setfenv(1) end)
try(function() setfenv(nil, {}) end)
try(function() setfenv(pcall, {}) end)
try(function() setfenv(2, {}) end)
try(function() setfenv(0.5, {}) end)
try(function() (function() return (function() getfenv(2) end)() end)() end)
try(function() (function() return (function() setfenv(2, {}) end)() end)() end)

-- By level, in code that gets hot
local function enter(environment) setfenv(2, environment) end
local function read(environment)
  enter(environment)
  return value, getfenv(1) == environment
end
local sum = 0
for i = 1, 300 do
  local found, is_same = read({ value = i })
  sum = sum + (is_same and found or 0)
end
print(sum, setfenv(read, _G) == read)

-- A thread's globals are those of what it loads, and of native functions
coroutine.wrap(function()
  local own = { value = "own", tostring = tostring }
  print(select("#", setfenv(0, own)), getfenv(0) == own, getfenv(pcall) == own, getfenv(1) == globals)
  own = nil
  collectgarbage()
  print(loadstring("return value")())
end)()
print(getfenv(0) == _G)

local weak = setmetatable({}, { __mode = "v" })
local resume = coroutine.wrap(function()
  setfenv(0, {})
  weak[1] = getfenv(0)
  coroutine.yield()
end)
resume()
collectgarbage()
print(type(weak[1]))
resume()

-- `module`
try(function()
  module("outer.inner", function(table) print(table._NAME) end, package.seeall)
  print(_M == outer.inner, _M == package.loaded["outer.inner"], _NAME, _PACKAGE, getfenv(1) == _M)
  field = 1
end)
try(function()
  outer.inner._NAME = "renamed"
  module("outer.inner")
  print(field, _NAME)
end)
try(function() module("top") print(_NAME, _PACKAGE, type(tostring)) end)
try(function() module("outer.inner.field.x") end)
try(function() module("option", 1) end)
try(function() module() end)
print(pcall(module, "direct"))
package.preload.declared = loadstring("module(...) answer = 42")
print(require("declared").answer, declared.answer)
local metatable = { __metatable = "hidden" }
package.seeall(setmetatable({}, metatable))
print(metatable.__index == _G)
