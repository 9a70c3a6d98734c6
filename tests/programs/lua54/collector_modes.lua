local function try(f) print(pcall(f)) end
collectgarbage("incremental")
print(collectgarbage("generational", 10, 20), collectgarbage("generational"))
local is_collected = false
setmetatable({}, { __gc = function() is_collected = true end })
print(collectgarbage("step"), is_collected, collectgarbage("step", 1))
print(collectgarbage("incremental", 161, 300, 10), collectgarbage("incremental", 0, 0, 0))
print(collectgarbage("setpause", 200), collectgarbage("setstepmul", 100))
try(function() collectgarbage("incremental", 1, 1, "x") end)
try(function() collectgarbage("generational", 1, "x") end)

-- A finalizer can neither control the collector nor fail the program
setmetatable({}, { __gc = function()
  for _, option in ipairs({ "collect", "count", "step", "stop", "generational" }) do print(collectgarbage(option)) end
end })
setmetatable({}, { __gc = function() error("ignored") end })
setmetatable({}, { __gc = setmetatable({}, { __call = function() print("called") end }) })
print(collectgarbage(), collectgarbage("isrunning"))

-- A dead coroutine's open upvalues go with it
is_collected = false
coroutine.wrap(function()
  local object = setmetatable({}, { __gc = function() is_collected = true end })
  coroutine.yield(function() return object end)
end)()
collectgarbage()
print(is_collected)

-- A dead coroutine keeps its error
local weak = setmetatable({}, { __mode = "v" })
local failed = coroutine.create(function() weak[1] = {} error(weak[1]) end)
coroutine.resume(failed)
collectgarbage()
print(select(2, coroutine.close(failed)) == weak[1])
