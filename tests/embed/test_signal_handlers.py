"""A signal handler's exception reaches the host as itself, even if its class is one by which a guard fails.

Each script spins until the exception comes. If that were swallowed, the script would run into its limit.
"""

import signal
from contextlib import contextmanager

import pytest

from moonlet import LimitExceeded, Limits, Lua

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")

CLASSES = [
    *(KeyError, TypeError, AttributeError, AssertionError, RuntimeError, TimeoutError),
    *(IndexError, ValueError, OverflowError, ZeroDivisionError, KeyboardInterrupt),
]
# Each is the body of `function(n)`, which does n rounds of work.
SHAPES = {
    "arithmetic": "local x = 0 for i = 1, n do x = (x * 31 + i) % 1009 // 1 end",
    "while": "local i = 0 while i < n do i = i + 1 end",
    "floats": "local x = 1.5 for i = 1, n do x = math.floor(math.sqrt(x * x + i)) / 3 end",
    "helpers": "local x for i = 1, n do x = (i + 0.5) // 2 .. (2.0 & i) end",
    "fields": "local t, k = { x = 1, 2 }, 'x' for _ = 1, n do t.x = t[k] + t[1] - 2 end",
    "inheritance": "local t = setmetatable({}, { __index = setmetatable({}, {}) }) for _ = 1, n do local _ = t.x end",
    "equality": "local a, b, x = {}, {} for _ = 1, n do x = a == b end",
    "traversal": "local t = { 1, 2, x = 3 } for _ = 1, n do for _ in pairs(t) do end for _ in next, t, 1 do end end",
    "calls": "local fs = { function() end, function() return 1 end } for i = 1, n do fs[i % 2 + 1]() end",
    "recursion": "local function f(k) return k < 2 and k or f(k - 1) + f(k - 2) end for _ = 1, n do f(4) end",
    "metamethods": "local t = setmetatable({}, { __lt = rawequal }) for _ = 1, n do local _ = t < t end",
    "errors": "for _ = 1, n do pcall(error, n) end",
    "yields": "for _ in coroutine.wrap(function() for i = 1, n do coroutine.yield(i) end end) do end",
}
SETTINGS = {
    "directly": "work(n)",
    "under pcall": "pcall(work, n)",
    "under xpcall": "xpcall(work, function() end, n)",
    "in a coroutine": "coroutine.resume(coroutine.create(work), n)",
    "under pcall in a coroutine": "coroutine.wrap(function() pcall(work, n) end)()",
}
# The failure path: thousands of times the rounds that a signal needs to arrive.
ROUNDS = 20_000_000
WARM_UP = 700
INTERVAL = 0.0002


@contextmanager
def raising(error, is_due):
    """Raises `error` once from a real signal handler, in the first interrupted frame that `is_due`."""

    def handle(_, frame):
        if pending and is_due(frame):
            raise pending.pop()

    pending, previous = [error], signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL, INTERVAL)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def is_compiled(frame):
    return frame is not None and frame.f_code.co_filename == "<compiled Lua>"


def is_callee(frame):
    """Not a callback of Python's collector, whose exceptions Python ignores."""
    is_ours = frame.f_globals.get("__name__", "").startswith("moonlet.")
    return is_compiled(frame.f_back) and is_ours and frame.f_code.co_name != "__del__"


def is_a_rule_for_numbers(frame):
    return frame.f_globals.get("__name__") == "moonlet.numeric.arithmetic" and is_callee(frame.f_back)


def is_compiled_or_its_callee(frame):
    return is_compiled(frame) or is_callee(frame)


def prepare(shape, setting, limits):
    lua = Lua(limits=limits)
    run = lua.execute(f"local function work(n) {SHAPES[shape]} end return function(n) {SETTINGS[setting]} end")
    for _ in range(2):
        run(WARM_UP)
    return lua, run


def assert_reaches_the_host(run, error, is_due):
    with pytest.raises(type(error)) as caught, raising(error, is_due):
        run(ROUNDS)
    assert caught.value is error


@pytest.mark.parametrize("limits", [None, Limits(steps=10**9, memory=10**8)], ids=["unlimited", "limited"])
@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_exception_arrives_and_the_state_goes_on(shape, setting, limits):
    lua, run = prepare(shape, setting, limits)
    run(WARM_UP)
    steps = lua.steps
    for kind in CLASSES:
        assert_reaches_the_host(run, kind("from the handler"), is_compiled_or_its_callee)
    run(WARM_UP)
    assert limits is None or lua.steps == steps
    assert lua.eval("select(2, coroutine.running())") is True


def test_an_exception_at_the_end_of_a_batch_does_not_exhaust_the_steps():
    lua, run = prepare("while", "directly", Limits(steps=10**9))
    steps = lua.steps
    lua.execute("local _ = ('x'):rep(1 << 23)")  # After a long string, batches are short.
    # More often than the iterator has ticks to spare.
    for _ in range(70):
        assert_reaches_the_host(run, KeyError(), is_callee)
    run(WARM_UP)
    assert lua.steps == steps
    lua.limits = Limits(steps=1000)
    with pytest.raises(LimitExceeded):
        run(ROUNDS)


def test_a_division_by_zero_in_a_handler_is_not_taken_for_the_scripts():
    _, run = prepare("helpers", "directly", None)
    assert_reaches_the_host(run, ZeroDivisionError(), is_a_rule_for_numbers)
