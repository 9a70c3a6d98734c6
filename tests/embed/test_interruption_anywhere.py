"""A signal handler can raise at the start of any Python function. Here that happens at each in turn."""

import gc
import inspect
import itertools
import signal
import sys
from contextlib import suppress
from functools import partial

import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError
from moonlet.stdlib.io.files import files_of

SCRIPTS = {
    "coroutine": "local resume = coroutine.wrap(function() coroutine.yield(1) end) resume() resume()",
    "failing coroutine": "pcall(coroutine.wrap(function() error('x') end))",
    "nested coroutines": "coroutine.wrap(function() pcall(coroutine.wrap(coroutine.yield)) coroutine.yield() end)()",
    "handler": "pcall(string.gsub, 'a', '.', function() return 1 end) xpcall(error, function() return 1 end)",
    "exposed object": "pcall(function() return point.x, point == point end)",
    "callback in C": "pcall(format, 'é')",
}


class Point:
    x = "é"


class Interrupter:
    """As a profiler it gets the interrupted frame, as a signal handler does."""

    def __init__(self, due):
        self.left = due

    def __call__(self, frame, event, _):
        if event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR:
            self.left -= 1
            if not self.left:
                raise TimeoutError


def interrupt(action, due):
    """Returns whether `action` made that many calls."""
    interrupter, has_arrived = Interrupter(due), True
    gc.disable()  # Python drops what is raised in its finalizers.
    with suppress(TimeoutError):
        try:
            sys.setprofile(interrupter)
            action()
            has_arrived = False
        finally:
            sys.setprofile(None)
            gc.enable()
    assert has_arrived or interrupter.left > 0, f"swallowed at call {due}"
    return has_arrived


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_exception_reaches_the_host_and_the_state_still_works(name):
    for due in itertools.count(1):
        lua = Lua(jit="off")
        lua.expose(Point, attributes=["x"])
        lua.globals.update(point=Point(), format="{}".format)
        script = lua.load(SCRIPTS[name])
        script()
        if not interrupt(script, due):
            break
        assert lua.eval("coroutine.wrap(function() coroutine.yield(1) end)(), select(2, coroutine.running())") == (
            1,
            True,
        )
    assert due > 10


def fail(lua):
    with suppress(LuaError):
        lua.execute("(function() error('x') end)()")


@pytest.mark.parametrize("use", [lambda lua: lua.execute("x = 1"), lambda lua: lua.load("x = 1"), fail])
def test_the_state_keeps_its_limits_and_can_be_closed(use):
    for due in itertools.count(1):
        with Lua(jit="off", limits=Limits(steps=1000)) as lua:
            count = lua.load("for _ = 1, ... do end")
            count(600)
            steps = lua.steps
            use(lua)
            if not interrupt(partial(use, lua), due):
                break
            for _ in range(2):
                count(600)
                assert lua.steps == steps
            with pytest.raises(LimitExceeded):
                count(100_000)
    assert due > 10


def test_a_handler_that_strikes_in_a_callback_gives_that_callbacks_exception():
    def ring(*_):
        raise TimeoutError

    def tool():
        signal.raise_signal(signal.SIGTERM)

    previous = signal.signal(signal.SIGTERM, ring)
    try:
        assert Lua().eval("pcall(...)", tool) == (False, "TimeoutError")
    finally:
        signal.signal(signal.SIGTERM, previous)


def test_a_dropped_sandbox_runs_no_finalizer_in_which_an_exception_could_be_lost():
    files = files_of(Lua()._host.state)
    assert not any(hasattr(stream, "__del__") for stream in (files.stdin, files.stdout, files.stderr))


def test_dropped_compiled_code_runs_no_callback_in_which_an_exception_could_be_lost():
    lua, called = Lua(jit="always", cache=False), []
    lua.execute("functions = {} for i = 1, 5 do functions[i] = load('return ' .. i) functions[i]() end")
    gc.collect()
    before = len(lua._host.state.jit.specialised_code())
    gc.disable()
    try:
        lua.execute("functions = nil")
        sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_qualname))
        gc.collect()
    finally:
        sys.setprofile(None)
        gc.enable()
    assert len(lua._host.state.jit.specialised_code()) < before
    assert [name for name in called if "Weak" in name] == []
