local function count(t) local n = 0 for _ in pairs(t) do n = n + 1 end return n end
local kept = {}

for _, mode in ipairs { "k", "v", "kv", "" } do
  local t = setmetatable({}, { __mode = mode })
  local function fill()
    t[1], t[2], t.text, t.light, t[kept], t[{}] = {}, kept, ("x"):rep(50), type, {}, kept
    t[function() return t end], t.thread = 1, coroutine.create(print)
  end
  fill()
  collectgarbage()
  print(mode, count(t), t[1] ~= nil, t[2] ~= nil, t[kept] ~= nil, t.light == type)
end

-- An ephemeron's value keeps its key alive only if something else does.
local links = setmetatable({}, { __mode = "k" })
local function chain(key) for _ = 1, 50 do local following = {} links[key] = { following, key } key = following end end
chain(kept) chain({})
collectgarbage()
print(count(links))
links[kept] = nil
collectgarbage()
print(count(links))

local class = {}
local late = setmetatable({}, class)
;(function() late[1] = {} end)()
class.__mode = "v"
collectgarbage()
print(late[1])

-- Compiled code does not keep what it was specialised for, but its frames keep their variables.
local watch = setmetatable({}, { __mode = "v" })
local function call(f) return (f()) end
local function specialise()
  local payload = {}
  local function get() return payload end
  watch.payload, watch.get = payload, get
  for _ = 1, 200 do call(get) end
end
specialise()
collectgarbage()
print(watch.payload, watch.get)

local function holds(...)
  local unused = {}
  watch.unused, watch.vararg = unused, ...
  collectgarbage()
  return watch.unused ~= nil, watch.vararg ~= nil
end
for _ = 1, 4 do print(holds({})) end

local co = coroutine.wrap(function() local own = {} watch.own = own while true do coroutine.yield() end end)
for _ = 1, 80 do co() end
collectgarbage()
print(watch.own ~= nil)
co = nil
collectgarbage()
print(watch.own)
