"""Scripts that never finish, by what must stop them.

    python tests/embed/runaways.py [--lua-version V] [--seconds S] JIT_MODE [NAME...]

prints how each ends, with its time and the growth of its process in bytes. Those here are for 5.3. The other versions
have scripts for their own features. A script runs in the sandbox unless it uses `debug`.

A script that is to run out of time must never end in another way, or a faster machine fails it. Try a new one with
`--seconds 5`.
"""

import argparse
import json
import os
import sys

import runaways_lua51
import runaways_lua54
from bounds import in_own_process, run_limited

from moonlet import Limits, Lua

MEMORY = 2 << 20

OUT_OF_TIME = {
    "empty loop": "while true do end",
    "goto": "::a:: goto a",
    "repeat": "repeat local x = 1.5 * 2 until false",
    "zero step": "for i = 2, 1, 0 do end",
    "generic for": "for _ in rawequal, 1, 1 do end",
    "tail calls": "local function f() return f() end f()",
    "exponential recursion": "local function f(n) return n < 2 and n or f(n - 1) + f(n - 2) end f(100)",
    "loop in pcall": "while true do pcall(function() while true do end end) end",
    "recursion in pcall": "local function f() pcall(f) pcall(f) end f()",
    "loop in handler": "local function f() xpcall(error, f) return f() end f()",
    "loop in coroutine": "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
    "nested coroutines": "local function f() pcall(coroutine.wrap(f)) pcall(coroutine.wrap(f)) end f()",
    "endless generator": "for _ in coroutine.wrap(function() while true do coroutine.yield(1) end end) do end",
    "loop in finalizer": "setmetatable({}, {__gc = function() while true do end end}) while true do local t = {} end",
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
    "rep of nothing": "while true do string.rep('', 1 << 60) end",
    "move": "table.move({}, 1, 1 << 60, 2)",
    "insert with a false length": "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 1)",
    "sort": "local t = {} for i = 1, 2e4 do t[i] = i * 7919 % 1009 end while true do table.sort(t, math.ult) end",
    "cyclic garbage": "while true do local t = {('x'):rep(5e5)} t.self = t end",
    "weak garbage": "local w = setmetatable({}, {__mode = 'k'}) while true do w[{}] = ('x'):rep(5e5) end",
    "weak garbage, stopped collector": "collectgarbage('stop') local w = setmetatable({}, {__mode = 'v'}) "
    "while true do w[#w + 1] = {('x'):rep(5e5)} end",
    "finalizable garbage": "collectgarbage('stop') local m = {__gc = type} "
    "while true do setmetatable({('x'):rep(5e5)}, m) end",
    "garbage coroutines": "local w = setmetatable({}, {__mode = 'k', __gc = type}) "
    "while true do coroutine.wrap(function(s) coroutine.yield() end)(('x'):rep(5e5)) end",
    "cleared table keys": "local t = {} for i = 1, 5e3 do t[-i] = true end "
    "while true do local k = {('x'):rep(5e5)} t[k] = 1 t[k] = nil end",
    "constants of compiled code": "local t = {} while true do local f = load('local f = ... return f()') "
    "local g = load('local s = ... return function() return #s end')(('x'):rep(5e5)) "
    "for i = 1, 400 do f(g) end t[f] = 1 end",
    "much compiled code": "local t, s = {}, ('x = x.y[1] '):rep(200) x = {y = {}} x.y[1] = x "
    "while true do local f = load(s) for i = 1, 400 do f() end t[#t % 10 + 1] = f end",
    "nested source": "local s = ('('):rep(1e6) while true do load(s) end",
    "many patterns": "local s = ('x'):rep(2e5) for i = 1, 1e18 do s:find(s .. i .. '.') end",
    "long messages": "local s = ('x'):rep(5e5) for i = 1, 1e18 do pcall(fail, s .. i) end",
    "callback recursion": "local function f() pcall(apply, f) pcall(apply, f) end f()",
    "straight-line comparisons": "local f = load('local a, b, r = ... ' .. ('r = a <= b '):rep(3000)) "
    "local a, b = ('x'):rep(4e5), ('x'):rep(4e5) while true do f(a, b) end",
    "compiled comparisons": "local body = ('r = a < b or r b, a = a, b a = a == r and r or a '):rep(200) "
    "local f = load('local a, b, r = ... for i = 1, 1e9 do ' .. body .. 'end') "
    "f(('x'):rep(7e5), ('x'):rep(7e5))",
    "long keys": "local f = load('local t, k, r = ... ' .. ('r = t[k] '):rep(6000)) "
    "local t, k = {[('x'):rep(4e5)] = 1}, ('x'):rep(4e5) while true do f(t, k) end",
    "long field names": "local k = ('x'):rep(2e5) local "
    "f = load(('local t = ... while t[%q] do end'):format(k)) f{[k] = 1}",
    "comparisons on the way back": "local a, b = ('x'):rep(7e5), ('x'):rep(7e5) "
    "local function f(n) return n > 0 and f(n - 1) and a <= b and b <= a and a == b or true end "
    "while true do f(900) end",
    "long loop body": "load('local t, r = {} while true do ' .. ('r = #t + 1 '):rep(6000) .. 'end')()",
    "long mode": "local m, t = {__mode = ('x'):rep(1e6)}, {} for i = 1, 2e3 do t[i] = setmetatable({}, m) end "
    "while true do collectgarbage() end",
    "tables emptied by next": "local t = {} while true do local e = {} for i = 1, 8e3 do e[-i] = 1 end "
    "for k in pairs(e) do e[k] = nil end next(e) t[#t + 1] = e end",
    "questions to a deep stack": "local function f(n) if n > 0 then f(n - 1) end "
    "while true do coroutine.isyieldable() end end coroutine.wrap(f)(8000)",
    "far error level": "local function f(n) if n > 0 then f(n - 1) end "
    "while true do pcall(error, 'x', 1e6) end end f(8000)",
    "negated conditions": "local s = 'return ' .. ('not '):rep(190) .. '(' .. ('a and '):rep(4000) .. 'a)' "
    "while true do load(s) end",
    "waiting gotos": "local s = ('do '):rep(190) .. ('goto a '):rep(4000) .. ('end '):rep(190) .. '::a::' "
    "while true do load(s) end",
    "insert at the front": "local t = {} while true do table.insert(t, 1, true) end",
    "dead variables of compiled coroutines": "local t, s = {}, ('x'):rep(5e5) "
    "local function f() for i = 1, 2 do local n = #(s .. i) + #(i .. s) coroutine.yield(n) end end "
    "while true do local c = coroutine.wrap(f) c() t[c] = 1 end",
    "frames that have returned": "local s = ('x'):rep(3e5) "
    "local function f(n) if n > 0 then f(n - 1) end local t = s .. n end while true do f(3000) end",
    "results that grow on the way back": "local function f(n) if n > 0 then return 1, f(n - 1) end "
    "return table.unpack({}, 1, 3e4) end while true do f(2000) end",
    "calls with many variables": "local f = load('local g = ... ' .. ('local v = g() '):rep(190) .. ('g() '):rep(3e3)) "
    "while true do f(os.clock) end",
    "many line breaks": "local s = 'return [[' .. ('\\r'):rep(4e5) .. ']]' while true do load(s) end",
    "exceptions that hold their input": "local s = ('x'):rep(9e5) for i = 1, 1e18 do pcall(decode, s .. i) end",
}
OUT_OF_MEMORY = {
    "deep recursion": "local function f() return 1 + f() end f()",
    "resurrection": "local m = {} m.__gc = function(o) setmetatable(o, m) setmetatable({}, m) end setmetatable({}, m) "
    "while true do collectgarbage() end",
    "date": "local s = ('%c'):rep(3e5) while true do os.date(s) end",
    "rep": "while true do pcall(string.rep, 'x', 1 << 30) end",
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
    "growing varargs": "local function f(...) return f(table.unpack({}, 0, 2 * select('#', ...))) end f()",
    "kept varargs": "local function f(...) f(...) end f(table.unpack({}, 1, 5e4))",
    "move that fills": "table.move(setmetatable({}, {__index = type}), 1, 1 << 60, 1, {})",
    "array": "local t = {} for i = 1, 1e18 do t[i] = i + 0.5 end",
    "string keys": "local t = {} for i = 1, 1e18 do t['k' .. i] = true end",
    "linked list": "local t while true do t = {t} end",
    "closure chain": "local f while true do local g = f f = function() return g end end",
    "suspended coroutines": "local t = {} while 1 do local c = coroutine.wrap(coroutine.yield) c() t[c] = 1 end",
    "stopped collector": "collectgarbage('stop') local t = {} while true do t[#t + 1] = ('x'):rep(1e5) end",
    "cleared keys": "local t, s = {}, ('x'):rep(5e5) for i = 1, 1e18 do t[s .. i] = 1 t[s .. i] = nil end",
    "dead registers": "local function f() local live = ('x'):rep(1e4) "
    "do local a, b, c, d, s = 1, 1, 1, 1, ('x'):rep(5e5) end f() return live end f()",
    "garbage made by a finalizer": "local m = {__gc = type} setmetatable({}, {__gc = function() "
    "while true do setmetatable({('x'):rep(5e5)}, m) end end}) collectgarbage()",
    "endless reader": "load(function() return 'x = 1 ' end)",
    "large source": "local s = ('x = x + 1 '):rep(1e5) while true do load(s) end",
    "callback results": "local t = {} while true do t[#t + 1] = fetch() end",
    "long type name": "local o, t = setmetatable({}, {__name = ('x'):rep(3e5)}), {} "
    "while true do t[#t + 1] = tostring(o) end",
    "long type name in errors": "local o, t = setmetatable({}, {__name = ('x'):rep(3e5)}), {} "
    "while true do t[#t + 1] = select(2, pcall(function() return o + 1 end)) end",
    "long variable name in errors": "local f, t = load('return ' .. ('x'):rep(2e5) .. '.y'), {} "
    "while true do t[#t + 1] = select(2, pcall(f)) end",
    "long option": "local s, t = ('x'):rep(3e5), {} while true do t[#t + 1] = select(2, pcall(collectgarbage, s)) end",
    "long finalizer errors": "local s, t = ('x'):rep(3e5), {} local m = {__gc = function() error(s, 0) end} "
    "while true do setmetatable({}, m) t[#t + 1] = select(2, pcall(collectgarbage)) end",
    "long local names": "local s, t = 'local ' .. ('x'):rep(2e5), {} while true do t[#t + 1] = load(s) end",
    "nested concat": "local s = ('x'):rep(3e5) local function f() "
    "table.concat(setmetatable({}, {__index = function(_, i) return i < 3 and s or f() end}), ',', 1, 3) end f()",
    "nested format": "local s = ('x'):rep(3e5) local a, b = {}, {} "
    "local function f() return ('%s%s%s'):format(a, 1, b) end "
    "setmetatable(a, {__tostring = function() return s .. 1 end}) setmetatable(b, {__tostring = f}) f()",
    "nested gsub": "local s = ('x'):rep(3e5) "
    "local function f() ('ab'):gsub('.', function(c) return c == 'a' and s .. 1 or f() end) end f()",
    "nested patterns": "local p = ('a?'):rep(90) .. ('[^b]*'):rep(90) local function f() ('a'):gsub(p, f) end f()",
    "deep compiled coroutines": "local t = {} "
    "local function f(n) if n > 0 then f(n - 1) f(n - 1) else coroutine.yield() end end "
    "while true do local c = coroutine.wrap(f) c(60) t[#t + 1] = c end",
    "emptied tables": "local t = {} while true do local e = {} for i = 1, 8e3 do e[i .. ''] = 1 end "
    "for k in pairs(e) do e[k] = nil end e.a = 1 e['a' .. ''] = nil t[#t + 1] = e end",
    "long upvalue name": "local n = ('x'):rep(1e5) "
    "string.dump(load('local ' .. n .. (' return function()'):rep(90) .. ' return ' .. n .. (' end'):rep(90)))",
    "arguments of nested callbacks": "local s = '😀' .. ('x'):rep(3e5) local function f() apply(f, s) end f()",
}
OUT_OF_STACK = {
    "index recursion": "local t = setmetatable({}, {__index = function(t, k) return t[k + 1] + 1 end}) return t[1]",
}
BY_VERSION = {"5.1": runaways_lua51, "5.3": sys.modules[__name__], "5.4": runaways_lua54}


def runaways(version, seconds):
    """By name: the script, how it must end, and the time that it gets. If time is not to end it, there is plenty."""
    scripts = BY_VERSION[version]
    return {
        **{name: (script, "seconds", seconds) for name, script in scripts.OUT_OF_TIME.items()},
        **{name: (script, "memory", 30) for name, script in scripts.OUT_OF_MEMORY.items()},
        **{name: (script, "error: <script>:1: C stack overflow", 30) for name, script in scripts.OUT_OF_STACK.items()},
    }


def fail(message):
    raise ValueError(message)


def run(script, seconds, version, jit):
    with open(os.devnull, "w") as nowhere:
        lua = Lua(version=version, jit=jit, stdout=nowhere, trusted="debug." in script)
        lua.globals.update(
            fail=fail,
            fetch=lambda: [str(n) for n in range(1000)],
            apply=lambda function, *_: function(),
            decode=json.loads,
        )
        return run_limited(lua, Limits(seconds=seconds, memory=MEMORY), lua.load(script))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--lua-version", choices=BY_VERSION, default="5.3")
    parser.add_argument("--seconds", type=float, default=0.1, help="the limit for scripts that are to run out of time")
    parser.add_argument("jit")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    scripts = runaways(options.lua_version, options.seconds)
    if options.jit.startswith("native"):
        Lua(jit="native-always").eval("1")  # The bounds leave out what LLVM takes, once for a process.
    for name in options.names or scripts:
        script, expected, seconds = scripts[name]
        report = in_own_process(run, script, seconds, options.lua_version, options.jit)
        print(json.dumps({"name": name, "expected": expected, **report}), flush=True)


if __name__ == "__main__":
    main()
