local function inner(a, ...)
  local b = a + 1
  coroutine.yield(b)
  return b.field
end
local function body(a) local result = inner(a, "extra") return result end

for _ = 1, 5 do
  local co = coroutine.create(body)
  print(debug.traceback(co), debug.getinfo(co, 0))
  coroutine.resume(co, 1)
  print(debug.traceback(co, "suspended"), debug.traceback(co, "from 2", 2))
  print(debug.getinfo(co, 1, "l").currentline, debug.getinfo(co, 0, "n").name, debug.getinfo(co, 2, "f").func == body)
  print(debug.getlocal(co, 1, 2))
  print(debug.getlocal(co, 1, -1))
  print(debug.setlocal(co, 1, 2, true), debug.setlocal(co, 1, 20, true))
  print(coroutine.resume(co))
  print(debug.traceback(co, "dead"), debug.getlocal(co, 0, 1))
end

-- A coroutine that has resumed the running one.
local outer
outer = coroutine.create(function()
  local count = 0
  for i = 1, 8 do
    coroutine.wrap(function()
      if i > 6 then
        print(coroutine.status(outer), debug.traceback(outer), debug.getlocal(outer, 1, 1))
        debug.setlocal(outer, 1, 1, 100)
      end
    end)()
    count = count + 1
  end
  return count
end)
print(coroutine.resume(outer))
