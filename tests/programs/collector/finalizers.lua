local log = {}
local function flush() collectgarbage() print(table.concat(log, " ")) log = {} end
local Logged = { __gc = function(object) log[#log + 1] = object.name end }
local function drop(name, class) setmetatable({ name = name }, class or Logged) end

collectgarbage("stop")
for i = 1, 8 do drop(i) end
flush()

local late = {}
drop("never", late)
late.__gc = Logged.__gc
local replaced = { __gc = true }
drop("replaced", replaced)
replaced.__gc = Logged.__gc
drop("not a function", { __gc = {} })
flush()

-- A resurrected object is finalized again only if it is marked again.
local saved
drop("once", { __gc = function(object) saved = object log[#log + 1] = "saved" end })
flush()
print(saved.name)
saved = nil
flush()
local lives = 3
drop("cat", { __gc = function(object)
  lives = lives - 1
  if lives > 0 then setmetatable(object, getmetatable(object)) end
end })
for _ = 1, 4 do collectgarbage() print(lives) end

local keys, values = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })
;(function()
  local object = setmetatable({}, { __gc = function(self) print(keys[self], values[1]) end })
  keys[object], values[1] = "still a key", object
end)()
collectgarbage() collectgarbage()
print(next(keys))

drop("", { __gc = function() error("failed", 0) end })
print(pcall(collectgarbage))
drop("", { __gc = function() error {} end })
print(pcall(collectgarbage))
drop("", { __gc = function() print(pcall(coroutine.yield)) end })
coroutine.wrap(collectgarbage)()
;(function() coroutine.wrap(function() local _ = setmetatable({ name = "abandoned" }, Logged) coroutine.yield() end)() end)()
flush()
collectgarbage("restart")

-- Collections start by themselves, whatever a hot loop allocates.
for _, source in ipairs {
  "local _ = {}", "local _ = { x = i }", "local _ = function() return i end", "local _ = 'text' .. i",
  "local _ = ('x'):rep(100 + i % 2)", "local _ = table.pack(i)", "local _ = coroutine.create(type)",
} do
  local spin = load("local state = ... for i = 1, 1e6 // 1 | 0 do " .. source .. " if state.done then return true end end")
  local state = {}
  drop("", { __gc = function() state.done = true end })
  print(source, spin(state))
end
