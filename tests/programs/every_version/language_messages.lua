-- How each version words the errors of operators, loops and calls, and what it calls their operands.
local load = loadstring or load
for source in ([[
local a = {} return a.b.c
local a = {} return a[1].b
local a = {} return a[256].b
local a, k = {}, "x" return a[k].b
local a return (function() return a.b end)()
local a return (function() a[1] = 2 end)()
return undefined.x
local _ENV = {} return (function() return x[1] end)()
return ("text")()
return "a" + 1
return {} + "1"
return -{}
return #5
return "x" .. {}
local t = {} return 1 .. t .. 2
return {} < {}
return 1 <= "2"
return io.stdout < 1
return setmetatable({}, { __name = "Thing" }) + 1
local t = {} t:method()
local t = setmetatable({}, { __call = 1 }) t()
local t = setmetatable({}, { __add = 1 }) return t + 1
local t = setmetatable({}, { __lt = function() return true end }) return t <= t
local t = setmetatable({}, { __index = string.rep }) return t.x
local t = setmetatable({}, { __index = string }) t:sub()
local t = setmetatable({}, {}) getmetatable(t).__index = t return t.x
local t = setmetatable({}, {}) getmetatable(t).__newindex = t t.x = 1
for i = {}, {}, {} do end
for i = 1, "x" do end
for i = 1, 2, io.stdout do end
for i = 1, {}, 0 do end
for i = "1", "2" do return i end
for k in 5 do end
for k in next, 1 do end
return 1 % 0
coroutine.resume(1)
coroutine.wrap(function() error(5, 0) end)()
local c c = coroutine.wrap(function() c() end) c()
return select(2, pcall(string.rep))
local function f() error("up", 2) end local function g() return f() end g()
]]):gmatch("[^\n]+") do
  print(source, select(2, pcall(load(source, "=case"))))
end
for _, source in ipairs { "return 1\n+\n{}\n", "local a\na\n.b(\n1\n)", "local a = {}\na\n.b(\n1\n)" } do
  print(pcall(load(source, "=case")))
end
-- Past 255 constants, a name no longer fits in an instruction.
local filler = "local t = {}"
for i = 1, 300 do filler = filler .. " t[1] = " .. i + 0.5 end
for _, ending in ipairs { " return t.x.y", " t:method()", " return absent.y" } do
  print(pcall(load(filler .. ending, "=case")))
end
for _, name in ipairs { ("x"):rep(43), ("x"):rep(44), ("x"):rep(45), "@" .. ("x"):rep(53), "@" .. ("x"):rep(60), "a\rb" } do
  print(pcall(load("error('here')", name)))
end
