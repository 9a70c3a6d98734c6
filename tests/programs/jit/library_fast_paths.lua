-- Each of these has a compiled form for the usual operands, and then meets the others.
local function warm(f, ...) for _ = 1, 5 do f(...) end return f(...) end

for _, name in ipairs { "acos", "asin", "ceil", "cos", "exp", "log", "sin", "tan" } do
  local f = load("local r = math." .. name .. "(...) return r", "=site")
  local g = load("local x = ... local r = math." .. name .. "(x) return r", "=site")
  print(name, warm(f, 0.5), warm(g, 0.5), warm(g, 1))
  for _, x in ipairs { 0, -0.0, -2, 1e308, math.huge, -math.huge, math.maxinteger, "0.25", "x", {}, true } do
    local ok, r = pcall(g, x)
    print(ok, r ~= r or r) -- C libraries differ in the sign of a NaN.
  end
end

local function shift(x) return x >> 7, x >> 63, x * 0x100000001b3, x << 13 end
warm(shift, -88172645463325252)
for _, x in ipairs { -1, 1, math.mininteger, math.maxinteger, 2.0 } do print(shift(x)) end

local function put(t, k, v) t[k] = v end
local sparse = {}
for i = 1, 40 do put(sparse, i * 1000, i) end
local dense = {}
for i = 70, 1, -1 do put(dense, i, i) end
put(dense, 0, 0) put(dense, -1, -1) put(dense, 71, 71) put(dense, 5, "five") put(dense, 200, nil) put(dense, 72.0, 72)
put(sparse, 1000, nil)
print(#dense, dense[0], dense[-1], dense[5], dense[72], sparse[1000], sparse[40000], pcall(put, sparse, 0 / 0, 1))

-- A comparator that is called directly, and then overflows Python's stack, fails, or sets a hook.
local function descend(n) if n == 0 then return 0 end return 1 + descend(n - 1) end
local function sorted(at_call, surprise)
  local list, calls = {}, 0
  for i = 1, 60 do list[i] = i * 37 % 61 end
  local ok, problem = pcall(table.sort, list, function(a, b)
    calls = calls + 1
    if calls == at_call then surprise() end
    return a > b
  end)
  debug.sethook()
  return ok, problem, calls, table.concat(list, " ")
end
for at_call = 20, 23 do
  print(sorted(at_call, function() descend(900) end))
  print(sorted(at_call, function() error("stopped") end))
  print(coroutine.wrap(sorted)(at_call, coroutine.yield))
  local lines = 0
  print(sorted(at_call, function() debug.sethook(function() lines = lines + 1 end, "l") end))
  print(lines)
end

-- Iterators that have searched ahead, taken in turns and past their end.
for _, size in ipairs { 3, 40, 9000 } do
  local text = ("ab=1, c=23; "):rep(size)
  for _, pattern in ipairs { "%a+", "(%a+)=(%d+)", "()c", "%a*", ".-;" } do
    local one, other, count, last = text:gmatch(pattern), text:gmatch(pattern), 0, nil
    for a, b in one do count, last = count + 1, tostring(a) .. tostring(b) .. other() end
    print(count, last, one(), other())
  end
end
