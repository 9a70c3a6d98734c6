-- The events that a hook sees, and the shape of tracebacks.
local load = loadstring or load
for _, source in ipairs {
  "if\nmath.sin(1)\nthen\na = 1\nelse\na = 2\nend",
  "local a\na = 1\nwhile a <= 2 do\na = a + 1\nend",
  "for i = 1, 3 do a = 1 end",
  "for i = 1, 2 do\na = i\nend\na = 0",
  "for i = 1, 0 do\na = i\nend\na = 0",
  "for i = 1, 2 do end",
  "for i, v in ipairs { 1, 2 } do\na = v\nend\na = 0",
  "for i, v in ipairs { 1, 2 } do\nif v then break end\nend\na = 0",
  "local function f(...)\nlocal b = 1\nend\nf(1)",
  "a = 1\n+\nmath.pi\n*\nmath.pi",
} do
  local f, lines = load(source), {}
  debug.sethook(function(_, line)
    if debug.getinfo(2, "S").source == source then lines[#lines + 1] = line end
  end, "l")
  f()
  debug.sethook()
  print(table.concat(lines, " "))
end

local function last() end
local function middle() return last() end
local function first() return middle() end
local events = {}
debug.sethook(function(event) events[#events + 1] = event end, "cr")
first()
debug.sethook()
print(table.concat(events, ", "))

local function deep(n, level)
  if n == 0 then return (debug.traceback("", level)) end
  return (deep(n - 1, level))
end
local function tail(n)
  if n == 0 then return (debug.traceback()) end
  return tail(n - 1)
end
local object = setmetatable({}, { __index = function() return (debug.traceback()) end })
for _, n in ipairs { 19, 20, 21, 22, 23, 40 } do
  print(coroutine.wrap(function() return deep(n, 1), deep(n, 5), deep(n, 15), (tail(n - 18)) end)())
end
print(coroutine.wrap(function() return object.x end)())

for i = 1, 1 do
  for k in next, { 1 } do
    for index = 1, 20 do
      local name, value = debug.getlocal(1, index)
      if name and name:find("^%(for") then print(name, type(value)) end
    end
  end
end
