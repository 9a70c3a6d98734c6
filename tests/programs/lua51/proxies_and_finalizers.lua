local function try(f) print(pcall(f)) end
local function with_finalizer(finalizer)
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalizer
  return proxy
end
-- No register of the caller holds what `f` makes.
local function apart(f) coroutine.wrap(f)() end

local model = newproxy(true)
print(type(newproxy()), getmetatable(newproxy(false)), next(getmetatable(model)))
collectgarbage()
print(getmetatable(newproxy(model)) == getmetatable(model))
for _, other in ipairs({ 1, "s", {}, newproxy(), io.stdout }) do try(function() newproxy(other) end) end

-- Only userdata, newest first, by the `__gc` that they have when they die
apart(function()
  setmetatable({}, { __gc = function() print("table") end })
  local proxies = { newproxy(true), newproxy(true), newproxy(true), with_finalizer(print) }
  for _, i in ipairs({ 2, 3, 1 }) do getmetatable(proxies[i]).__gc = function() print("proxy", i) end end
  getmetatable(proxies[4]).__gc = nil
end)
collectgarbage()

-- Once only. A finalized userdata leaves weak values, but what it holds does not.
local values, keys, revived = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
apart(function()
  local held = {}
  local proxy = with_finalizer(function(self)
    print(values.proxy, values.held == held, keys[self])
    revived = self
  end)
  values.proxy, values.held, keys[proxy] = proxy, held, "note"
end)
collectgarbage()
values.proxy = revived
debug.setmetatable(revived, getmetatable(revived))
collectgarbage()
print(values.proxy, keys[revived])
revived = nil
collectgarbage()
print(next(keys))

-- No ephemerons
apart(function() local key = {} keys[key] = { key } end)
collectgarbage()
print(type(next(keys)))

-- Errors come out as they are, and any value is called
apart(function() with_finalizer(function() error("failed") end) end)
print(xpcall(collectgarbage, function(message) return "handled " .. message end))
apart(function() with_finalizer(1) end)
print(pcall(collectgarbage))
apart(function() with_finalizer(setmetatable({}, { __call = function() print("called") end })) end)
collectgarbage()

-- A collection ends a stop
collectgarbage("stop")
collectgarbage()
local is_collected = false
apart(function() with_finalizer(function() is_collected = true end) end)
for _ = 1, 1e6 do
  local garbage = { {}, {} }
  if is_collected then break end
end
print(is_collected, collectgarbage("step", -1))
