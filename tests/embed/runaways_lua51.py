"""Runaway scripts that need Lua 5.1. runaways.py runs them."""

PROXY = "local function proxy(f) local p = newproxy(true) getmetatable(p).__gc = f return p end "
# `deep(n, f)` calls `f` from `n` frames, each of which has replaced 40 by tail calls.
DEEP = (
    "local deep local function tail(k, n, f) if k > 0 then return tail(k - 1, n, f) end deep(n - 1, f) end "
    "function deep(n, f) if n > 0 then return tail(38, n, f) end f() end "
)

OUT_OF_TIME = {
    "tail calls": "local function f() return f() end f()",
    "tail calls with arg": "local function f(...) return f(arg.n, 2) end f()",
    "tracebacks among tail calls": "local function f() debug.traceback() return f() end f()",
    "far levels among tail calls": "local function f(n) debug.getinfo(n) debug.traceback('', n) pcall(getfenv, n) "
    "pcall(error, 'x', n) pcall(debug.getlocal, n, 1) return f(n + 1) end f(1)",
    "tracebacks of deep tail calls": DEEP + "deep(1500, function() while true do debug.traceback() end end)",
    "far error level": DEEP + "deep(1500, function() while true do pcall(error, 'x', 2 ^ 31 - 1) end end)",
    "far environment": DEEP + "deep(1500, function() while true do pcall(getfenv, 2 ^ 31 - 1) end end)",
    "tail return hooks": "local function f(n) if n > 0 then return f(n - 1) end debug.sethook(type, 'r') end "
    "while true do f(1e5) debug.sethook() end",
    "hook that sets itself": "local function hook() debug.sethook(hook, 'r') debug.traceback() end "
    "local function f(n) if n > 0 then return f(n - 1) end hook() end while true do f(5e4) end",
    "large arg": "local function f(...) return arg.n end local function g(...) while true do f(...) end end "
    "g(unpack({}, 1, 7000))",
    "yields from a deep stack": "local function f(n) if n > 0 then f(n - 1) end "
    "while true do coroutine.yield() end end local c = coroutine.wrap(f) while true do c(6000) end",
    "refused yields from a deep stack": "local function f(n) if n > 0 then f(n - 1) end coroutine.yield() end "
    "while true do coroutine.resume(coroutine.create(function() for _ in f, 6000 do end end)) end",
    "yields in a deep pcall": "local function f(n) if n > 0 then f(n - 1) end while true do pcall(coroutine.yield) end "
    "end coroutine.wrap(f)(6000)",
    "loop in finalizer": PROXY + "proxy(function() while true do end end) while true do local t = {} end",
    "finalizer that renews itself": PROXY + "local function f() proxy(f) collectgarbage() end "
    "while true do pcall(f) end",
    "failing finalizers": PROXY + "while true do pcall(function() for i = 1, 100 do proxy(error) end end) "
    "repeat until pcall(collectgarbage) end",
    "garbage proxies": "collectgarbage('stop') while true do getmetatable(newproxy(true)).s = ('x'):rep(5e5) end",
    "finalizable garbage": PROXY + "collectgarbage('stop') while true do local s = ('x'):rep(3e5) "
    "proxy(function() return s end) end",
    "copies of a proxy": "local p = newproxy(true) while true do newproxy(p) end",
    "garbage environments": "while true do local e = {('x'):rep(5e5)} e.f = setfenv(function() end, e) end",
    "changing environments": "local setfenv, a, b = setfenv, {x = 1}, {x = 2} local function f() return x end "
    "while true do setfenv(f, a) f() f() setfenv(f, b) f() end",
    "long module name": "local s, module = ('x'):rep(3e5), module while true do module(s) end",
    "module of many parts": "local s, module, loaded = ('x.'):rep(2000), module, package.loaded "
    "while true do module(s) loaded[s] = nil end",
    "recursion in module": "local module, pcall = module, pcall "
    "local function f() pcall(function() module('m', f, f) end) end f()",
    "index cycle": "package.seeall(_G) while true do pcall(function() return missing end) end",
    "foreach": "local t = {} for i = 1, 1e4 do t[i] = i end "
    "while true do table.foreach(t, math.randomseed) table.foreachi(t, math.randomseed) end",
    "maxn": "local t = {} for i = 1, 1e4 do t[-i] = i end while true do table.maxn(t) end",
    "insert far below": "while true do table.insert({}, -2 ^ 31 + 1, 1) end",
    "growing products": "local n = 3 while true do n = n * n + 1 end",
    "loop that cannot advance": "for i = 2 ^ 53, 2 ^ 54 do end",
    "long numerals": "local s = ('1'):rep(5e5) while true do local n = s + tonumber(s, 36) end",
    "nested source": "local s = ('('):rep(1e6) while true do loadstring(s) end",
    "many long strings": "local s = ('x = [[]] --[[]] '):rep(1000) .. (' '):rep(4e5) "
    "for i = 1, 1e18 do loadstring(s .. 'x = ' .. i) end",
    "brackets in a long string": "local s = 'return [=[' .. ('[['):rep(2e5) .. ']=], [[' .. ('[='):rep(1e5) .. '[[' "
    "while true do loadstring(s) end",
    "many escapes": "local s = 'return \"' .. ('\\\\q'):rep(2e5) while true do loadstring(s) end",
    "breaks in deep blocks": "local s = 'while x do ' .. ('do '):rep(190) .. ('do break end '):rep(1000) "
    ".. ('end '):rep(191) for i = 1, 1e18 do loadstring(s .. 'x = ' .. i) end",
}
OUT_OF_MEMORY = {
    "kept arg tables": "local t = {} local function f(...) t[#t + 1] = arg end "
    "local function g(...) while true do f(...) end end g(unpack({}, 1, 7000))",
    "arg tables on the stack": "local function f(...) f(unpack(arg, 1, arg.n)) end f(unpack({}, 1, 7000))",
    "empty arg tables": "local last local function f(...) arg[1] = last last = arg end while true do f() end",
    "proxies": "local t = {} while true do t[#t + 1] = newproxy() end",
    "held by proxies": "local t = {} while true do local p = newproxy(true) getmetatable(p).s = ('x'):rep(3e5) "
    "t[p] = 1 end",
    "resurrection": PROXY + "local t = {} local function f(p) t[p] = ('x'):rep(1e5) proxy(f) end proxy(f) "
    "while true do collectgarbage() end",
    "garbage made by a finalizer": PROXY + "proxy(function() while true do local s = ('x'):rep(3e5) "
    "proxy(function() return s end) end end) collectgarbage()",
    "values that hold their weak keys": "local w = setmetatable({}, {__mode = 'k'}) "
    "while true do local k = {('x'):rep(3e5)} w[k] = k end",
    "held by environments": "local f while true do f = setfenv(function() end, {f, ('x'):rep(3e5)}) end",
    "held by the globals of coroutines": "local t = {} while true do "
    "local c = coroutine.create(function() setfenv(0, {('x'):rep(3e5)}) end) coroutine.resume(c) t[c] = 1 end",
    "held by the environments of natives": "while true do "
    "debug.setfenv(coroutine.wrap(function() end), {('x'):rep(3e5)}) end",
    "closures": "local t = {} while true do t[#t + 1] = function() end end",
    "modules": "local module = module for i = 1, 1e18 do module('m' .. i) end",
    "module of endless parts": "module(('x.'):rep(2e5))",
    "module of long names": "local s, module = ('x'):rep(2e5), module for i = 1, 1e18 do module(s .. i .. '.a') end",
    "metatables from seeall": "local t while true do t = {t} package.seeall(t) end",
    "endless reader": "load(function() return 'x = 1 ' end)",
    "many vararg functions": "loadstring(('function f(...) end '):rep(2e4))",
}
OUT_OF_STACK = {
    "length recursion": "local p = newproxy(true) getmetatable(p).__len = function() return #p + 1 end return #p",
}
