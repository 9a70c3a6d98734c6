"""What could go wrong on WebAssembly, with its small stack, its 32-bit sizes and its lack of threads."""

import sys
import traceback

from moonlet import LimitExceeded, Limits, Lua
from moonlet.lupa import LuaRuntime

CHECKS = """
local function range(n) return coroutine.wrap(function() for i = 1, n do coroutine.yield(i) end end) end
local sum = 0
for i in range(5000) do sum = sum + i end
assert(sum == 12502500)

local function nest(n) return n == 0 and 0 or coroutine.wrap(nest)(n - 1) + 1 end
assert(nest(150) == 150)
local function deep(n) return n == 0 and 0 or deep(n - 1) + 1 end
assert(deep(50000) == 50000)
local function through_gsub() return (string.gsub("a", ".", through_gsub)) end
assert(select(2, pcall(through_gsub)):find("stack overflow"))
assert(load("return " .. ("("):rep(150) .. "1" .. (")"):rep(150))() == 1)

local big = 1 << 40
for _ = 1, 300 do
  assert(math.maxinteger + 1 == math.mininteger and ({[big] = 1})[big] == 1 and ({1})[big] == nil)
  assert(("abc"):sub(-big, big) == "abc" and ("abc"):byte(big) == nil and not ("abc"):find("a", big))
end
assert(("a"):gsub("a", "b", big) == "b" and (""):rep(big) == "" and not pcall(string.rep, "a", big))
assert(("a"):gsub("%a", {}, big) == "a" and select(2, pcall(error, "x", big)) == "x" and not debug.getinfo(big - 1))
assert(string.unpack("j", string.pack("j", big)) == big and ("%x"):format(-1) == ("f"):rep(16))
assert(os.date("!%Y", 1 << 33) == "2242" and math.random(big, big) == big)
assert(load(string.dump(function() return 1 << 40 end))() == big)
"""

RUNAWAYS = {
    "steps": (Limits(steps=10_000), "while true do pcall(function() while true do end end) end"),
    "seconds": (Limits(seconds=0.1), "coroutine.wrap(function() while true do end end)()"),
    "memory": (Limits(memory=1 << 20), "local t = {} while true do t[#t + 1] = {} end"),
}


def limit_reached(lua, source):
    try:
        lua.execute(source)
    except LimitExceeded as error:
        return error.limit


def runs_compiled_code(lua):
    def caller_is_compiled():
        return any(frame.filename == "<compiled Lua>" for frame in traceback.extract_stack())

    return lua.execute("local f, last = ... for _ = 1, 5000 do last = f() end return last", caller_is_compiled)


print(sys.platform)
assert LuaRuntime().eval("python.builtins.sum(...)", [1, 2]) == 3
for jit in ("off", "auto", "always"):
    Lua(trusted=True, jit=jit).execute(CHECKS, name="checks.lua")
    assert runs_compiled_code(Lua(jit=jit)) == (jit != "off")
    for limit, (limits, source) in RUNAWAYS.items():
        assert limit_reached(Lua(jit=jit, limits=limits), source) == limit
    print(jit)
