-- A metamethod that has been inlined still runs exactly once, and can still be replaced.
local runs = 0
local function warm(f, ...) for _ = 1, 5 do f(...) end return f(...) end
local function show(...) print(runs, ...) runs = 0 end

local sites = {
  { "__add", function(t, x) local r = t + x return r end },
  { "__unm", function(t) local r = -t return r end },
  { "__shl", function(t, x) local r = t << x return r end },
  { "__index", function(t) local r = t.name return r end },
  { "__index", function(t, x) local r = t[x] return r end },
  { "__newindex", function(t, x) t.name = x return rawget(t, "name") end },
  { "__newindex", function(t, x) t[x] = x return rawget(t, x) end },
  { "__call", function(t, x) local r, s = t(x) return r, s end },
  { "__call", function(t, x) return t(x) end },
  { "__call", function(t, x) for r, s in t, x do return r, s end end },
}
local HANDLER = [[
  local count = ...
  return function(self, x)
    count()
    local mode = rawget(self, "mode")
    if mode == "fail" then error("failed", 2) end
    if mode == "yield" then return coroutine.yield("paused") end
    if mode == "name" then local at = debug.getinfo(1, "nt") print(at.name, at.namewhat, at.istailcall) end
    if mode == "nothing" then return end
    return rawget(self, "value") + 1, type(x)
  end
]]
for _, site in ipairs(sites) do
  local event, use = site[1], site[2]
  local meta = { [event] = load(HANDLER, "=handler")(function() runs = runs + 1 end) }
  local function new(fields) return setmetatable(fields, meta) end
  show(event, warm(use, new { value = 1 }, 2))
  show(use(new { value = 1.5 }, 2))
  show(pcall(use, new { value = {} }, 2))
  show(use(new { value = 1, name = "own", [2] = "own" }, 2))
  show(use(new { value = 1, mode = "name" }, 2))
  show(use(new { mode = "nothing" }, 2))
  show(pcall(use, new { mode = "fail" }, 2))
  local paused = coroutine.wrap(use)
  show(paused(new { mode = "yield" }, 2))
  show(paused("resumed", "more"))
  for _, other in ipairs { 5, "5", {}, io.stdout } do show(pcall(use, other, 2)) end
  for _, handler in ipairs { function() return "replaced" end, rawequal, { name = "inherited" }, false } do
    meta[event] = handler
    show(pcall(use, new { value = 1 }, 2))
  end
  meta[event] = nil
  show(pcall(use, new { value = 1 }, 2))
end

local methods = setmetatable({}, { __index = function(_, name) return function(self, x) return name .. x end end })
print(warm(function(x) return (methods:greet(x)) end, 1))

-- Recursion through an inlined metamethod meets the limit on native calls, not that on Lua calls.
local depth, endless = 0, nil
local function read(n) local r = endless[n] return r end
endless = setmetatable({}, { __index = function(_, n) depth = depth + 1 return n > 0 and read(n - 1) end })
print(warm(read, 3))
depth = 0
print(select(2, pcall(read, 1e6)):match("C stack overflow"), depth < 1000)
