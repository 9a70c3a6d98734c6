-- Every event, with its operands in order, called plainly and across a yield.
local pause = function(...) return ... end
local Class = {}
local function name(v) return type(v) == "table" and rawget(v, "name") or tostring(v) end
for event in ("add sub mul div mod pow unm idiv band bor bxor shl shr bnot concat len call index"):gmatch("%a+") do
  Class["__" .. event] = function(a, b) return pause(event .. "(" .. name(a) .. "," .. name(b) .. ")"), "second" end
end
function Class.__newindex(t, k, v) rawset(t, "last", pause(k .. v)) end
function Class.__eq(a, b) return pause(a.name == "p" and 0 or nil) end
function Class.__lt(a, b) return pause(name(a) < name(b)) end
local p, q = setmetatable({ name = "p" }, Class), setmetatable({ name = "q" }, Class)

local function all()
  print(p + 1, 1 - p, p * q, "2" / p, p % 2.5, p ^ p, -p, p // 1)
  print(p & 1, 1.5 | p, "a" ~ p, p << 1, 1 >> p, ~p, #p)
  print(1 .. 2 .. p, p .. "a" .. "b", "a" .. p .. q .. "b", p.x, p[1], p(1))
  print(p == q, q == p, p ~= q, p == p, p == 1, p < q, p > q, p <= q, p >= q, 1 < p)
  p.key = 1
  print(p.last, rawequal(p, q), rawlen(p), rawget(p, "key"))
end
for _ = 1, 4 do all() end
pause = coroutine.yield
for _ = 1, 4 do
  local co = coroutine.wrap(function() all() return Class end)
  local value = co()
  while not rawequal(value, Class) do value = co(value) end
end

local proxy = setmetatable({}, {
  __index = function(_, i) return i <= 3 and i * i or nil end,
  __len = function() return 3 end,
  __pairs = function() return ipairs { "only" } end,
  __metatable = "locked",
})
for i, v in ipairs(proxy) do print(i, v) end
for k, v in pairs(proxy) do print(k, v) end
print(table.unpack(proxy))
print(getmetatable(proxy), pcall(setmetatable, proxy, {}))
