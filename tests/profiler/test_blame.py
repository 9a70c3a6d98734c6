"""Which calls a sample finds. Each is taken on request, so nothing here depends on time."""

import asyncio
import sys
from collections import Counter
from functools import partial
from threading import Thread

import pytest

import moonlet
from moonlet import Lua
from moonlet.profiler.names import Names
from moonlet.profiler.sampler import Sampler
from moonlet.profiler.stacks import read_stack

in_every_mode = pytest.mark.parametrize("jit", ["off", "auto", "always"])
in_every_version = pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])


def in_another_thread(function, *arguments):
    thread = Thread(target=function, args=arguments)
    thread.start()
    thread.join()


@pytest.fixture
def watched(clock):
    return partial(watched_state, clock)


def watched_state(clock, **options):
    """A state whose `look(true)` has another thread take a sample of one second."""
    lua = Lua(**options)
    sampler = Sampler(lua._host.state, lua._host.converter.describe)

    def look(is_wanted=True):
        if is_wanted:
            clock.advance(1)
            in_another_thread(sampler._sample_other_threads)

    sampler._last = clock.now
    lua.globals["look"] = look
    return lua, sampler.tally


def stacks_of(tally):
    return [" > ".join(label.name for label in stack).removeprefix("(main chunk) > ") for stack in tally.stacks]


@in_every_mode
@in_every_version
def test_self_and_total_time_by_function_and_line(watched, jit, version):
    lua, tally = watched(jit=jit, version=version)
    source = """local function inner(now)
          look(now)
        end
        local function outer(i)
          inner(i % 500 == 0)
          look(i == 1000)
        end
        for i = 1, 1000 do outer(i) end"""
    lua.execute(source, name="a.lua")
    assert sorted(tally.functions(), key=lambda row: row.name) == [
        ("(main chunk)", "a.lua", 0, 0, 3),
        ("inner", "a.lua", 1, 0, 2),
        ("look", None, None, 3, 3),
        ("outer", "a.lua", 4, 0, 3),
    ]
    assert tally.lines() == [
        ("inner", "a.lua", 2, 2, 2),
        ("outer", "a.lua", 6, 1, 1),
        ("(main chunk)", "a.lua", 8, 0, 3),
        ("outer", "a.lua", 5, 0, 2),
    ]


@in_every_mode
@pytest.mark.parametrize(
    ("call", "stack"),
    [
        ("pcall(f)", "pcall > f > look"),
        ("xpcall(error, f)", "xpcall > f > look"),
        ("string.gsub('a', '.', f)", "string.gsub > f > look"),
        ("local _ = setmetatable({}, {__index = f}).x", "f > look"),
        ("tail()", "f > look"),
        ("coroutine.resume(coroutine.create(f))", "coroutine.resume > f > look"),
        ("producer()", "coroutine.wrapped > produce > f > look"),
        ("again(f)", "again > f > look"),
    ],
)
def test_the_calls_between(watched, jit, call, stack):
    lua, tally = watched(jit=jit)

    def again(function):
        function()

    lua.globals["again"] = again
    lua.execute(f"""
        local round
        local function f() look(round == 400) end
        local function tail() return f() end
        local function produce() while true do f() coroutine.yield() end end
        local producer = coroutine.wrap(produce)
        for i = 1, 400 do round = i; {call} end""")
    assert [each.replace("xpcall > error", "xpcall") for each in stacks_of(tally)] == [stack]


@in_every_mode
def test_resumers_that_have_left_the_python_stack(watched, jit):
    lua, tally = watched(jit=jit)
    lua.execute("""
        local function nest(n) if n == 0 then look() else coroutine.wrap(nest)(n - 1) end end
        nest(30)""")
    assert stacks_of(tally) == ["nest > coroutine.wrapped > " * 30 + "nest > look"]


@in_every_mode
def test_both_ends_of_a_deep_recursion(watched, jit):
    lua, tally = watched(jit=jit)
    lua.execute("""
        local function bottom() look() end
        local function down(n) if n == 0 then bottom() else down(n - 1) end end
        local function top() down(3000) end
        for i = 1, 3 do top() end""")
    assert stacks_of(tally) == ["top > down > bottom > look"]
    assert {row.total_seconds for row in tally.functions()} == {3}


@in_every_mode
def test_async_calls_and_other_threads(watched, jit):
    lua, tally = watched(jit=jit)
    lua.globals["pause"] = partial(asyncio.sleep, 0)
    lua.execute("function task() pause() look() end function job() look() end")
    asyncio.run(lua.execute_async("coroutine.wrap(task)()"))
    in_another_thread(lua.globals["job"])
    assert stacks_of(tally) == ["coroutine.wrapped > task > look", "job > look"]


def test_other_states_and_the_host_are_left_out(watched):
    lua, tally = watched()
    other = Lua()
    other.globals["look"] = look = lua.globals["look"]
    look()
    other.execute("look()")
    assert not tally.samples

    def visit():
        other.execute("local function elsewhere() look() end elsewhere()")

    lua.execute("local f = ... f()", visit)
    assert stacks_of(tally) == ["visit"]


@in_every_version
@pytest.mark.parametrize(
    ("definition", "name"),
    [
        ("local function f() look() end", "f"),
        ("local a, f = 1, function() look() end", "f"),
        ("local f; f = function() look() end", "f"),
        ("local f; (function() f = function() look() end end)()", "f"),
        ("function f() look() end", "f"),
        ("local M = {} function M:g() look() end f = M.g", "M.g"),
        ("M = {} function M.g() look() end f = M.g", "M.g"),
        ("f = ({g = function() look() end}).g", "g"),
        ("f = ({function() look() end})[1]", "(anonymous)"),
        (r"f = ({['é\255\27\n'] = function() look() end})['é\255\27\n']", r"é\xff\x1b\n"),
    ],
)
def test_functions_are_named_after_their_definitions(watched, version, definition, name):
    lua, tally = watched(version=version)
    lua.execute(definition + " pcall(f)")
    assert stacks_of(tally) == [f"pcall > {name} > look"]


def test_odd_chunks(watched):
    lua, tally = watched(trusted=True)
    lua.execute(r"""
        load("look()", "@\xff\27[2J" .. "é")()
        load(string.dump(function() look() end, true))()""")
    assert {row.chunk for row in tally.functions()} == {None, "<script>", r"\xff\x1b[2Jé", "?"}
    assert {row.chunk for row in tally.lines()} == {"<script>", r"\xff\x1b[2Jé"}


def test_portable_code(watched):
    chunk = moonlet.compile("local function f(now) look(now) end for i = 1, 100 do f(... and i == 100) end")
    for is_last in (False, False, False, True):
        lua, tally = watched()
        lua.execute(chunk, is_last)
    assert stacks_of(tally) == ["f > look"]


@pytest.mark.parametrize("call", ["heavy(i)", "(i % 2 == 0 and heavy or twin)(i)"], ids=["inlined", "called"])
def test_arithmetic_is_seen_in_its_own_function(call):
    """Python lets another thread in after a call of a C function, so this looks after each."""
    lua, names, seen = Lua(), Names(str), Counter()
    body = "(x) local a = x * 1.5 + 2\n local b = a * a - x\n local c = b * 0.1 + a\n return a * b + c * x + b * c end"
    run = lua.load(f"""local function heavy{body} local function twin{body}
        local sum = 0 for i = 1, 1000 do sum = sum + {call} end""")

    def look(python_frame, event, _):
        if event == "c_return" and python_frame.f_code.co_name == "compiled":
            for call in read_stack(lua._host.state, python_frame, seen.total() * 0.618 % 1)[:1]:
                label, line = names.position_of(call)
                seen[label.name, line] += 1

    lua._host.state.jit.has_probes = True
    sys.setprofile(look)
    try:
        run()
    finally:
        sys.setprofile(None)
    assert all(seen["heavy", line] > 10 for line in (1, 2, 3, 4))
