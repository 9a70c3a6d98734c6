-- Levels and names stay right when the same place is asked about again, after something has changed.
local function describe(level)
  local info = debug.getinfo(level + 1)
  return info and table.concat({ info.what, info.currentline, info.namewhat, info.name or "-", tostring(info.istailcall) }, " ")
end
local function stack()
  local levels = {}
  for level = 1, 4 do levels[level] = describe(level) end
  return table.concat(levels, ", ")
end
local function plain() return (stack()) end
local function tail() return plain() end
local function protected() return (select(2, pcall(plain))) end
local object = setmetatable({ method = tail }, { __index = function() return (plain()) end })
coroutine.wrap(function()
  local previous
  for i = 1, 400 do
    local now = i <= 300 and plain() or i <= 325 and tail() or i <= 350 and protected() or i <= 375 and object:method()
      or object.missing
    if now ~= previous then print(i, now) end
    previous = now
  end
end)()

-- Closures of one function differ in `func`, and a loop's own line moves on.
local function new(n) return function() return debug.getinfo(1, "f").func, n end end
local wrong = 0
for i = 1, 400 do
  local f = new(i)
  if f() ~= f then wrong = wrong + 1 end
  if debug.getinfo(1, "l").currentline + 1 ~=
    debug.getinfo(1, "l").currentline then wrong = wrong + 1 end
end
print(wrong, debug.getinfo(-1), debug.getinfo(1 << 32 | 1, "l").currentline, pcall(debug.getinfo, 1, "X"))

-- Each operand of an instruction has its own name.
local function add(a, b) return a + b end
for _ = 1, 2 do print(select(2, pcall(add, nil, 1)), select(2, pcall(add, 1, nil))) end

-- A function's global name follows the modules.
local function traced() return (debug.traceback():match("in [^\n]*")) end
print(traced())
package.loaded.module = { first = traced }
print(traced())
package.loaded.module.first, package.loaded.module.second = nil, traced
print(traced())
package.loaded.module = nil
print(traced())
