-- Each message, first from the interpreter and then from compiled code.
for _, source in ipairs {
  "return missing.x", "return t.a.b", "return up.x.y", "local v return v.x", "t.a.b = 1", "t[nil] = 1", "t[0/0] = 1",
  "missing()", "t.f()", "t:m()", "return up()", "return ('x')()", "return t + 1", "return 1 - t.a", "return 'a' * 2",
  "return 1 & 1.5", "local v = 2^63 return v | 1", "return 'a' | 1", "return -t", "return ~t", "return #missing",
  "return t .. 'a'", "return 'a' .. t.a .. 'b'", "return t < t", "return 1 <= 'a'", "return nil > 1", "return 1 // 0",
  "return 1 % 0", "for i = 'a', 1 do end", "for i = 1, t do end", "for i = 1, 2, nil do end", "for k in 5 do end",
  "for k in pairs(nil) do end", "for k in next, t, 'absent' do end", "return named + 1", "return named < 1",
  "error()", "error('plain', 0)", "error('here')", "error('caller', 2)", "error(42)", "assert(false)", "assert(nil, 1)",
  "assert()", "('x'):rep({})", "setmetatable(1, {})", "setmetatable({}, 1)", "select(0)", "ipairs()", "rawlen(1)",
  "tonumber('1', 99)", "tonumber(1, 10)", "t.rep = string.rep t:rep(1)", "return tostring(named.bad)", "xpcall(type)",
  "return named.loop.x", "named.loop.x = 1", "setmetatable({}, { __call = {} })()", "coroutine.resume(1)",
  "coroutine.wrap(error)('inner')", "local co = coroutine.wrap(type) co(1) co()", "coroutine.wrap(1)",
} do
  local named = setmetatable({ loop = {}, bad = setmetatable({}, { __tostring = function() end }) }, { __name = "Named" })
  setmetatable(named.loop, { __index = named.loop, __newindex = named.loop })
  local f = assert(load("local up, named = ... return function(t) " .. source .. " end", "=case"))({}, named)
  local _, first = pcall(f, {})
  for _ = 1, 3 do pcall(f, {}) end
  print(source, first, select(2, pcall(f, {})) == first)
end

print(xpcall(error, function(...) return select("#", ...), "dropped" end))
print(xpcall(function() return pcall(error, "inner") end, error))
print(pcall(pcall, error, "twice"))
print(select(2, pcall(error, setmetatable({}, { __tostring = function() return "object" end }))))
