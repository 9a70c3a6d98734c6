-- When an upvalue is read, whether closures are shared, and which metamethod a version picks.
local t, old
local function replace() t = {} return 1 end
for _, store in ipairs {
  function() t.x = replace() end,
  function() t[1] = replace() end,
  function() t[replace()] = 1 end,
  function() t[1 < 2] = replace() end,
} do
  t = {}
  old = t
  store()
  print(next(old), next(t))
end

local function make() return function() end end
local same = 0
for _ = 1, 20 do same = same + (make() == make() and 1 or 0) end
print(same == 0)

local function yes() return 1 end
local function also() return 1 end
local function outcome(f, a, b) return (select(2, pcall(f, a, b))) end
local left = setmetatable({ 1 }, { __eq = yes, __lt = yes, __len = function() return 7 end })
for _ = 1, 3 do
  for _, right in ipairs { setmetatable({}, { __eq = yes, __lt = yes }), setmetatable({}, { __eq = also, __lt = also }), {}, 1 } do
    print(left == right, outcome(function(a, b) return a < b end, left, right), outcome(function(a, b) return a >= b end, left, right), #left)
  end
end
debug.setmetatable(true, { __len = function(...) return select("#", ...) .. tostring((select(2, ...))) end })
print(#true)

local inner = setmetatable({}, { __call = function(...) return select("#", ...) end })
local outer = setmetatable({}, { __call = inner })
for _ = 1, 4 do print(pcall(function() return outer(1, 2) end)) end
