import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError

# Each is run with a small n, which must finish, and a huge one, which must be stopped.
WORK = {
    "for": "for i = 1, n do end",
    "while": "local i = 0 while i < n do i = i + 1 end",
    "goto": "local i = 0 ::again:: i = i + 1 if i < n then goto again end",
    "tail calls": "local function f(i) if i > 0 then return f(i - 1) end end f(n)",
    "pcall": "for i = 1, 2 do pcall(function() for i = 1, n do end end) end",
    "xpcall handler": "xpcall(error, function() for i = 1, n do end end)",
    "coroutine": "coroutine.resume(coroutine.create(function() for i = 1, n do end end))",
    "finalizer": "setmetatable({}, {__gc = function() for i = 1, n do end end}) pcall(collectgarbage)",
    "pattern": "('a'):rep(math.min(n, 3000)):find('.-.-.-.-b')",
    "move": "table.move({}, 1, n, 2)",
    "load": "local i = 0 load(function() i = i + 1 return i < n and ' ' or nil end)",
    "sort": "table.sort(setmetatable({}, {__len = function() return math.min(n, 1 << 30) end, __index = rawlen}))",
    "metamethod chain": "local t = {} for i = 1, 50 do t = setmetatable({}, {__index = t}) end "
    "for i = 1, n do local _ = t.x end",
}
DATA = {
    "array": "local t = {} for i = 1, n do t[i] = i end",
    "hash": "local t = {} for i = 1, n do t[-i] = true end",
    "list": "local t for i = 1, n do t = {t} end",
    "closures": "local f for i = 1, n do local g = f f = function() return g end end",
    "coroutines": "local t = {} for i = 1, n do t[i] = coroutine.create(print) end",
    "doubling": "local s = 'x' for i = 1, n do s = s .. s end",
    "recursion": "local function f(i) return i > 0 and 1 + f(i - 1) or 0 end f(n)",
    "rep": "pcall(string.rep, 'x', math.min(n, 1 << 30))",
    "concat": "local t, s = {}, ('x'):rep(1e4) for i = 1, math.min(n, 1e3) do t[i] = s end table.concat(t)",
    "format": "local s = ('x'):rep(math.min(n, 3e5)) s = ('%s%s%s%s%s%s'):format(s, s, s, s, s, s)",
    "pack": "string.pack('c' .. math.min(n, 1 << 30), '')",
    "gsub": "local s = ('x'):rep(math.min(n, 1e4)) s:gsub('.', s)",
    "load": "load(('x = 1 '):rep(math.min(n, 1e5)))",
    "callback results": "local t = {} for i = 1, n do t[i] = fetch() end",
}
PAIRS = [
    *(pytest.param("steps", 20_000, source, id=f"steps-{name}") for name, source in WORK.items()),
    *(pytest.param("seconds", 0.03, source, id=f"seconds-{name}") for name, source in WORK.items()),
    *(pytest.param("memory", 1 << 19, source, id=f"memory-{name}") for name, source in DATA.items()),
]


def assert_stopped(limit, action, *arguments):
    with pytest.raises(LimitExceeded) as caught:
        action(*arguments)
    assert caught.value.limit == limit


@pytest.mark.parametrize(("limit", "amount", "source"), PAIRS)
def test_small_work_finishes_and_large_work_is_stopped(jit, limit, amount, source):
    # Time is the one limit that a busy machine could make a small script reach.
    generous = Limits(**{limit: 60 if limit == "seconds" else amount})
    lua = Lua(jit=jit, limits=generous)
    lua.globals["fetch"] = lambda: {"text": "x" * 100}
    script = lua.load(f"local n = ... {source} return 'finished'")
    assert script(3) == "finished"
    lua.limits = Limits(**{limit: amount})
    assert_stopped(limit, script, 1 << 50)
    lua.limits = generous
    assert script(3) == "finished"


@pytest.mark.parametrize("source", [*WORK.values(), *DATA.values()])
def test_every_jit_mode_counts_the_same_steps(source):
    if "collectgarbage" in source:
        source = "pcall(error) if n < 0 then t = {" + "function() end, " * 8 + "} end collectgarbage()"
    counts = set()
    for jit in ("off", "auto", "always"):
        lua = Lua(jit=jit)
        lua.globals["fetch"] = lambda: {"text": "x" * 100}
        script = lua.load(f"local n = ... for round = 1, 30 do {source} end")
        for _ in range(2):
            script(8)
            counts.add(lua.steps)
    assert len(counts) == 1


@pytest.mark.parametrize("request_", ["collectgarbage()", "collectgarbage('step', 1 << 20)"])
@pytest.mark.parametrize("key", ["i", "-i"])
def test_a_collection_is_charged_for_the_entries_that_it_reads(key, request_):
    lua = Lua()
    lua.execute(f"t = {{}} for i = 1, 20000 do t[{key}] = i end")
    lua.execute(request_)
    assert lua.steps > 5000


@pytest.mark.parametrize(
    "work",
    [
        "math.abs(s)",
        "math.tointeger(s)",
        "('%d'):format(s)",
        "local _ = s + 1",
        "for i = s, 0 do end",
        "load(s, 'name')",
        "load('', 'name', s)",
    ],
)
def test_reading_a_long_string_is_charged_alike_in_every_mode(work):
    counts = set()
    for jit in ("off", "auto", "always"):
        lua = Lua(jit=jit)
        lua.globals["s"] = " " * 6400 + "1"
        lua.load(f"for round = 1, 200 do {work} end")()
        counts.add(lua.steps)
    assert len(counts) == 1
    assert counts.pop() > 200 * 100


FILLED = "t = {first = 1} for i = 1, 5000 do t[KEY] = i end"
HOLLOW_ARRAY, HOLLOW_HASH = (f"{FILLED} for i = 1, 4999 do t[KEY] = nil end".replace("KEY", key) for key in ("i", "-i"))
# The default layout passes over the nils at the start of an array at the speed of C.
LONG_HOLLOW_ARRAY = HOLLOW_ARRAY.replace("5000", "70000").replace("4999", "69999")


@pytest.mark.parametrize(
    ("setup", "work", "hash_seed"),
    [
        (LONG_HOLLOW_ARRAY, "next(t)", None),
        (HOLLOW_ARRAY, "next(t)", 7),
        (LONG_HOLLOW_ARRAY, "for _ in pairs(t) do end", None),
        (HOLLOW_HASH, "next(t, 'first')", None),
        (HOLLOW_HASH, "for _ in pairs(t) do end", None),
        (HOLLOW_HASH, "for _ in pairs(t) do end", 7),
        (HOLLOW_ARRAY + " t[5000] = nil", "t[4990], t[3] = 1, nil _ = #t t[4990], t[3] = nil, 1 _ = #t", None),
    ],
)
def test_the_clock_is_read_after_each_long_pass_over_a_table(jit, setup, work, hash_seed, monkeypatch):
    lua = Lua(jit=jit, hash_seed=hash_seed)
    lua.execute(setup)
    script = lua.load(f"for n = 1, 200 do {work} end")
    readings = []
    monkeypatch.setattr("moonlet.runtime.limits.meter.monotonic", lambda: readings.append(None) or 0.0)
    script()
    assert len(readings) > 190


def test_a_step_is_a_call_or_an_iteration_and_the_limit_is_exact(jit):
    lua = Lua(jit=jit, limits=Limits(steps=2001))
    script = lua.load("local function f() end for i = 1, ... do f() end")
    for _ in range(3):
        script(1000)
        assert lua.globals["_VERSION"] and len(lua.globals)
        assert lua.steps == 2001
    lua.limits = Limits(steps=2000)
    assert_stopped("steps", script, 1000)


def test_garbage_does_not_count(jit):
    lua = Lua(jit=jit, limits=Limits(memory=1 << 20))
    assert lua.execute("for i = 1, 3000 do local t = {('x'):rep(5000)} t.self = t end return 1") == 1


def test_a_state_over_its_memory_limit_can_recover_but_not_grow(jit):
    lua = Lua(jit=jit, limits=Limits(memory=1 << 19))
    grow = lua.load("t = t or {} while true do t[#t + 1] = ('x'):rep(1000) end")
    assert_stopped("memory", grow)
    assert lua.eval("1 + 1") == 2
    for _ in range(30):
        assert_stopped("memory", grow)
    assert len(lua.globals["t"]) < 1100
    del lua.globals["t"]
    assert lua.eval("#('x'):rep(1e5)") == 100_000


def test_memory_is_limited_across_calls_that_have_no_loop(jit):
    lua = Lua(jit=jit, limits=Limits(memory=1 << 18))
    append = lua.execute("local t = {} return function(s) t[#t + 1] = s end")
    assert_stopped("memory", lambda: [append(str(index)) for index in range(100_000)])


@pytest.mark.parametrize(
    ("limits", "source"),
    [(Limits(steps=5000), "while true do end"), (Limits(memory=1 << 19), "local s = ('x'):rep(1e8)")],
)
def test_a_callback_shares_the_limits_and_cannot_swallow_them(jit, limits, source):
    lua = Lua(jit=jit, limits=limits)

    def swallow():
        with pytest.raises(LimitExceeded):
            lua.execute(source)

    for callback in (swallow, lambda: lua.execute(source)):
        with pytest.raises(LimitExceeded):
            lua.load("pcall(...) went_on = true")(callback)
    assert "went_on" not in lua.globals


def test_calls_from_callbacks_add_up(jit):
    lua = Lua(jit=jit, limits=Limits(steps=5000))
    work = lua.load("for i = 1, 1000 do end")
    assert_stopped("steps", lua.execute, "for i = 1, 10 do (...)() end", lambda: work())


def test_the_clock_is_read_after_every_callback(jit, clock):
    lua = Lua(jit=jit, limits=Limits(seconds=0.05))
    naps = []
    assert_stopped("seconds", lua.load("while true do (...)() end"), lambda: naps.append(clock.advance(0.03)))
    assert len(naps) == 2


def test_another_states_limit_is_an_ordinary_error(lua):
    inner = Lua(limits=Limits(steps=1000))
    assert lua.eval("pcall(...)", lambda: inner.execute("while true do end")) == (False, "limit exceeded: steps")


def test_handles_and_errors_are_under_the_limits(jit):
    lua = Lua(jit=jit, limits=Limits(steps=5000))
    lua.execute("function spin() while true do end end")
    trap = lua.eval("setmetatable({}, {__index = spin, __newindex = spin, __tostring = spin})")
    assert_stopped("steps", trap.get, "x")
    assert_stopped("steps", trap.__setitem__, "x", 1)
    assert_stopped("steps", lua.execute, "error(...)", trap)
    assert_stopped("steps", next, lua.eval("coroutine.create(spin)"))


def test_conversion_is_under_the_limits():
    lua = Lua()
    large = lua.eval("...", list(range(10_000)))
    lua.limits = Limits(steps=5000)
    assert lua.eval("...", list(range(100))).to_python() == list(range(100))
    assert_stopped("steps", large.to_python)
    assert_stopped("steps", lua.eval, "...", list(range(10_000)))
    lua.limits = Limits(memory=1 << 20)
    assert_stopped("memory", lua.eval, "...", [{"a": index} for index in range(50_000)])


def test_results_that_repeat_themselves_stay_small():
    lua = Lua(limits=Limits(steps=100_000, memory=1 << 20))
    tree = lua.execute("local t = {} for i = 1, 100 do t = {t, t} end return t").to_python()
    assert tree[0] is tree[1]
    table = lua.execute("local t, s = {}, ('é'):rep(1e5) for i = 1, 1000 do t[i] = s end return t")
    for strings in (table.to_python(), lua.eval("table.unpack(...)", table)):
        assert len(set(map(id, strings))) == 1


def test_limits_cannot_change_under_a_running_script(lua):
    with pytest.raises(LuaError, match="running"):
        lua.execute("(...)()", lambda: setattr(lua, "limits", Limits()))


@pytest.mark.parametrize("options", [{"steps": 0}, {"seconds": -1}, {"seconds": float("nan")}, {"memory": "1M"}])
def test_bad_limits_are_refused(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Limits(**options)


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
@pytest.mark.parametrize(
    "use",
    [
        "(unpack or table.unpack)(t, 1, 12)",
        "(unpack or table.unpack)(setmetatable(t, {__index = {}}), 1, 12)",
        "if table.move then table.move({1, 2}, 1, 2, 13, t) end",
    ],
)
def test_the_steps_do_not_depend_on_nils_at_the_end_of_an_array(version, use):
    """The tiers trim those at different times."""
    lua, counts = Lua(version=version), []
    for ending in ("", "nil"):
        lua.load(f"local t = {{{'0, ' * 11}{ending}}} {use}")()
        counts.append(lua.steps)
    assert counts[0] == counts[1]
