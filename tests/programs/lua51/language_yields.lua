-- A function that has become a generator still may not yield from under pcall, a metamethod or an iterator.
local function pause(x) return (coroutine.yield(x)) end
local function iterator() pause("iterator") end
local object = setmetatable({}, { __index = function(_, k) return pause(k) end, __call = pause, __add = pause })
local ways = {
  function() pause(1) end,
  function() object() end,
  function() return object.x end,
  function() return object + 1 end,
  function() assert(pcall(pause)) end,
  function() for _ in iterator do end end,
  function() for _ in ipairs { 1, 2 } do pause(2) end end,
  function() for _ in function() for _ = 1, 9 do pause(3) end end do end end,
}
for index, way in ipairs(ways) do
  for _ = 1, 3 do
    local thread = coroutine.create(function()
      for _ = 1, 12 do iterator() end
      for _ = 1, 6 do way() end
    end)
    local resumes, ok, problem = 0
    repeat ok, problem = coroutine.resume(thread) resumes = resumes + 1 until coroutine.status(thread) == "dead"
    print(index, resumes, ok, problem)
  end
end
print(pcall(coroutine.yield))
print(coroutine.running(), pcall(coroutine.status, print))
