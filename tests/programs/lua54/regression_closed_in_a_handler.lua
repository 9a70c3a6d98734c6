-- A coroutine that waits in a handler, after an error, still has the other variables of that scope to close.
local function guard(name)
  return setmetatable({}, { __close = function(_, problem) print("closed", name, problem) end })
end

local function wait()
  local inner <close> = guard("in the handler")
  coroutine.yield()
end

for round = 1, 6 do
  local co = coroutine.create(function()
    local outer <close> = guard("outside pcall")
    pcall(function()
      local first <close> = guard("first")
      local second <close> = guard("second")
      local waiting <close> = setmetatable({}, { __close = wait })
      if round % 2 == 0 then error("failed") end
    end)
  end)
  print(coroutine.resume(co))
  print(coroutine.close(co))
end
