-- Cycles of tail calls become loops, and other tail callers are skipped when the stack unwinds.
local function warm(f, ...) for _ = 1, 5 do f(...) end return f(...) end
local function where() local at = debug.getinfo(2, "nt") return at.istailcall, at.name end

local function sum(n, total) if n == 0 then return total, where() end return sum(n - 1, total + n) end
print(warm(sum, 10, 0))
print(sum(0, 0))
print(sum(1, 0))
print(sum(3000, 0.5))
print(sum(5, math.maxinteger))
print(pcall(sum, 5, {}))
print(sum(4, "1"))

-- Arguments that change places, are missing, or are too many.
local function swap(n, a, b, c) if n == 0 then return a, b, c end return swap(n - 1, b, a) end
local function extra(n, a) if n == 0 then return a end return extra(n - 1, n, table.unpack { 1, 2 }) end
print(warm(swap, 7, "a", "b", "c"))
print(warm(extra, 7))

-- Each pass has variables of its own.
local function collect(n, list)
  if n == 0 then return list end
  list[#list + 1] = function() n = n + 10 return n end
  return collect(n - 1, list)
end
warm(collect, 4, {})
for _, f in ipairs(collect(4, {})) do print(f(), f()) end

-- A state machine, of which one state is replaced while it runs.
local states, visits = {}, 0
function states.even(n) visits = visits + 1 if n == 0 then return "even" end return states.odd(n - 1) end
function states.odd(n)
  if n == 500 then states.even = function(m) return "replaced", m, where() end end
  if n == 0 then return "odd" end
  for i = 1, 3 do if i == 2 then return states.even(n - 1) end end
end
print(warm(states.even, 21), states.even(400))
print(states.even(901))
print(visits)

-- The same code with other upvalues.
local function link(step, following)
  return function(n, total) if n == 0 then return total end return following[1](n - 1, total + step) end
end
local first, second = {}, {}
first[1], second[1] = link(1, second), link(1000, first)
print(warm(first[1], 9, 0), second[1](2001, 0))

-- Too many callees to inline, and far more calls than the stack has room for.
local handlers = {}
for i = 1, 3 do
  handlers[i] = load("local handlers, where = ... return function(n) if n == 0 then return where() == nil, where() end"
    .. " return handlers[n % 3 + 1](n - 1) end", "=handler")(handlers, where)
end
print(warm(handlers[1], 5))
print(handlers[2](5000))

local function countdown(n) if n == 0 then error("done", 2) end coroutine.yield(n) return countdown(n - 1) end
local next_value, total = coroutine.wrap(function() countdown(60) end), 0
for _ = 1, 60 do total = total + next_value() end
print(total, pcall(next_value))

local function traced(n) if n == 0 then return (debug.traceback("end"):gsub("main chunk.*", "")) end return traced(n - 1) end
print(warm(traced, 6))
