"""Scripts are moved to another state at every step, and come to the same as if they had stayed."""

import pytest
from saving import outcome_of

ALL, MODERN = ("5.1", "5.3", "5.4"), ("5.3", "5.4")

PRELUDE = """
local function proxy(t)
  return setmetatable({}, {
    __index = function(_, k) return ask(t[k]) end,
    __newindex = function(_, k, v) t[k] = ask(v) end,
    __len = function() return ask(#t) end,
  }), t
end
local function named(name) return setmetatable({}, {__tostring = function() return ask(name) end}) end
local function shuffled(n) local t = {} for i = 1, n do t[i] = i * 37 % 23 end return t end
local unpack, load_text = unpack or table.unpack, loadstring or load
"""

SCRIPTS = {
    "loops": (ALL, "for i = 1, 3 do for j = 0.5, 2 do local k = 0 while k < 2 do k = k + 1 print(i, j, k) end end end"),
    "open results": (ALL, "local function f(...) return ask(...) end print(select('#', f(f(1, nil, 3))), #{f(1, 2)})"),
    "upvalues": (
        ALL,
        """local fs = {}
        for i = 1, 3 do
          local n = i fs[i] = {function() n = n + ask(1) end, function() return n end} fs[i][1]() n = n * 2
        end
        for _, f in ipairs(fs) do f[1]() print(f[2]()) end""",
    ),
    "tail calls": (
        ALL,
        "local function f(n) if n == 0 then error(ask('x'), 2) end return f(n - 1) end print(pcall(f, 4))",
    ),
    "coroutines": (
        ALL,
        """local inner = coroutine.wrap(function(a) while true do a = coroutine.yield(ask(a) + 1) end end)
        local outer
        outer = coroutine.create(function(...)
          for i = 1, 3 do print(coroutine.status(outer), inner(i), coroutine.yield(...)) end
          error(named("done"))
        end)
        local unstarted = coroutine.create(function(...) return ... end)
        for i = 1, 5 do print(coroutine.resume(outer, i)) end
        print(coroutine.status(outer), coroutine.resume(unstarted, 1))
        print(pcall(coroutine.wrap(function() error(ask("e")) end)))""",
    ),
    "handlers": (
        ALL,
        """print(xpcall(function() for i = ask(1), {} do end end, function(e) return ask(e) .. "!" end))
        print(xpcall(function() local t = nil; return t.x end, function(e) print(pcall(ask, e)) return 1 end))""",
    ),
    "errors in library work": (
        ALL,
        """print(xpcall(function() return table.concat({{}}, 1) end, function(e) return ask(e) end))
        local co = coroutine.create(function() ("x"):gsub(".", function() return {} end) end)
        print(coroutine.resume(co)) print(ask(coroutine.status(co)))""",
    ),
    "methods": (
        ALL,
        """object = setmetatable({}, {__index = function() return ask(function(self) return self == object end) end})
        print(object:method())""",
    ),
    "metamethods": (
        ALL,
        """local mt = {}
        for _, event in ipairs{"add", "unm", "concat", "len", "eq", "lt", "index", "newindex", "call"} do
          mt["__" .. event] = function() return ask(event, "surplus") end
        end
        local a, b = setmetatable({}, mt), setmetatable({}, mt)
        a.x = 1
        print(a + 1, -a, "x" .. "y" .. a .. "z", #a, a == b, a < b, a.x, a(), "1" + a)
        print(pcall(function() return a <= b end))""",
    ),
    "traversals": (
        ALL,
        """local t = {10, 20, x = 1, y = 2, z = 3, [2.5] = 4, [true] = 5}
        for k, v in pairs(t) do t[k] = nil print(ask(k), v) end
        for i = 1, 30 do t["k" .. i] = i t["k" .. i - 2] = nil end
        t.y, t.x = 1, 2
        for k in pairs(t) do print(k) end""",
    ),
    "custom traversals": (
        MODERN,
        """for i, v in ipairs((proxy{4, 5})) do print(i, v) end
        for k in pairs(setmetatable({}, {__pairs = function() return next, ask({7}) end})) do print(k) end
        for p, c in utf8.codes("aé€") do print(ask(p), c) end""",
    ),
    "text": (
        ALL,
        """print(named("a"), 1, named("b"))
        print(tostring(named("c")), pcall(string.format, "%5s %q %s", named("d"), "x", named("e")))""",
    ),
    "gsub": (
        ALL,
        """print(("one two three"):gsub("(%a)(%a*)", function(a, b) return ask(b .. a) end))
        print(("abc"):gsub("%w*", ask), ("abcd"):gsub("()", ask, 3), ("aab"):gsub("^a", ask))
        print(("$a $b $c"):gsub("%$(%w)", (proxy{a = 1, c = "x"})))
        print((("word" .. (" "):rep(400)):rep(24):gsub("%a+", function(w) return ask(#w) end)))""",
    ),
    "gmatch": (
        ALL,
        """for a, b in ("a=1, b=2"):gmatch("(%w)=()") do print(ask(a), b) end
        for w in ("word" .. (" "):rep(100)):rep(14):gmatch("%a+") do print(ask(w)) end""",
    ),
    "sort": (
        ALL,
        """local t = shuffled(14)
        table.sort(t, function(a, b) return ask(a > b) end) print(unpack(t))
        print(pcall(table.sort, shuffled(6), function(a, b) return ask(true) end))
        local mt = {__lt = function(a, b) return ask(a[1] < b[1]) end}
        for i, v in ipairs(shuffled(5)) do t[i] = setmetatable({v}, mt) end
        t = {unpack(t, 1, 5)} table.sort(t) print(t[1][1], t[5][1])""",
    ),
    "sort by indexing": (
        MODERN,
        "local p, t = proxy(shuffled(7)) table.sort(p, function(a, b) return a < b end) print(unpack(t))",
    ),
    "table by indexing": (
        MODERN,
        """local p, t = proxy{1, 2, 3}
        table.insert(p, 2, "x") table.insert(p, "y") print(table.remove(p, 1), table.concat(p, "-"), table.unpack(p))
        local q = proxy(t) getmetatable(q).__eq = function() return ask(true) end
        table.move(p, 1, 3, 2, q) print(unpack(t))""",
    ),
    "extremes": (MODERN, "local a = setmetatable({}, {__lt = function() return ask(1) end}) print(math.max(1, a, 2))"),
    "foreach": (("5.1",), "table.foreach({5, x = 6}, function(...) print(ask(...)) end) table.foreachi({7, 8}, print)"),
    "load": (
        ALL,
        """local pieces, n = {"return ", "1 + ", "..."}, 0
        print(load(function() n = n + 1 return ask(pieces[n]) end)(2))
        package.decoder = function(text) return (ask(text):gsub("X", "return")) end
        print(load_text("X 5")())""",
    ),
    "require": (
        ALL,
        """package.preload.a = function(name) return {ask(name), require("b")} end
        package.preload.b = function(name) package.loaded[name] = ask(2) end
        setmetatable(package.preload, {__index = function(_, name) return ask(name) == "c" and ask or nil end})
        setmetatable(package.loaded, {__index = function() ask() end, __newindex = function(...) ask() rawset(...) end})
        print(require("a")[2], require("c"), pcall(require, "d"))""",
    ),
    "module": (
        ("5.1",),
        """local print, ask = print, ask
        setmetatable(_G, {__newindex = function(...) ask() rawset(...) end})
        package.seeall(setmetatable({}, (proxy{})))
        module("a.b", function(m) print(ask(m._NAME)) end, package.seeall) print(_PACKAGE)""",
    ),
    "os.time": (ALL, "local p, t = proxy{year = 2000, month = 14, day = 1} print(os.time(p) > 0, t.month)"),
    "close": (
        ("5.4",),
        """local function guard(name) return setmetatable({}, {__close = function(_, e) print(ask(name), e) end}) end
        local function f(...) local a <close> = guard("a") local b <close> = guard("b") return ask(...) end
        print(f(1, 2))
        print(pcall(function() local c <close> = guard("c") local d <close> = guard("d") error("x") end))
        local co = coroutine.create(function() local e <close> = guard("e") coroutine.yield() end)
        coroutine.resume(co) print(coroutine.close(co))
        for i = math.mininteger, math.mininteger + 1 do for _ in next, {1}, nil, guard("f") do print(i) end end""",
    ),
    "finalizers": (
        ALL,
        """local function watched(name)
          local function report() print(name) end
          if not newproxy then return setmetatable({}, {__gc = report}) end
          local p = newproxy(true) getmetatable(p).__gc = report return newproxy(p) and p
        end
        local weak, kept = setmetatable({}, {__mode = "v"}), {}
        local function fill() for i = 1, 3 do weak[i] = watched(i) end kept[1] = weak[2] end
        fill() ask() collectgarbage() collectgarbage() print(weak[1], weak[2] == kept[1], weak[3])""",
    ),
    "random": (ALL, "math.randomseed(7) for i = 1, 4 do print(math.random(1000)) end"),
    "modules": (
        ALL,
        """cjson.encode_number_precision(3)
        local t = cjson.decode('[null, 1.23456]') ask()
        print(t[1] == cjson.null, cjson.encode{t, cjson.empty_array}, require("cjson.safe").decode("?"))
        print(unpack(concurrent.all{function() return ask(1) end, function() return ask(2) end}))""",
    ),
    "long work": (
        ALL,
        """local s = ("a"):rep(12) .. "cab"
        print(s:find("a-a-a-b"), pcall(s.gsub, s, "a-a-a-b", "%2"))
        local t = {} for i = 1, 3 do t = {unpack(t, 1, 2500)} end
        print(load_text(("x = 1 "):rep(300) .. "return x")())""",
    ),
}
TRUSTED_SCRIPTS = {
    "hooks": (
        ALL,
        """local lines = {}
        debug.sethook(function(_, line) lines[#lines + 1] = line or 0 end, "l", 5)
        for i = 1, 3 do
          ask(i)
        end
        debug.sethook() print(unpack(lines))""",
    ),
    "debug": (
        MODERN,
        """local a, b = 1, 2
        local function f() return a end
        local function g() b = b + 1 end
        local id = debug.upvalueid(g, 1) debug.upvaluejoin(f, 1, g, 1)
        debug.setmetatable(1, {__index = function(n) return ask(n) end})
        for i = 1, 3 do g() print(f(), (5).x, id == debug.upvalueid(f, 1)) end""",
    ),
    "files": (
        ALL,
        """io.write(ask("a"), "\\n") io.stdout:write(select(2, pcall(used_up)), "\\n")""",
    ),
    "searching files": (
        ALL,
        """local paths = {path = FOLDER .. "/?.lua", cpath = FOLDER .. "/?.so"}
        package.path, package.cpath = nil
        setmetatable(package, {__index = function(_, name) return ask(paths[name]) end})
        package.decoder = function(text) return ask(text) end
        print(require("found"), dofile(FOLDER .. "/found.lua"), pcall(require, "lost.inside"))
        setmetatable(_G, {__newindex = function(...) ask() rawset(...) end})
        print(require("lfs").attributes(FOLDER, "mode"))""",
    ),
    "term": (
        ALL,
        """package.path = ""
        local term = require("term")
        print(term.colors.red(named("x")), term.colors.blue .. named("y")) term.cursor.goup(1)""",
    ),
}


def cases(scripts):
    return [(name, version) for name, (versions, _) in scripts.items() for version in versions]


def assert_undisturbed(source, move, **options):
    expected = outcome_of(PRELUDE + source, **options)
    assert expected[0] and expected[1] is None
    assert outcome_of(PRELUDE + source, move, steps=1, **options) == expected


@pytest.mark.parametrize("move", ["snapshot", "fork"])
@pytest.mark.parametrize(("name", "version"), cases(SCRIPTS))
def test_in_a_sandbox(name, version, move):
    assert_undisturbed(SCRIPTS[name][1], move, version=version, modules=["cjson", "concurrent"], jit="always")


@pytest.mark.parametrize("name", ["traversals", "sort", "finalizers", "coroutines"])
@pytest.mark.parametrize("version", ["5.1", "5.3"])
def test_with_a_hash_seed(name, version):
    assert_undisturbed(SCRIPTS[name][1], "snapshot", version=version, hash_seed=5)


@pytest.mark.parametrize(("name", "version"), cases(TRUSTED_SCRIPTS))
def test_in_a_trusted_state(name, version, tmp_path):
    (tmp_path / "found.lua").write_text("return ask('found')")

    def prepare(lua):
        lua.execute("FOLDER = ... used_up = io.lines(FOLDER .. '/found.lua') while used_up() do end", str(tmp_path))

    assert_undisturbed(TRUSTED_SCRIPTS[name][1], "snapshot", version=version, trusted=True, prepare=prepare)
