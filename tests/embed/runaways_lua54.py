"""Runaway scripts that need Lua 5.4. runaways.py runs them."""

CLOSER = "local function closer(f) return setmetatable({}, {__close = f}) end "
# `many` is source that declares nearly as many variables as a function can have, all to be closed.
MANY = CLOSER + "local quiet, many = closer(type), 'local o = ... ' .. ('local v <close> = o '):rep(190) "
CHAIN = "local function chain(f, n) for i = 1, n do f = setmetatable({}, {__call = f}) end return f end "

OUT_OF_TIME = {
    "loop in handler": CLOSER + "local v <close> = closer(function() while true do end end)",
    "loop in handler after an error": CLOSER + "local v <close> = closer(function() while true do end end) error()",
    "loop in a loop's handler": CLOSER + "for _ in next, {}, nil, closer(function() while true do end end) do end",
    "handler that renews itself": CLOSER + "local o o = closer(function() local v <close> = o error('x') end) "
    "local v <close> = o",
    "handler that passes its error on": CLOSER + "local o o = closer(function(_, e) local v <close> = o error(e) end) "
    "pcall(coroutine.wrap(function() local v <close> = o error({}) end))",
    "handlers under a message handler": CLOSER + "local o o = closer(function() local v <close> = o error() end) "
    "xpcall(function() local v <close> = o end, function() local v <close> = o error() end)",
    "recursion in handlers": CLOSER + "local o o = closer(function() local a <close> = o local b <close> = o end) "
    "local v <close> = o",
    "handlers that yield": CLOSER + "local o o = closer(function() local v <close> = o coroutine.yield() error() end) "
    "local c = coroutine.wrap(function() "
    "pcall(function() local v <close> = o end) end) while true do c() end",
    "many pending variables": MANY + "local f = load(many .. 'local _, f, n = ... if n > 0 then f(o, f, n - 1) end "
    "error()') while true do pcall(f, quiet, f, 400) end",
    "many pending nils": MANY + "local f = load(many .. 'local _, f, n = ... if n > 0 then f(o, f, n - 1) end "
    "error()') do local v <close> = quiet end while true do pcall(f, nil, f, 400) end",
    "many failing handlers": MANY + "local f = load(many .. 'local _, f, n = ... if n > 0 then f(o, f, n - 1) end "
    "error()') while true do pcall(f, closer(error), f, 400) end",
    "errors in long functions": MANY + "local s = many .. 'error() ' .. ('o = -o '):rep(2500) "
    "for i = 1, 1e18 do pcall(load(s .. 'o = ' .. i), quiet) end",
    "hot gotos under many variables": MANY + "local f = load(many .. ('if not o then goto a end '):rep(20) .. '::a::') "
    "while true do f(quiet) f(false) end",
    "chain of closing coroutines": CLOSER + "while true do local last for i = 1, 400 do local previous = last "
    "last = coroutine.create(function() local v <close> = closer(function() coroutine.close(previous) end) "
    "coroutine.yield() end) coroutine.resume(last) end coroutine.close(last) end",
    "recursion through coroutine.close": CLOSER + "local function f() local c = coroutine.create(function() "
    "local a <close> = closer(f) local b <close> = closer(f) coroutine.yield() end) "
    "coroutine.resume(c) coroutine.close(c) end f()",
    "recursion through failing wraps": CLOSER + "local function f() coroutine.wrap(function() "
    "local a <close> = closer(f) local b <close> = closer(f) error({}) end)() end f()",
    "closed coroutines": CLOSER + "local t, s = {}, ('x'):rep(5e5) for i = 1, 1e18 do "
    "local c = coroutine.create(function(e) local v <close> = closer(type) error(e, 0) end) "
    "coroutine.resume(c, s .. i) coroutine.close(c) t[i % 1000] = c end",
    "replaced errors under nested handlers": CLOSER + "local s, o = ('x'):rep(3e5) "
    "local function f() local a <close> = o local b <close> = closer(function() error() end) error(s .. 1, 0) end "
    "o = closer(function() pcall(f) pcall(f) end) f()",
    "questions about a deep coroutine": "local function f(n) if n > 0 then f(n - 1) end coroutine.yield() end "
    "local c = coroutine.create(f) coroutine.resume(c, 8000) while true do coroutine.isyieldable(c) end",
    "call cycle": "local t = {} setmetatable(t, {__call = t}) while true do pcall(t) end",
    "call chain": CHAIN + "local f = chain(type, 3000) while true do f() end",
    "call chain as metamethod": CHAIN + "local o = setmetatable({}, {__add = chain(type, 3000)}) "
    "while true do local r = o + o end",
    "tail calls through a chain": CHAIN + "local f f = chain(function() return f() end, 3000) f()",
    "long numerals": "local s = ('1'):rep(5e5) while true do local n = s + s, -s end",
    "long blanks": "local s = (' '):rep(9e5) .. 1 while true do local n = s * s // s end",
    "string metamethod recursion": "local o = {} setmetatable(o, {__add = function() "
    "pcall(function() return 'a' + o end) return 'a' + o end}) while true do pcall(getmetatable('').__add, 'a', o) end",
    "warnings": "warn('@on') local s = ('x'):rep(3e5) while true do warn(s, s) end",
    "warnings that are off": "local t = {} for i = 1, 2e4 do t[i] = i end while true do warn(table.unpack(t)) end",
    "warnings from finalizers": "warn('@on') local s = ('x'):rep(3e5) local m = {__gc = function() error(s, 0) end} "
    "while true do setmetatable({}, m) collectgarbage() end",
    "recursion in __pairs": "local o = {} setmetatable(o, {__pairs = function() pcall(pairs, o) pairs(o) end}) "
    "while true do pcall(pairs, o) end",
    "changes of the collector's mode": "local t = {} for i = 1, 5e3 do t[i] = {} end "
    "while true do collectgarbage('generational') collectgarbage('incremental') end",
    "whole range of integers": "for i = math.mininteger, math.maxinteger do end",
    "uses of a long constant": "local s = 'local k <const> = [[' .. ('x'):rep(2e5) .. ']] ' .. ('a[k] = k '):rep(1000) "
    "for i = 1, 1e18 do load(s .. 'a = ' .. i) end",
    "constants of outer functions": "local s = ('local k <const> = 1 '):rep(190) .. ('function f() '):rep(90) "
    ".. ('a = k + k '):rep(1000) .. ('end '):rep(90) for i = 1, 1e18 do load(s .. 'a = ' .. i) end",
    "labels in deep blocks": "local t = {} for i = 1, 1000 do t[i] = '::l' .. i .. ':: f() ' end "
    "local s = ('do '):rep(190) .. table.concat(t) while true do load(s) end",
    "nested source": "local s = ('('):rep(1e6) while true do load(s) end",
    "long malformed numeral": "local s = 'return ' .. ('1e'):rep(2e5) while true do load(s) end",
}
OUT_OF_MEMORY = {
    "handlers that multiply": CLOSER + "local o o = closer(function() "
    "local a <close> = closer(type) local b <close> = o error() end) local v <close> = o",
    "held by waiting handlers": CLOSER + "local s, o = ('x'):rep(3e5) "
    "local function f() local a <close> = setmetatable({s .. 1}, {__close = type}) local b <close> = o error() end "
    "o = closer(f) f()",
    "held by ended frames": CLOSER + "local s, o = ('x'):rep(3e5) "
    "local function f() local v <close> = o local dead = s .. 1 error() end o = closer(function() pcall(f) end) f()",
    "held by the frames of ended coroutines": CLOSER + "local s, o = ('x'):rep(3e5) "
    "local function fail(...) error() end local function f() local v <close> = o "
    "coroutine.wrap(function() fail(s .. 1) end)() end o = closer(function() pcall(f) end) f()",
    "held by the errors of handlers": CLOSER + "local s, o = ('x'):rep(3e5) "
    "local function f() local v <close> = o error({s .. 1}) end "
    "o = closer(function(_, e) e = nil pcall(f) end) f()",
    "held by suspended handlers": CLOSER + "local s, t = ('x'):rep(3e5), {} local function f() "
    "local a <close> = setmetatable({s .. 1}, {__close = type}) local b <close> = closer(coroutine.yield) error() end "
    "while true do local c = coroutine.wrap(pcall) c(f) t[c] = 1 end",
    "held by the loops of coroutines": "local s, t = ('x'):rep(3e5), {} while true do "
    "local c = coroutine.wrap(function() for _ in coroutine.yield, 1, 1, setmetatable({s .. 1}, {__close = type}) do "
    "end end) c() t[c] = 1 end",
    "held as the errors of dead coroutines": "local f, t = load('return ' .. ('x'):rep(2e5) .. '.y'), {} "
    "while true do local c = coroutine.create(f) coroutine.resume(c) t[c] = 1 end",
    "results that wait for a handler": CLOSER + "local s, o = ('x'):rep(3e5) "
    "local function g() return 1, s .. 1 end local function f() local v <close> = o return g() end o = closer(f) f()",
    "arguments from a call chain": CHAIN + "local f f = chain(function(...) f(...) end, 1000) f()",
    "long warning": "warn('@on') local s, t = ('x'):rep(1e6), {} for i = 1, 200 do t[i] = s end warn(table.unpack(t))",
    "gotos under many variables": MANY + "load(many .. ('goto a '):rep(5000) .. '::a::')",
    "breaks under many variables": MANY + "load('while x do ' .. many .. ('break '):rep(9000) .. 'end')",
    "returns under many variables": MANY + "load(many .. ('do return end '):rep(9000))",
}
OUT_OF_STACK = {
    "handler recursion": "local o = {} setmetatable(o, {__close = function(_, e) if not e then local v <close> = o end "
    "end}) local v <close> = o",
}
