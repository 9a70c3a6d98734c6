for _ = 1, 4 do
  local i, t = 1, {}
  i, t[i] = i + 1, "first"
  t[i], i, t = "second", 0, { t }
  print(i, t[1][1], t[1][2])

  local getters, n = {}, 0
  repeat local own = n getters[#getters + 1] = function() own = own + 1 return own end n = n + 1 until own >= 2
  ::again::
  do
    local own = n
    getters[#getters + 1] = function() return own end
    n = n + 1
    if n < 5 then goto again end
  end
  print(getters[1](), getters[1](), getters[3](), getters[4](), getters[5]())

  local function none() end
  local function three() return 1, nil, 3 end
  print(none(), (three()), three())
  print(select("#", none()), select("#", three(), none()), select(-1, three()), ({ three(), three() })[4])
  local function spread(a, ...) local b, c = ... return a, b, c, select("#", ...) end
  print(spread()) print(spread(three())) print(spread(table.unpack({}, 1, 300)))

  do local _ENV = { print = print, x = "own" } print(x, type) end
  print(7 // -2, 7 % -2, -7.5 // 2, 5 % -math.huge, math.mininteger // -1, 1 << 64, -1 >> 1, "0x10" + 0, 2^53 == 2^53 | 0)
end

local function countdown(n) if n == 0 then return "done" end return countdown(n - 1) end
local callable = setmetatable({}, { __call = function(self, n) if n == 0 then return "called" end return self(n - 1) end })
local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
print(countdown(5000), callable(1000), depth(5000))

local co
co = coroutine.create(function(...)
  print(coroutine.isyieldable(), coroutine.status(co), coroutine.resume(co))
  print(coroutine.wrap(function() return coroutine.status(co), coroutine.resume(co) end)())
  print(pcall(string.gsub, "a", ".", coroutine.yield))
  return coroutine.yield(...)
end)
print(coroutine.resume(co, 1, nil))
print(coroutine.resume(co, nil, 2))
print(coroutine.status(co), coroutine.resume(co))
