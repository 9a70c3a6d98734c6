-- The interpreter stops only where a hook may have an event. Each case runs often enough to have learned where.
local function events_of(mask, count, f, ...)
  local events = {}
  debug.sethook(function(event, line) events[#events + 1] = line or event end, mask, count)
  for _ = 1, 3 do f(...) end
  debug.sethook()
  return table.concat(events, " ")
end

local function same(x) return x end
local ordered = setmetatable({}, { __lt = function(a) a.n = a.n - 1 return a.n < 0 end })
local cases = {
  function() local i = 0 while i < 3 do i = i + 1 end end,
  function() for i = 1, 2 do same(i) end for _ in pairs { 1, 2 } do same() end end,
  function(t) repeat t.n = (t.n or 0) + 1 same() until t.n % 3 == 0 end,
  function(t) while same(t.go) do t.go = false same() end t.go = true end,
  function() ordered.n = 2 local function f(a) repeat until a < a end f(ordered) end,
  function() local i = 0 goto middle ::top:: i = i + 1 ::middle:: if i < 2 then goto top end end,
  function()
    for i = 1, 4 do
      local x = same(i) > 2 and
        math.abs(i) or same(0) local y = x
      if same(i) % 2 == 0 then y = 1
      else y = 2 end y = y + 1
      if i == 3 then goto continue end
      y = same(y) ::continue::
    end
  end,
  function()
    pcall(function() local x = 1
      error(x) end) same(
      tostring(1))
    return same(1)
  end,
  function()
    local n = 0
    local function get() return n end
    for _ = 1, 2 do n = n + 1 n = n * 2 assert(get() == n) end
  end,
}
for _, case in ipairs(cases) do
  for _, mask in ipairs { "l", "c", "r", "crl" } do print(events_of(mask, 0, case, {})) end
end
print(events_of("l", 0, load(string.dump(cases[1], true))))

-- A hook that changes what it wants, in the middle of a function that it has already been through.
local function busy()
  local sum = 0
  for i = 1, 30 do
    sum = sum + same(i)
    sum = sum + math.abs(i)
  end
end
for _, masks in ipairs { { "c", "l" }, { "l", "cr" }, { "r", "l" }, { "l", "" } } do
  local events = {}
  local function hook(event, line)
    events[#events + 1] = line or event
    if #events == 40 then debug.sethook(hook, masks[2]) end
  end
  debug.sethook(hook, masks[1])
  busy()
  debug.sethook()
  print(table.concat(events, " "))
end

-- More functions than the interpreter keeps traced code for.
local many, lines = {}, 0
for i = 1, 1100 do many[i] = load("local a = 1\nreturn a") end
debug.sethook(function() lines = lines + 1 end, "l")
for i = 1, #many do
  many[i]()
end
debug.sethook()
print(lines)
