-- Every way out of a scope closes its variables once, in reverse order.
local log = {}
local function note(text) log[#log + 1] = text end
local function watch(name, action)
  return setmetatable({}, { __close = function(_, problem)
    note(name .. ":" .. tostring(problem))
    if action then action() end
  end })
end
local function fail() error("in handler", 0) end
local function many() return 1, nil, 3 end

local cases = {
  function() local a <close>, b = watch "a", 1 local c <close> = false local d <close> = watch "d" end,
  function() local x = 1 local a <close> = watch("a", function() x = 2 end) return x end,
  function() local a <close> = watch "a" return 0, many() end,
  function(...) local a <close> = watch "a" do local b <close> = watch "b" return ... end end,
  function() for i = 1, 3 do local a <close> = watch(i) if i == 2 then break end end end,
  function() local o <close> = watch "o" for i = 1, 2 do local a <close> = watch(i) goto next ::next:: end note "end" end,
  function() do goto done local a <close> = watch "never" ::done:: end end,
  function() local n = 0 ::again:: local a <close> = watch(n) n = n + 1 if n < 3 then goto again end end,
  function() local n = 0 repeat local a <close> = watch(n) n = n + 1 until n == 2 and a end,
  function()
    for _ in next, { 1 }, nil, watch "outer" do
      for _ in next, { 1 }, nil, watch "inner" do local a <close> = watch "a" goto out end
    end
    ::out:: note "out"
  end,
  function() for k in next, { 1, 2 }, nil, watch "loop" do if k then break end end note "after" end,
  function() for _ in next, { 1 }, nil, watch "loop" do return many() end end,
  function() for _ in error, "from iterator", 0, watch "loop" do end end,
  function() local a <close> = watch "a" local b <close> = watch("b", fail) local c <close> = watch "c" end,
  function() local a <close> = watch "a" local function f() local b <close> = watch("b", fail) error("x", 0) end f() end,
  function() local a <close> = watch "a" note(select(2, pcall(function() local b <close> = watch "b" error("x", 0) end))) end,
  function() local a <close> = watch "a" local b <close> = {} end,
  function() for _ in next, {}, nil, 1 do end end,
  function() local a <close> = watch "a" getmetatable(a).__close = nil end,
  function() local a <close> = watch("a", coroutine.yield) local b <close> = watch("b", coroutine.yield) return many() end,
  function() local a <close> = watch("a", coroutine.yield) error("x", 0) end,
  function()
    local function dive(n) local a <close> = n % 200 == 0 and watch(n) if n == 0 then error("deep", 0) end dive(n - 1) end
    dive(700)
  end,
}
local function handler(problem) note "handler" return problem .. "!" end
for index, case in ipairs(cases) do
  for round = 1, 6 do
    log = {}
    local thread = coroutine.create(round % 2 == 0 and xpcall or function(f, _, ...) return pcall(f, ...) end)
    local results = table.pack(coroutine.resume(thread, case, handler, "v", nil))
    while coroutine.status(thread) == "suspended" do
      note "yielded"
      results = table.pack(coroutine.resume(thread))
    end
    print(index, table.concat(log, " "), table.unpack(results, 1, results.n))
  end
end

for _, body in ipairs {
  function() local a <close> = watch "a" for _ = 1, 99 do coroutine.yield() end end,
  function() local a <close> = watch "a" pcall(function() local b <close> = watch("b", fail) while true do coroutine.yield() end end) end,
  function() local a <close> = watch("a", coroutine.yield) while true do coroutine.yield() end end,
  function() local a <close> = watch "a" error("died", 0) end,
  function() error("died", 0) end,
  function() end,
} do
  for _ = 1, 3 do
    log = {}
    local thread, wrapped = coroutine.create(body), coroutine.wrap(body)
    for _ = 1, 8 do coroutine.resume(thread) end
    note "closing"
    print(coroutine.close(thread))
    print(coroutine.status(thread), coroutine.close(thread), pcall(wrapped))
    print(table.concat(log, " "))
  end
end
print(pcall(coroutine.close, coroutine.running()))

print(pcall(load(string.dump(function() local x <close> = 1 end, true))))
