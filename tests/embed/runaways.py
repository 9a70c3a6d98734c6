"""Runs scripts that never finish, each in a process of its own with a cap on memory and time.

`python runaways.py JIT_MODE` prints a line of JSON for each: its outcome, seconds, and growth in bytes.
"""

import json
import os
import resource
import sys
import time

from moonlet import LimitExceeded, Limits, Lua, LuaError

LIMITS = Limits(seconds=0.2, memory=2 << 20)
ADDRESS_SPACE_CAP = 1 << 30
CPU_SECONDS_CAP = 10

SCRIPTS = {
    "empty loop": "while true do end",
    "goto": "::a:: goto a",
    "repeat": "repeat local x = 1.5 * 2 until false",
    "zero step": "for i = 2, 1, 0 do end",
    "generic for": "for _ in rawequal, 1, 1 do end",
    "tail calls": "local function f() return f() end f()",
    "exponential recursion": "local function f(n) return n < 2 and n or f(n - 1) + f(n - 2) end f(100)",
    "deep recursion": "local function f() return 1 + f() end f()",
    "loop in pcall": "while true do pcall(function() while true do end end) end",
    "recursion in pcall": "local function f() pcall(f) pcall(f) end f()",
    "loop in handler": "local function f() xpcall(error, f) f() end f()",
    "loop in coroutine": "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
    "nested coroutines": "local function f() pcall(coroutine.wrap(f)) pcall(coroutine.wrap(f)) end f()",
    "endless generator": "for _ in coroutine.wrap(function() while true do coroutine.yield(1) end end) do end",
    "loop in finalizer": "setmetatable({}, {__gc = function() while true do end end}) while true do local t = {} end",
    "resurrection": "local m = {} m.__gc = function(o) setmetatable(o, m) setmetatable({}, m) end setmetatable({}, m) "
    "while true do collectgarbage() end",
    "index recursion": "local t = setmetatable({}, {__index = function(t, k) return t[k + 1] + 1 end}) return t[1]",
    "index cycle": "local t = {} setmetatable(t, {__index = t}) while true do pcall(function() return t.x end) end",
    "error with endless tostring": "error(setmetatable({}, {__tostring = function() while true do end end}))",
    "backtracking": "('a'):rep(60):find(('a?'):rep(60) .. ('a'):rep(60))",
    "polynomial pattern": "('a'):rep(1e5):match('.-.-.-b')",
    "quadratic pattern": "(' '):rep(1e6):gsub('%s+x', '')",
    "balance": "('('):rep(1e6):find('%b()')",
    "plain search": "local s, p = ('a'):rep(5e5), ('a'):rep(1e3) .. 'ba' while true do s:find(p, 1, true) end",
    "long comparisons": "local a, b = ('x'):rep(8e5), ('x'):rep(8e5) while a <= b do end",
    "long numerals": "local s = ('1'):rep(5e5) while true do local n = s + 1 end",
    "utf8": "local s = ('é'):rep(3e5) while true do utf8.len(s) end",
    "date": "local s = ('%c'):rep(3e5) while true do os.date(s) end",
    "rep": "while true do pcall(string.rep, 'x', 1 << 30) end",
    "rep of nothing": "while true do string.rep('', 1 << 60) end",
    "doubling": "local s = 'x' while true do s = s .. s end",
    "gsub growth": "local s = 'xx' while true do s = s:gsub('.+', '%0%0%0%0') end",
    "gsub by table": "local s = ('x'):rep(5e5) s:gsub('.', {x = s})",
    "many captures": "local s, t = ('x'):rep(5e5), {} "
    "while true do t[#t + 1] = {s:match(('('):rep(30) .. '.+' .. (')'):rep(30))} end",
    "concat": "local s = ('x'):rep(1e5) "
    "table.concat(setmetatable({}, {__index = function() return s end}), '', 1, 1e9)",
    "wide concatenation": "local s = ('x'):rep(1e6) return load('local s = ... return s' .. ('..s'):rep(150))(s)",
    "format": "local s = 'x' while true do s = ('%s%s%q'):format(s, s, s) end",
    "pack": "string.pack('c2000000000', '')",
    "print": "local s, t = ('x'):rep(1e6), {} for i = 1, 200 do t[i] = s end while 1 do print(table.unpack(t)) end",
    "unpack": "local t = {} while true do t[#t + 1] = {table.unpack({}, 1, 9e5)} end",
    "bytes": "local s, t = ('x'):rep(9e5), {} while true do t[#t + 1] = {s:byte(1, -1)} end",
    "growing varargs": "local function f(...) return f(1, ...) end f()",
    "kept varargs": "local function f(...) f(...) end f(table.unpack({}, 1, 5e4))",
    "move": "table.move({}, 1, 1 << 60, 2)",
    "move that fills": "table.move(setmetatable({}, {__index = type}), 1, 1 << 60, 1, {})",
    "insert at the front": "local t = {} while true do table.insert(t, 1, true) end",
    "insert with a false length": "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 1)",
    "sort": "local t = {} for i = 1, 2e4 do t[i] = i * 7919 % 1009 end while true do table.sort(t, math.ult) end",
    "array": "local t = {} for i = 1, 1e18 do t[i] = i + 0.5 end",
    "string keys": "local t = {} for i = 1, 1e18 do t['k' .. i] = true end",
    "linked list": "local t while true do t = {t} end",
    "closure chain": "local f while true do local g = f f = function() return g end end",
    "suspended coroutines": "local t = {} while 1 do local c = coroutine.wrap(coroutine.yield) c() t[c] = 1 end",
    "stopped collector": "collectgarbage('stop') local t = {} while true do t[#t + 1] = ('x'):rep(1e5) end",
    "cyclic garbage": "while true do local t = {('x'):rep(5e5)} t.self = t end",
    "weak garbage": "local w = setmetatable({}, {__mode = 'k'}) while true do w[{}] = ('x'):rep(5e5) end",
    "weak garbage, stopped collector": "collectgarbage('stop') local w = setmetatable({}, {__mode = 'v'}) "
    "while true do w[#w + 1] = {('x'):rep(5e5)} end",
    "finalizable garbage": "collectgarbage('stop') local m = {__gc = type} "
    "while true do setmetatable({('x'):rep(5e5)}, m) end",
    "garbage coroutines": "local w = setmetatable({}, {__mode = 'k', __gc = type}) "
    "while true do coroutine.wrap(function(s) coroutine.yield() end)(('x'):rep(5e5)) end",
    "cleared keys": "local t, s = {}, ('x'):rep(5e5) for i = 1, 1e18 do t[s .. i] = 1 t[s .. i] = nil end",
    "cleared table keys": "local t = {} for i = 1, 5e3 do t[-i] = true end "
    "while true do local k = {('x'):rep(5e5)} t[k] = 1 t[k] = nil end",
    "dead registers": "local function f() do local a, b, c, d, s = 1, 1, 1, 1, ('x'):rep(5e5) end f() end f()",
    "dead variables of compiled coroutines": "local t, s = {}, ('x'):rep(5e5) "
    "local function f() for i = 1, 2 do local n = #(s .. i) + #(i .. s) coroutine.yield(n) end end "
    "while true do local c = coroutine.wrap(f) c() t[c] = 1 end",
    "constants of compiled code": "local t = {} while true do local f = load('local f = ... return f()') "
    "local g = load('local s = ... return function() return #s end')(('x'):rep(5e5)) "
    "for i = 1, 400 do f(g) end t[f] = 1 end",
    "much compiled code": "local t, s = {}, ('x = x.y[1] '):rep(200) x = {y = {}} x.y[1] = x "
    "while true do local f = load(s) for i = 1, 400 do f() end t[#t % 50 + 1] = f end",
    "garbage made by a finalizer": "local m = {__gc = type} setmetatable({}, {__gc = function() "
    "while true do setmetatable({('x'):rep(5e5)}, m) end end}) collectgarbage()",
    "endless reader": "load(function() return 'x = 1 ' end)",
    "large source": "local s = ('x = x + 1 '):rep(1e5) while true do load(s) end",
    "nested source": "local s = ('('):rep(1e6) while true do load(s) end",
    "many patterns": "local s = ('x'):rep(2e5) for i = 1, 1e18 do s:find(s .. i .. '.') end",
    "long messages": "local s = ('x'):rep(5e5) for i = 1, 1e18 do pcall(fail, s .. i) end",
    "callback results": "local t = {} while true do t[#t + 1] = fetch() end",
    "callback recursion": "local function f() pcall(apply, f) pcall(apply, f) end f()",
}


def fail(message):
    raise ValueError(message)


def peak_size():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def run(name, jit):
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_CAP, ADDRESS_SPACE_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    with open(os.devnull, "w") as nowhere:
        lua = Lua(jit=jit, stdout=nowhere)
        lua.globals.update(fail=fail, fetch=lambda: [str(n) for n in range(1000)], apply=lambda function: function())
        script = lua.load(SCRIPTS[name])
        lua.limits = LIMITS
        size, start = peak_size(), time.monotonic()
        try:
            script()
            outcome = "finished"
        except LuaError as error:
            outcome = error.limit if isinstance(error, LimitExceeded) else f"error: {error}"[:100]
    return {"name": name, "outcome": outcome, "seconds": time.monotonic() - start, "growth": peak_size() - size}


def main(jit):
    for name in SCRIPTS:
        if os.fork() == 0:
            print(json.dumps(run(name, jit)), flush=True)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main(sys.argv[1])
