-- A read that is repeated must see every write in between, by whatever name it was made.
local function check(name, f, usual, unusual)
  for _ = 1, 5 do f(usual()) end
  print(name, pcall(f, unusual()))
  print(name, pcall(f, usual()))
end
local function apart() return { 1, 2, x = 1 }, { 3, 4, x = 2 } end
local function aliased() local t = { 1, 2, x = 1 } return t, t end

check("field", function(a, b) local old = a.x b.x = 9 return old, a.x end, apart, aliased)
check("field by key", function(a, b) local k, old = "x", a.x b[k] = 9 return old, a.x end, apart, aliased)
check("key by field", function(a, b) local k = "x" local old = a[k] b.x = 9 return old, a[k] end, apart, aliased)
check("cleared field", function(a, b) local old = a.x b.x = nil return old, a.x end, apart, aliased)
check("stored field", function(a, b) a.x = 5 b.x = 6 return a.x end, apart, aliased)
check("element", function(a, b) local old = a[1] b[1] = 9 return old, a[1] end, apart, aliased)
check("stored element", function(a, b) a[2] = 5 b[#b] = 6 return a[2] end, apart, aliased)
check("append", function(a, b) local n = #a b[#b + 1] = 0 return n, #a, a[3] end, apart, aliased)
check("insert", function(a, b) local n = #a table.insert(b, 0) return n, #a end, apart, aliased)
check("pop", function(a, b) local n, last = #a, a[2] b[#b] = nil return n, last, #a, a[2] end, apart, aliased)
check("rawset", function(a, b) local old = a.x rawset(b, "x", 9) return old, a.x end, apart, aliased)
check("in a branch", function(a, b) local old = a.x if b.x then b.x = 9 end return old, a.x end, apart, aliased)
check("in a loop", function(a, b)
  local sum = a.x
  for _ = 1, 3 do sum = sum + a.x b.x = sum end
  return sum
end, apart, aliased)

local fallback = { __index = { y = "inherited" } }
check("metatable", function(a, b) local old = a.y setmetatable(b, fallback) return old, a.y end, apart, aliased)
check("handler", function(object, class)
  local old = object.y
  class.__index = { y = 2 }
  return old, object.y
end, function() return setmetatable({}, { __index = { y = 1 } }), {} end, function()
  local class = { __index = { y = 1 } }
  return setmetatable({}, class), class
end)
check("newindex", function(object, class)
  object.p = 1
  class.__newindex = print
  object.q = nil
  class.__newindex = rawequal
  object.r = 2
  return object.r
end, function() return setmetatable({}, {}), {} end, function()
  local class = setmetatable({}, { __newindex = function(t, k) rawset(t, k, rawequal) end })
  return setmetatable({}, class), class
end)
check("equality", function(a, b)
  local old = a == b
  b.__eq = type
  return old, a == b
end, apart, function() local b = {} return setmetatable({}, b), b end)

local shared = 0
local function bump() shared = shared + 1 end
check("upvalue", function() local old = shared bump() return old, shared end, apart, apart)
check("own upvalue", function(a)
  local n = a.x
  local function double() n = n * 2 end
  local old = n
  double()
  pcall(double)
  return old, n
end, apart, aliased)
check("metamethod", function(a, b) local old = shared local _ = b.y return old, shared end, apart, function()
  return {}, setmetatable({}, { __index = bump })
end)

-- A table is made late, but only once.
check("late table", function(a, b)
  local t = { x = a.x, b.x }
  t.y = a[1] + b[1]
  local same = t
  t.z = 1
  return same == t, same.z, t.x, t.y, t[1]
end, apart, function() return { "1", x = 2 }, { 2.5 } end)
