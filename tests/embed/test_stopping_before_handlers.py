"""A 5.4 script that is stopped runs none of its pending `__close` handlers, then or later."""

import asyncio
import contextlib

import pytest

from moonlet import Cancelled, LimitExceeded, Limits, Lua

# `stop()` is reached with handlers pending in each of these places. Every coroutine is kept, to be closed later.
PRELUDE = """
    threads = {}
    local function closer(f) return setmetatable({}, {__close = f}) end
    local pending = closer(note)
    local function hold(f, ...) local held <close> = pending return f(...) end
    local function keep() threads[#threads + 1] = coroutine.running() end
    local function run(f, ...) return coroutine.resume(coroutine.create(function(...) keep() hold(f, ...) end), ...) end
    local function fail() local a <close> = pending local b <close> = closer(stop) error("first") end
"""
PLACES = {
    "function": "hold(stop)",
    "loop": "for _ in stop, nil, nil, pending do end",
    "pcall": "hold(pcall, hold, stop)",
    "message handler": "xpcall(hold, stop, error)",
    "coroutines": "hold(run, run, stop)",
    "wrap": "hold(coroutine.wrap(function() keep() hold(stop) end))",
    "hot coroutine": "local step = coroutine.wrap(function() keep() local held <close> = pending "
    "for i = 1, 400 do coroutine.yield() end stop() end) while true do step() end",
    "handler": "local a <close> = pending local b <close> = closer(stop)",
    "handler after an error": "hold(pcall, fail)",
    "handler in a failing wrap": "hold(coroutine.wrap(function() keep() fail() end))",
    "handler under coroutine.close": "run(fail) hold(coroutine.close, threads[1])",
    "library callback": "hold(run, string.gsub, 'a', '.', function() hold(stop) end)",
    "host callback": "hold(run, apply, function() hold(stop) end)",
    "finalizer": "setmetatable({}, {__gc = function() hold(stop) end}) hold(run, collectgarbage)",
}
STOPS = {
    "steps": (Limits(steps=20_000), "while true do end", LimitExceeded),
    "memory": (Limits(memory=1 << 20), "string.rep('x', 1 << 30)", LimitExceeded),
    "cancel": (Limits(), "cancel() while true do end", Cancelled),
}


def new_lua(jit, stop, notes):
    lua = Lua(version="5.4", jit=jit)
    lua.globals.update(note=lambda *_: notes.append("closed"), cancel=lua.cancel, apply=lambda function: function())
    lua.execute(f"function stop() {stop} end")
    return lua


def close_everything(lua):
    lua.limits = Limits()
    lua.execute("for _, thread in ipairs(threads) do pcall(coroutine.close, thread) coroutine.resume(thread) end")
    lua.execute("threads = nil collectgarbage()")
    lua.close()


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("stop", STOPS)
def test_no_handler_runs_after_a_stop(jit, place, stop):
    notes = []
    limits, source, kind = STOPS[stop]
    lua = new_lua(jit, source, notes)
    lua.limits = limits
    with pytest.raises(kind):
        lua.execute(PRELUDE + PLACES[place])
    close_everything(lua)
    assert notes == []


@pytest.mark.parametrize("place", PLACES)
def test_handlers_run_after_an_error_in_the_same_place(place):
    notes = []
    lua = new_lua("off", "error('stop')", notes)
    lua.execute(f"{PRELUDE} pcall(function() {PLACES[place]} end)")
    close_everything(lua)
    assert notes


@pytest.mark.parametrize("place", [place for place in PLACES if place not in ("host callback", "finalizer")])
def test_no_handler_runs_after_a_task_is_cancelled_in_an_await(jit, place):
    async def wait():
        asyncio.current_task().cancel()
        await asyncio.Event().wait()

    notes = []
    lua = new_lua(jit, "wait()", notes)
    lua.globals["wait"] = wait
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(lua.execute_async(PRELUDE + PLACES[place]))
    close_everything(lua)
    assert notes == []


def test_a_stop_at_any_step_leaves_nothing_of_the_running_coroutines(jit):
    source = PRELUDE + "run(run, pcall, fail) run(fail) coroutine.close(threads[3]) done = true"
    for steps in range(1, 10_000):
        notes = []
        lua = new_lua(jit, "", notes)
        script = lua.load(source)
        lua.limits = Limits(steps=steps)
        with contextlib.suppress(LimitExceeded):
            script()
        lua.limits, before = Limits(), len(notes)
        # The third may have died of its own error, and then still has its variables.
        lua.execute("for i = 1, 2 do if threads and threads[i] then assert(coroutine.close(threads[i])) end end")
        assert len(notes) == before
        if lua.eval("done"):
            break
    assert steps > 20 and len(notes) == 5


def test_a_coroutine_that_was_suspended_keeps_its_handlers_for_coroutine_close(jit):
    notes = []
    lua = new_lua(jit, "cancel() while true do end", notes)
    with pytest.raises(Cancelled):
        lua.execute(PRELUDE + "run(coroutine.yield) run(coroutine.yield) stop()")
    lua.execute("coroutine.close(threads[1])")
    lua.close()
    assert notes == ["closed"]
