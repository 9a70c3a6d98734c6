local name = os.tmpname()
local kept
do
  local file <close> = assert(io.open(name, "w"))
  kept = file:write("a\nb\n")
end
print(io.type(kept))
do
  local file <close> = io.open(name)
  local output <close> = io.stdout
  file:close()
end
print(io.type(io.stdout))

local iterator, state, control, file = io.lines(name)
for line in iterator, state, control, file do
  print(line, io.type(file))
  break
end
print(io.type(file), select("#", io.lines()))
os.remove(name)

local lazy = setmetatable({}, { __pairs = function() return next, { coroutine.yield("asked") } end })
local resume = coroutine.wrap(function()
  local sum = 0
  for _ = 1, 200 do
    for _, value in pairs(lazy) do sum = sum + value end
  end
  return sum
end)
local answer = resume()
while answer == "asked" do answer = resume(1, 2) end
print(answer)
