-- The arithmetic metamethods of strings, called as functions.
local meta = getmetatable("")
local events = {}
for event in pairs(meta) do events[#events + 1] = event end
table.sort(events)
print(table.concat(events, " "))

local function answer(...) return select("#", ...) .. type((...)), "dropped" end
local other = {}
local operands = table.pack("7", " 0x10 ", "-2.5", "0", "9223372036854775807", "1e", "1\0", 3, 0, 0.5, nil, {}, other)
local handlers = {}
setmetatable(other, handlers)
for _, event in ipairs(events) do
  if event ~= "__index" then
    handlers[event] = answer
    for i = 1, operands.n do
      for j = 1, operands.n do
        local _, result, surplus = pcall(meta[event], operands[i], operands[j], "ignored")
        print(event, i, j, result ~= result and "nan" or result, surplus)
      end
    end
    print(pcall(meta[event]))
    print(pcall(meta[event], "3"))
    print(pcall(meta[event], "three"))
  end
end

handlers.__add = coroutine.yield
print(coroutine.wrap(pcall)(meta.__add, "1", other))
print(pcall(function() local _ = meta.__idiv("1", 0) end))
print(pcall(function() local _ = meta.__mul("x", 0) end))
