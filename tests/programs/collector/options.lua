print(collectgarbage(), collectgarbage("collect"), collectgarbage("isrunning"))
print(collectgarbage("stop"), collectgarbage("isrunning"), collectgarbage(), collectgarbage("isrunning"))
print(collectgarbage("setpause", 150), collectgarbage("setpause", 200))
print(collectgarbage("setstepmul", 1), collectgarbage("setstepmul", 200))
print(pcall(function() collectgarbage("generational") end))
print(pcall(function() collectgarbage("step", "x") end))

local before = collectgarbage("count")
local data = {}
for i = 1, 2000 do data[i] = { i } end
local full = collectgarbage("count")
data = nil
print(math.type(before), full > before + 100, collectgarbage("count") >= full)
local steps = 0
repeat steps = steps + 1 until collectgarbage("step") or steps > 1e5
print(steps <= 1e5, collectgarbage("step", 1 << 20), collectgarbage("count") < before + 50)
print(collectgarbage("isrunning"), collectgarbage("restart"), collectgarbage("isrunning"))
