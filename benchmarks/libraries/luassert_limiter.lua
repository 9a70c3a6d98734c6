-- Tests a rate limiter with assertions and spies, as a busted suite would. Some assertions fail on purpose.
local assert, match, spy = require "luassert", require "luassert.match", require "luassert.spy"
local function new_limiter(capacity, on_refusal)
  local limiter = { left = capacity, served = {} }
  function limiter.take(client, amount)
    if amount < 1 then error("nothing asked for", 0) end
    if amount > limiter.left then return on_refusal(client, amount) end
    limiter.left, limiter.served[client] = limiter.left - amount, amount
    return true
  end
  return limiter
end
local failures = 0
for capacity = 10, 409 do
  local on_refusal = spy.new(function() return false end)
  local limiter = new_limiter(capacity, on_refusal)
  assert.is_true(limiter.take("ann", 4))
  assert.is_false(limiter.take("bob", capacity))
  assert.are.same({ ann = 4 }, limiter.served)
  assert.are.equal(capacity - 4, limiter.left)
  assert.spy(on_refusal).was.called_with(match.is_string(), capacity)
  assert.has_error(function() limiter.take("cy", 0) end, "nothing asked for")
  if not xpcall(function() assert.are.same({ bob = capacity }, limiter.served) end, debug.traceback) then
    failures = failures + 1
  end
end
print(failures)
