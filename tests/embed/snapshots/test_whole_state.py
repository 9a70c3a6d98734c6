"""What a snapshot or a fork holds, besides a running task."""

import inspect
import io
import os
import subprocess
import sys

import pytest
from saving import OBJECTS, ask, restored

from moonlet import LimitExceeded, Limits, Lua, LuaError


@pytest.fixture(params=[restored, Lua.fork])
def copy_of(request):
    return request.param


def test_the_copy_is_independent(copy_of):
    lua = Lua()
    lua.execute("""local n = 0
        function bump() n = n + 1 return n end function read() return n end
        t = {list = {1, 2}} t.self = t
        generator = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i) end end)
        bump() generator()""")
    copy = copy_of(lua)
    change = "table.insert(t.list, 3) string.shout = 1 return bump(), read(), generator(), #t.self.list"
    assert copy.execute(change) == (2, 2, 2, 3)
    assert lua.eval("string.shout, read()") == (None, 1)
    assert lua.execute(change) == (2, 2, 2, 3)


def test_every_kind_of_scalar_is_exact(copy_of):
    lua = Lua()
    lua.execute(r"t = {math.mininteger, math.maxinteger, -0.0, 1.0, 0/0, -1/0, '\0\255é', '', false, [2^70] = true}")
    show = "local s = '' for k, v in pairs(t) do s = s .. ('%s=%q '):format(k, tostring(v)) end return s"
    assert copy_of(lua).execute(show) == lua.execute(show)


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
def test_the_random_generator_goes_on_alike_even_if_unseeded(copy_of, version):
    lua = Lua(version=version)
    copy = copy_of(lua)
    assert (copy.version, copy.eval("math.random(), math.random()")) == (
        version,
        lua.eval("math.random(), math.random()"),
    )


@pytest.mark.parametrize("options", [{}, {"hash_seed": 3}, {"hash_seed": 3, "version": "5.1"}])
def test_keys_that_are_objects_keep_their_order_and_can_be_found(copy_of, options):
    lua = Lua(**options)
    lua.execute("""t = {}
        for i = 1, 40 do t[({{}, function() return i end, coroutine.create(function() end)})[i % 3 + 1]] = i end
        t[print] = 41
        for key, i in pairs(t) do if i % 4 == 0 then t[key] = nil end end""")
    copy = copy_of(copy_of(lua))
    show = "for i = 1, 50 do t[-i] = i end local s = '' for key in pairs(t) do s = s .. t[key] .. ' ' end return s"
    assert copy.execute(show) == lua.execute(show)


def test_finalizers_run_in_the_same_order(copy_of):
    lua = Lua(stdout=io.StringIO())
    lua.execute("""local mt, kept = {__gc = function(t) print(t[1]) end}, {{1}, {2}, {3}}
        setmetatable(kept[2], mt) setmetatable(kept[3], mt) setmetatable(kept[1], mt) _G.kept = kept""")
    output = io.StringIO()
    copy_of(lua, stdout=output).close()
    assert output.getvalue() == "1\n3\n2\n"


def test_collections_come_at_the_same_time(copy_of):
    lua = Lua()
    lua.execute(
        "collectgarbage('setpause', 150) weak = setmetatable({{}}, {__mode = 'v'}) for i = 1, 500 do local t = {} end"
    )
    copy = copy_of(lua)
    wait = "local n = 0 while weak[1] do n = n + 1 local t = {} end return n, collectgarbage('setpause', 0)"
    assert copy.execute(wait) == lua.execute(wait)


def test_a_traversal_goes_on_from_a_name_that_was_swept_out(copy_of):
    lua = Lua()
    lua.execute("""t = {a = 1, b = 2, c = 3} t.b = nil
        function after_b() return next(t, "b") end""")
    while "b" in (entries := lua.globals["t"]._value.hash):
        lua.execute("t[...] = 1 t[...] = nil", f"k{len(entries)}")
    assert copy_of(lua).eval("after_b()") == ("c", 3)


def test_environments_stay_apart(copy_of):
    lua = Lua()
    lua.add_module("counter", "return {n = 0}")
    lua.globals["mods"] = mods = [lua.environment({"name": name}) for name in "ab"]
    lua.execute("function string.who() return name end require('counter').n = 5", env=mods[0])
    copy = copy_of(lua)
    first, second = copy.globals["mods"].values()
    assert copy.eval("(''):who(), load('return name')(), require('counter').n", env=first) == ("a", "a", 5)
    assert copy.eval("('').who, load('return name')(), require('counter').n", env=second) == (None, "b", 0)
    assert copy.eval("require('counter').n", env=copy.environment()) == 0


def test_tasks_keep_their_order_their_requests_and_what_they_have_used(copy_of, clock):
    lua = Lua(limits=Limits(steps=1000))
    lua.globals["ask"] = ask
    lua.load("while true do end").start().run(steps=900)
    for source in ("t = {} ask(t, 1.5, 'é')", "return ask()", "return pcall(ask)"):
        lua.load(source).start().run()
    lua.tasks[1].name = "é"
    lua.tasks[2].answer(1, 2)
    lua.tasks[3].fail("no")
    copy = copy_of(lua)
    copy.limits = lua.limits
    runaway, waiting, answered, failed = copy.tasks
    assert (runaway.name, waiting.name) == (None, "é")
    assert waiting.request == (copy.globals["t"], 1.5, "é")
    assert [(task.run(), task.result) for task in (answered, failed)] == [("done", (1, 2)), ("done", (False, "no"))]
    with pytest.raises(LimitExceeded):
        runaway.run(steps=200)
    assert [task.status for task in lua.tasks] == ["paused", "waiting", "paused", "paused"]


def test_a_limit_that_library_work_reaches_in_a_snapshot_is_raised_by_the_next_run(copy_of):
    lua = Lua(limits=Limits(steps=20_000))
    lua.load("return (('a'):rep(1000)):find('.-.-.-.-b')").start().run(steps=100)
    for state in (copy_of(lua), lua):
        with pytest.raises(LimitExceeded, match="steps"):
            state.tasks[0].run()


def test_depth_needs_no_python_stack(copy_of):
    lua = Lua()
    lua.globals["ask"] = ask
    task = lua.load("""local list, f = nil, nil
        for i = 1, 20000 do local g = f list, f = {list}, function() return g end end
        local function down(n) if n == 0 then return ask() end return 1 + down(n - 1) end
        local depth = down(20000)
        while list do depth, list, f = depth + 1, list[1], f() end
        return depth""").start()
    task.run()
    (task,) = copy_of(lua).tasks
    task.answer(0)
    assert (task.run(), task.result) == ("done", 40000)


def test_heapsort_goes_on_where_it_was():
    adversary = """local n, frozen, candidate, value, t = 400, 0, nil, {}, {}
        for i = 1, n do t[i] = i end
        table.sort(t, function(a, b)
          if not value[a] and not value[b] then frozen = frozen + 1 value[a == candidate and a or b] = frozen end
          candidate = not value[a] and a or not value[b] and b or candidate
          return (value[a] or n) < (value[b] or n)
        end)
        return table.concat(t, " ")"""
    lua, whole = Lua(), Lua().load(adversary).start()
    whole.run()
    task = lua.load(adversary).start()
    while task.run(steps=97) != "done":
        (task,) = (lua := restored(lua)).tasks
    assert (task.result, task.steps) == (whole.result, whole.steps)


def test_it_restores_in_a_process_with_other_hashes():
    lua = Lua()
    lua.globals["ask"] = ask
    lua.load("local s = '' for k in pairs{a = 1, b = 2, c = 3} do s = s .. k .. ask() end return s").start().run()
    program = """import sys, moonlet
(task,) = moonlet.Lua.restore(sys.stdin.buffer.read(), objects={"ask": lambda: "."}, jit="always").tasks
task.answer("!"), task.run(), print(task.result)"""
    environment = os.environ | {"PYTHONHASHSEED": "77"}
    output = subprocess.check_output(
        [sys.executable, "-c", program], input=lua.snapshot(objects=OBJECTS), env=environment
    )
    assert output.strip() == b"a!b.c."


def test_a_fork_starts_with_the_compiled_code():
    lua = Lua(cache=False)
    lua.execute("function double(x) return x * 2 end for i = 1, 1000 do _G['double'](i) end")
    for i in range(1000):
        lua.globals["double"](i)
    double = lua.fork().globals["double"]
    assert double._value.routine.is_compiled
    assert double(21) == 42


def test_a_subclass_can_be_saved_and_sets_up_what_it_restores():
    class Game(Lua):
        def __init__(self, **options):
            super().__init__(**options)
            self.expose(range, attributes=["stop"])

    game, objects = Game(), {"levels": range(5)}
    game.globals.update(objects)
    assert Game.restore(game.snapshot(objects=objects), objects=objects).fork().eval("levels.stop") == 5


def test_a_fork_keeps_the_options_and_limits():
    lua = Lua(version="5.4", encoding=None, modules=["cjson"], limits=Limits(steps=500))
    copy = lua.fork()
    assert (copy.limits, copy.eval("cjson.encode{1}")) == (lua.limits, b"[1]")


@pytest.mark.parametrize("method", ["snapshot", "fork"])
def test_a_state_that_is_running_or_closed_is_refused(method):
    lua = Lua()
    lua.globals["save"] = getattr(lua, method)
    with pytest.raises(LuaError, match="while a call is under way"):
        lua.execute("save()")
    lua.close()
    with pytest.raises(LuaError, match="closed"):
        getattr(lua, method)()


def test_a_fork_gets_every_option():
    handled_apart = {"version", "modules", "limits", "trusted"}
    assert {*Lua()._options, *handled_apart} == {*inspect.signature(Lua).parameters}


def test_a_traversal_goes_on_from_a_cleared_key_after_a_collection(copy_of):
    lua = Lua()
    lua.globals["ask"] = ask
    lua.load("""local function new() local t = {} for i = 1, 3 do t["job" .. i] = i end return t end
        twin = new()
        local t, sum = new(), 0
        for k, v in pairs(t) do t[k] = nil if twin then ask() end twin = nil collectgarbage() sum = sum + v end
        return sum""").start().run()
    (task,) = copy_of(lua).tasks
    task.answer()
    assert (task.run(), task.result) == ("done", 6)


def test_an_error_that_waits_for_a_close_handler_keeps_its_place(copy_of):
    lua = Lua(version="5.4")
    lua.globals["ask"] = ask
    source = """local c <close> = setmetatable({}, {__close = function() ask() end})
        local function add(alpha) return alpah + 1 end
        string.gsub("x", ".", add)"""
    lua.load(source, name="job").start().run()
    errors = []
    for (task,) in (copy_of(copy_of(lua)).tasks, lua.tasks):
        task.answer()
        with pytest.raises(LuaError) as caught:
            task.run()
        errors.append(vars(caught.value))
    assert errors[0] == errors[1]
    assert errors[0]["line"] == 2 and "alpha" in errors[0]["hint"]


def test_a_fork_raises_the_very_exception_that_a_task_was_failed_with():
    lua = Lua()
    task = lua.load("(...)()").start(ask)
    task.run()
    task.fail(KeyError("k"))
    with pytest.raises(KeyError):
        lua.fork().tasks[0].run()
