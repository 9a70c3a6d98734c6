-- A message handler runs on Python's stack, and must still see the frames that the error has left.
local function work(x) local doubled = x * 2 return doubled + x end
local function outer(x) local r = work(x) return r end
local function trim(text) return (text:gsub("\n[^\n]*main chunk.*", "")) end
local function descend(n) if n == 0 then return 0 end return 1 + descend(n - 1) end

local handlers = {
  function(message) return message, "dropped" end,
  function() end,
  function(message) return trim(debug.traceback(message)) end,
  function() return select(2, debug.getlocal(2, 1)) == _G and debug.getinfo(3, "l").currentline end,
  function(message) return descend(900) .. trim(debug.traceback(message)) end,
  function(message) collectgarbage() return trim(debug.traceback(message)) end,
  function(message) return select(2, pcall(error, message)) end,
  function(message) if type(message) == "string" then error(7) end return message end,
  function() return tostring(coroutine.isyieldable()) end,
  function(message) return debug.setlocal(2, 1, 5) .. select(2, debug.getlocal(2, 1)) .. message end,
  function(message) return select(2, xpcall(outer, function(inner) return inner .. message end, nil)) end,
  string.upper,
}
local function run()
  for _, handler in ipairs(handlers) do
    for round = 1, 8 do
      local ok, result, more = xpcall(outer, handler, round < 5 and round or _G)
      if round > 6 then print(ok, result, more) end
    end
  end
end
run()
handlers[3], handlers[5], handlers[6] = type, type, type
coroutine.wrap(run)()
print(coroutine.wrap(function() return xpcall(outer, coroutine.yield) end)())
