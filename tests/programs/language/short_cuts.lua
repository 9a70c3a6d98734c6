-- Each case first takes one of the interpreter's short cuts, and then breaks what it assumes.

local function walk(iterator, subject, start)
  local seen = {}
  for key, value in iterator, subject, start do seen[#seen + 1] = key .. "=" .. tostring(value) end
  return table.concat(seen, " ")
end
local step = ipairs {}
for _ = 1, 3 do print(walk(step, { 1, false, 3 }, 0)) end
print(walk(step, { 1, nil, 3 }, 0), walk(step, { 1, 2 }, 1.0), walk(step, { 1, 2 }, "1"))
print(walk(step, { 1, 2 }, -1), walk(step, { 1, 2 }, -2), walk(step, { [0] = "zero", 1 }, -1))
print(walk(step, setmetatable({ 1, nil, 3 }, { __index = { [2] = "inherited" } }), 0))
print(walk(step, "text", 0), (pcall(walk, step, nil, 0)), (pcall(walk, step, {}, true)))
for key in ipairs { 1, 2 } do print(key) end
for key, value, extra in ipairs { 1, 2 } do print(key, value, extra) extra = 1 end
local shrinking = { 1, 2, 3 }
for key, value in ipairs(shrinking) do print(key, value) shrinking[3] = nil end

-- One call and one return, with every number of arguments and results.
local function values(...) return ... end
local function fixed(a, b) local c return a, b, c end
local callable = setmetatable({}, { __call = function(_, ...) return ... end })
for _, f in ipairs { values, fixed, callable, math.max, function() end } do
  local a, b, c = f(1)
  local d = f(1, 2, 3)
  print(a, b, c, d, f(1, 2), select("#", f(1, 2, 3, 4)))
end

-- The same instructions mean other things in functions with other constants.
for _, key in ipairs { "'name'", "1", "true", "1.5", "'" .. ("long"):rep(20) .. "'" } do
  print(load(("local t = {} t[%s] = 'stored' return t[%s], next(t)"):format(key, key))())
end
for _, constant in ipairs { "nil", "false", "true", "0", "1.0", "'1'" } do
  local equals = load("return ... == " .. constant)
  print(equals(nil), equals(false), equals(true), equals(0.0), equals(1), equals("1"), equals({}))
end

-- An error keeps the rest of a straight line from running, for a while.
local function line(t, n)
  local x = t.x
  local y = x + n
  t[n] = y .. ""
  return #t[n]
end
for _ = 1, 300 do pcall(line, nil, 1) end
for _ = 1, 300 do pcall(line, {}, 1) end
print(line({ x = 10 }, 1), line({ x = 0.5 }, 2))

-- Stores and joins.
local function fill(t, key) t.field = 1 t[key] = 2 return rawget(t, "field"), rawget(t, key) end
local guarded = { __newindex = function(_, key) print("new", key) end }
for _, key in ipairs { "name", 1, 2 } do
  print(fill({ 0 }, key))
  print(fill(setmetatable({ nil, 0 }, guarded), key))
end
print(table.unpack { [1] = "lost", [3] = "kept", "a", "b" })
print(table.unpack { "a", values("b", "c") })
local function join(a, b, c) return a .. b .. c end
local joinable = setmetatable({}, { __concat = function(a, b) return type(a) .. "+" .. type(b) end })
print(join("a", "b", "c"), join(1, "b", 2.5), join(joinable, "b", "c"), join("a", "b", joinable))
