"""Hooks under limits, and what remembering names or traced code must not change. Events are in programs/debug/."""

import pytest

from moonlet import LimitExceeded, Limits, Lua

JIT_MODES = ("off", "auto", "always")
PADDING = "local unused " + "unused = 1 " * 60
BUSY = "local function same(x) return x end for i = 1, 200 do same(math.abs(i)) end"


@pytest.mark.parametrize(
    "source",
    [
        *(
            f"debug.sethook(function() debug.getinfo(2, 'l') end, {events}) {BUSY} debug.sethook()"
            for events in ("'l'", "'cr'", "'', 3")
        ),
        f"{PADDING} local function f() debug.getinfo(1) end for i = 1, 200 do f() end",
        f"{PADDING} for i = 1, 200 do debug.traceback() end",
        f"local function f(t) {PADDING} return t.x end for i = 1, 200 do pcall(f) end",
    ],
)
def test_steps_depend_neither_on_the_jit_nor_on_what_was_asked_before(source):
    counts = set()
    for jit in JIT_MODES:
        lua = Lua(jit=jit, trusted=True)
        script = lua.load(source)
        for _ in range(2):
            script()
            counts.add(lua.steps)
    assert len(counts) == 1


@pytest.mark.parametrize("jit", JIT_MODES)
def test_a_limit_ends_a_warm_hook_and_the_next_call_is_hooked_again(jit):
    lua = Lua(jit=jit, trusted=True, limits=Limits(steps=50_000))
    lua.execute("events = 0 debug.sethook(function() events = events + 1 while events == 500 do end end, 'l')")
    with pytest.raises(LimitExceeded):
        lua.execute("while true do end")
    assert lua.eval("events") > 500


@pytest.mark.parametrize("jit", JIT_MODES)
def test_hooks_that_resume_hooked_coroutines_end_in_an_error(jit):
    message = Lua(jit=jit, trusted=True).execute("""
        local function hook()
          local thread = coroutine.create(function() end)
          debug.sethook(thread, hook, "l")
          local ok, message = coroutine.resume(thread)
          if not ok then error(message, 0) end
        end
        return select(2, pcall(hook))
    """)
    assert "stack overflow" in message
