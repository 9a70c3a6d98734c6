"""Native code gives the host all that the other tiers do."""

import asyncio
import gc
import signal
import subprocess
import sys
import threading

import pytest
from jit.native.hosting import eager, native_code, state_of
from oracle import assert_same_as_lua

from moonlet import Limits, Lua, LuaError
from moonlet.dialects import VERSIONS

pytestmark = pytest.mark.native

FOR_EVER = {
    "a loop": "local n = 0 while true do n = n + 1 end",
    "recursion": "local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(99)",
    "tail calls": "t = {} for i = 0, 2 do t[i] = load('local n = ... return t[n % 3](n + 1)') end t[0](0)",
}
for_ever = pytest.mark.parametrize("source", FOR_EVER.values(), ids=FOR_EVER)

MIXED_WORK = """
    local function double(x) return 2 * x end
    local each = { double, function(x) return x + 1 end }
    for i = 1, math.huge do
      progress = each[i % 2 + 1](math.abs(double(i)))
      if i % 900 == 0 then progress = #("x"):rep(i // 4) end
    end"""


@pytest.mark.parametrize("has_long_string", [False, True])
def test_a_limit_stops_a_script_at_the_same_step(has_long_string):
    places = []
    for lua in (Lua(jit="off"), eager()):
        run, reached = lua.load(MIXED_WORK), []
        for steps in (*range(30, 40), 251, 252, 503, 8283, 8284, 8535, 50_000, 50_001):
            if has_long_string and steps == 251:
                lua.execute("long = ('x'):rep(3e6)")
            lua.limits = Limits(steps=steps)
            with pytest.raises(Exception, match="steps") as stopped:
                run()
            lua.limits = Limits()
            reached.append((lua.globals["progress"], str(stopped.value)))
        places.append(reached)
    assert native_code(lua)
    assert places[0] == places[1]


def start_when_native(lua, action):
    def watch():
        while not state_of(lua).jit.nodes_compiled:
            stopping.wait(0.005)
        stopping.wait(0.02)
        action()

    stopping = threading.Event()
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    return watcher


@for_ever
def test_another_thread_gets_its_turn_and_can_cancel(source):
    lua = eager()
    watcher = start_when_native(lua, lua.cancel)
    with pytest.raises(Exception, match="cancel"):
        lua.execute(source)
    watcher.join()
    assert native_code(lua)


@pytest.fixture
def interruptible():
    """A shell starts its background jobs with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()  # Python would drop the exception in a callback of its collector, and Hypothesis has one.
    yield
    gc.enable()
    signal.signal(signal.SIGINT, previous)


@for_ever
def test_a_signal_handler_runs_and_its_exception_reaches_the_host(source, interruptible):
    lua = eager(limits=Limits(seconds=60))  # In case the exception is lost.
    watcher = start_when_native(lua, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        lua.execute(f"pcall(function() {source} end)")
    watcher.join()
    assert lua.eval("1 + 1") == 2


@for_ever
def test_control_c_stops_the_command_where_no_steps_are_counted(source):
    command = [sys.executable, "-m", "moonlet", "--jit=native-always", "-e", f"print() io.stdout:flush() {source}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        threading.Event().wait(0.3)
        process.send_signal(signal.SIGINT)
        assert "interrupted!" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("work", ["slow()", "if a < b then break end", "if a == b then break end"])
def test_slow_work_is_followed_by_a_reading_of_the_clock(work, monkeypatch):
    readings = []
    monkeypatch.setattr("moonlet.runtime.limits.meter.monotonic", lambda: readings.append(0) or 0.0)
    lua = eager()
    lua.globals["slow"] = lambda: None
    lua.execute(f"local a, b = ('x'):rep(60000) .. 'b', ('x'):rep(60000) .. 'a' for i = 1, 20000 do {work} end")
    assert native_code(lua)
    assert len(readings) > 20000 // 300


def test_quick_steps_read_the_clock_less_often(monkeypatch):
    readings = []
    monkeypatch.setattr("moonlet.runtime.limits.meter.monotonic", lambda: readings.append(0) or 0.0)
    eager().execute("for i = 1, 1000000 do end")
    assert 100 < len(readings) < 200


def test_an_await_unwinds_native_frames():
    async def fetch(n):
        await asyncio.sleep(0)
        return n

    lua = eager()
    lua.globals["fetch"] = fetch
    source = """
        local function down(n, x) if n == 0 then return x > 8 and fetch(x) or x end return 0.5 + down(n - 1, x) end
        local sum = 0 for i = 1, 12 do sum = sum + down(300, i) end return sum"""
    assert asyncio.run(lua.execute_async(source)) == 12 * 150 + 78
    assert native_code(lua)


def test_a_task_that_is_paused_in_native_code_is_saved_and_goes_on():
    source = """
        local function down(n, x) if n == 0 then return x end local t = { n + 0.5 } return down(n - 1, x) + t[1] end
        local sum = 0 for i = 1, 300 do sum = sum + down(40, i) end return sum"""
    whole = Lua(jit="off").load(source).start()
    whole.run()
    lua = eager()
    task = lua.load(source).start()
    task.run(steps=3000)
    assert native_code(lua)
    while task.status == "paused":
        lua = Lua.restore(lua.snapshot(), jit="native-always")
        (task,) = lua.tasks
        task.run(steps=3001)
    assert (task.result, task.steps) == (whole.result, whole.steps)


def test_a_profile_has_the_native_callers_of_a_callback():
    from moonlet.profiler.names import Names
    from moonlet.profiler.stacks import read_stack

    lua, stacks, names = eager(), [], Names(str)
    lua.globals["look"] = lambda: stacks.append(read_stack(state_of(lua), sys._getframe(), 0.5))
    lua.execute("""
        local function down(n)
          if n == 0 then look() return end
          down(n - 1)
        end
        for _ = 1, 9 do down(20) end""")
    assert native_code(lua)
    lines = [[position[1] for position in map(names.position_of, stack) if position] for stack in stacks]
    assert lines[-1][-22:] == [3, *[4] * 20, 6]


@pytest.mark.parametrize("version", VERSIONS)
def test_deep_native_stacks_have_the_tracebacks_and_limits_of_lua(version):
    source = """
        local function down(n, f) if n == 0 then return (f()) end return 1 + down(n - 1, f) end
        local function tail(n, f) if n == 0 then return (f()) end return (n % 2 == 0 and tail or _G.tail)(n - 1, f) end
        function _G.tail(n, f) return tail(n, f) end
        for _, depth in ipairs { 3, 3, 3, 40, 5000 } do
          print(down(depth, function() return debug.getinfo(depth + 2, "l").currentline end))
          print(select(2, pcall(down, depth, function() error("deep", depth + 1) end)))
          print(tail(depth, function() return debug.getinfo(3, "S").what .. debug.getinfo(3, "l").currentline end))
        end
        print(down(15000, function() return 0 end))
        print((select(2, pcall(down, -1)):match("stack overflow")))
        local endless = setmetatable({}, {})
        getmetatable(endless).__index = function(t, k) if k == 0 then return 0 end return t[k - 1] + 1 end
        print(endless[50], endless[50])
        print((select(2, pcall(function() return endless[-1] end)):match("stack overflow")))"""
    assert_same_as_lua(source, ["native", "native-eager"], version)


def test_recursion_stops_at_the_same_depth_as_in_the_interpreter():
    source = "local n = 0 local function f() n = n + 1 return 1 + f() end pcall(f) return n"
    assert abs(eager().execute(source) - Lua(jit="off").execute(source)) <= 2


@pytest.mark.parametrize("kilobytes", [64, 128, 512])
def test_deep_recursion_fits_a_small_thread(kilobytes):
    program = f"""
import threading, moonlet
lua = moonlet.Lua(jit="native-always")
down = lua.execute("local function down(n) if n == 0 then return 0 end return 1 + down(n - 1) end down(1) return down")
threading.stack_size({kilobytes} * 1024)
thread = threading.Thread(target=lambda: print(down(60000), lua.eval("1 + 1")))
thread.start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("60000 2\n", "")


def test_states_run_native_code_in_several_threads():
    source = "local t = {} for i = 1, 200000 do t[i % 100 + 1] = { i + ... } end return t[1][1]"
    results = {}
    threads = [threading.Thread(target=lambda n=n: results.update({n: eager().execute(source, n)})) for n in range(4)]
    for method in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            method(thread)
    assert results == {n: 200000 + n for n in range(4)}


def test_an_error_has_the_traceback_of_the_interpreter():
    source = """
        local function inner(t) return t.x + 1 end
        local function outer(t) local y = (t.f or inner)(t) return y end
        for i = 1, 10 do outer { x = i < 10 and i or nil } end"""
    errors = []
    for lua in (Lua(jit="off"), eager()):
        with pytest.raises(LuaError) as raised:
            lua.execute(source)
        errors.append((str(raised.value), raised.value.traceback))
    assert errors[0] == errors[1]


def test_code_memory_goes_with_its_state():
    from moonlet.jit.native.machine import MACHINE

    gc.collect()
    before, lua = len(MACHINE.libraries), eager()
    lua.execute("function f(x) return x + 1 end for i = 1, 9 do f(i) end")
    assert len(MACHINE.libraries) > before
    del lua
    gc.collect()
    assert len(MACHINE.libraries) == before


def test_code_that_is_dropped_while_it_runs_is_not_freed():
    lua = eager()
    lua.globals["drop"] = lambda: state_of(lua).jit.discard() or gc.collect()
    source = """
        local function f(n, drops) if n == 0 then if drops then drop() end return 0 end return f(n - 1, drops) + 1 end
        local sum = 0 for i = 1, 20 do sum = sum + f(30, i % 4 == 0) end return sum"""
    assert lua.execute(source) == 600


def test_a_finalizer_may_call_code_that_has_just_been_freed():
    class Owner:
        def __del__(self):
            results.append(self.function(1))

    results, lua = [], eager()
    function = lua.execute("local function f(x) return x + 1 end for i = 1, 9 do f(i) end return f")
    assert native_code(lua)
    owner = Owner()  # It is the younger, so it is finalized last.
    owner.function, owner.cycle = function, owner
    del lua, function, owner
    gc.collect()
    assert results == [2]
