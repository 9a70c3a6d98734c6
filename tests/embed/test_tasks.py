import asyncio
import copy
import gc
import threading
import weakref

import pytest

from moonlet import Cancelled, LimitExceeded, Limits, Lua, LuaError, Wait
from moonlet.jit.pacing import SHORT_SLICE

COUNT = "local sum = 0 for i = 1, ... do sum = sum + i end return sum"
FOREVER = "while true do end"


def ask(question=None):
    raise Wait(question)


@pytest.fixture
def lua(lua):
    lua.globals["ask"] = ask
    return lua


def waiting(lua, source):
    task = lua.load(source).start()
    assert task.run() == "waiting"
    return task


def test_nothing_runs_until_it_is_asked_to(lua):
    task = lua.load("ran = true return ...").start(1, "two")
    assert (task.status, task.result, lua.tasks, lua.globals.get("ran")) == ("paused", None, [task], None)
    assert (task.run(), task.result, lua.tasks) == ("done", (1, "two"), [])
    assert task.run() == "done"


@pytest.mark.parametrize("steps", [1, 7, 251, 1000])
def test_slices_have_the_size_asked_for_and_add_up_to_the_whole(lua, steps):
    whole, task = lua.load(COUNT).start(3000), lua.load(COUNT).start(3000)
    whole.run()
    sizes = []
    while task.status != "done":
        before = task.steps
        task.run(steps=steps)
        sizes.append(task.steps - before)
    assert (task.result, task.steps, lua.steps) == (4501500, whole.steps, whole.steps)
    assert {*sizes[1:-1]} <= {steps, steps + 1}


def test_a_slice_of_time_ends_by_the_clock(lua, clock):
    task = lua.load(FOREVER).start()
    clock.tick = 0.001
    assert task.run(seconds=0.1) == "paused"
    assert 0.1 < clock.now < 0.11


def test_the_shortest_slice_makes_progress(lua, clock):
    task, clock.tick = lua.load(COUNT).start(1000), 1
    assert "done" in [task.run(seconds=1e-9) for _ in range(100)]


def test_long_library_work_gives_way(lua):
    task = lua.load("return (('a'):rep(1000)):find('.-.-.-.-b')").start()
    assert [task.run(steps=1000) for _ in range(3)] == ["paused"] * 3
    assert task.steps < 5000


def test_short_slices_compile_in_few_bursts(clock):
    lua = Lua(cache=False)
    functions = "".join(f"fs[{i}] = function(x) return x + {i} end " for i in range(1, 41))
    task = lua.load(f"local fs = {{}} {functions} while true do for i = 1, 40 do fs[i](i) end end").start()
    clock.tick, jit, bursts = SHORT_SLICE / 8, lua._host.state.jit, 0
    for _ in range(1000):
        before = jit.nodes_compiled
        task.run(seconds=SHORT_SLICE / 2)
        bursts += jit.nodes_compiled != before
    assert 2 <= bursts <= 5


@pytest.mark.parametrize(
    ("size", "error"),
    [
        ({"steps": 0}, ValueError),
        ({"seconds": -1}, ValueError),
        ({"steps": "1"}, TypeError),
        ({"steps": True}, TypeError),
    ],
)
def test_a_bad_slice_is_refused(lua, size, error):
    task = lua.load(FOREVER).start()
    with pytest.raises(error, match="of a slice"):
        task.run(**size)
    assert task.status == "paused"


def test_it_waits_for_an_answer(lua):
    task = waiting(lua, "local a, b = ask('first') return a, b[1], ask({7})")
    assert (task.request, task.run()) == ("first", "waiting")
    task.answer("x", ["y"])
    assert (task.status, task.request) == ("paused", None)
    assert task.run() == "waiting"
    assert task.request[1] == 7
    task.answer(None)
    assert (task.run(), task.result) == ("done", ("x", "y", None))


def test_it_waits_in_compiled_code(lua):
    task = lua.load("local sum = 0 for i = 1, 1000 do sum = sum + ask(i) end return sum").start()
    while task.run() == "waiting":
        task.answer(task.request * 2)
    assert task.result == 1001000


def test_a_failure_is_an_error_in_the_script(lua):
    task = waiting(lua, "local _, first = pcall(ask) local _, second = pcall(ask) return first, second.code")
    task.fail(KeyError("no"))
    task.run()
    task.fail({"code": 4})
    assert (task.run(), task.result) == ("done", ("KeyError: 'no'", 4))


def test_a_failure_that_is_not_caught_comes_back_as_itself(lua):
    task, error = waiting(lua, "ask()"), TimeoutError()
    task.fail(error)
    with pytest.raises(TimeoutError) as caught:
        task.run()
    assert (caught.value, task.status) == (error, "failed")


def test_an_answer_that_cannot_go_in_leaves_it_waiting(lua):
    task = waiting(lua, "return ask('n')")
    with pytest.raises(OverflowError):
        task.answer(2**70)
    assert (task.status, task.request) == ("waiting", "n")
    task.answer(1)
    assert (task.run(), task.result) == ("done", 1)


def test_only_a_waiting_task_takes_an_answer(lua):
    task = lua.load(FOREVER).start()
    for reply in (task.answer, task.fail):
        with pytest.raises(LuaError, match="the task is paused, not waiting"):
            reply("x")


def test_an_error_is_raised_by_run(lua):
    task = lua.load("\nerror('boom')", name="job").start()
    with pytest.raises(LuaError, match="job:2: boom") as caught:
        task.run()
    assert (caught.value.line, task.status, task.run(), lua.tasks) == (2, "failed", "failed", [])


def test_waiting_outside_a_task_is_an_error(lua):
    lua.globals["through_python"] = lambda: lua.execute("ask()")
    for run in (
        lambda: lua.execute("ask()"),
        lambda: asyncio.run(lua.execute_async("ask()")),
        lambda: lua.load("through_python()").start().run(),
    ):
        with pytest.raises(LuaError, match="attempt to wait outside a task, or across a call from Python"):
            run()


def test_a_task_cannot_await(lua):
    lua.globals["sleep"] = asyncio.sleep
    with pytest.raises(LuaError, match="attempt to await an async function in a task"):
        lua.load("sleep(0)").start().run()


def test_a_slice_goes_on_to_the_end_of_a_call_from_python(lua):
    lua.globals["inner"] = lambda: lua.execute(COUNT, 10_000)
    task = lua.load("total = inner() while true do end").start()
    assert (task.run(steps=10), lua.globals["total"]) == ("paused", 50005000)
    assert task.steps < 13_000


def test_the_step_limit_is_for_the_whole_task(lua):
    lua.limits = Limits(steps=1000)
    task = lua.load(FOREVER).start()
    assert [task.run(steps=300) for _ in range(3)] == ["paused"] * 3
    assert lua.execute(COUNT, 900) == 405450
    with pytest.raises(LimitExceeded, match="steps"):
        task.run(steps=300)
    assert task.status == "failed"


@pytest.mark.parametrize("limit", ["seconds", "cpu_seconds"])
def test_only_the_time_in_its_slices_counts(lua, clock, limit):
    lua.limits = Limits(**{limit: 1})
    lua.globals["work"] = clock.advance
    task = lua.load("while true do work(0.3) ask() end").start()
    for _ in range(3):
        assert task.run() == "waiting"
        clock.advance(1000)
        task.answer()
    with pytest.raises(LimitExceeded) as caught:
        task.run()
    assert caught.value.limit == limit


def test_what_paused_tasks_hold_counts_towards_the_memory_limit(lua):
    lua.limits = Limits(memory=1 << 20)
    hoard = lua.load("local s = ('x'):rep(300000) ask()")
    with pytest.raises(LimitExceeded, match="memory"):
        for _ in range(10):
            hoard.start().run()
    assert 2 <= len(lua.tasks) <= 4


def test_a_collection_leaves_what_a_task_is_about_to_get(lua):
    lua.execute("weak = setmetatable({}, {__mode = 'v'}) function new(key) local t = {} weak[key] = t return t end")
    answered = waiting(lua, "ask()")
    answered.answer(lua.globals["new"]("answer"))
    lua.load("").start(lua.globals["new"]("argument"))
    lua.execute("collectgarbage()")
    assert sorted(lua.globals["weak"]) == ["answer", "argument"]


def test_cancelling_ends_its_coroutines_and_frees_what_it_held(lua):
    held = type("Held", (), {})()
    task = lua.load("local held = ... co = coroutine.create(function() ask() end) coroutine.resume(co)").start(held)
    task.run()
    reference = weakref.ref(held)
    del held
    task.cancel()
    gc.collect()
    assert (task.status, task.run(), lua.tasks, reference()) == ("cancelled", "cancelled", [], None)
    assert lua.eval("coroutine.status(co)") == "dead"


def test_the_threads_of_a_cancelled_task_can_be_closed():
    lua = Lua(version="5.4")
    task = lua.load(f"own = coroutine.running() {FOREVER}").start()
    task.run(steps=10)
    task.cancel()
    assert lua.eval("coroutine.close(own)") is True


@pytest.mark.parametrize("by_task", [True, False])
def test_another_thread_can_cancel_it_as_it_runs(lua, by_task):
    task = lua.load(f"started() {FOREVER}").start()
    canceller = threading.Thread(target=task.cancel if by_task else lua.cancel)
    lua.globals["started"] = canceller.start
    with pytest.raises(Cancelled):
        task.run()
    canceller.join()
    assert task.status == "cancelled"


def test_cancelling_the_state_spares_paused_tasks_and_closing_it_does_not(lua):
    task = lua.load(FOREVER).start()
    lua.cancel()
    assert task.run(steps=5) == "paused"
    lua.close()
    assert (task.status, lua.tasks) == ("cancelled", [])


def test_a_callback_can_start_and_run_other_tasks(lua):
    def run_child(function):
        child = function.start()
        assert child.run() == "waiting"
        child.answer(20)
        child.run()
        return child.result

    lua.globals["run_child"] = run_child
    task = lua.load("return run_child(function() return ask() + 1 end) * 2").start()
    assert (task.run(), task.result) == ("done", 42)


def test_cancelling_the_state_also_ends_the_call_around_a_task(lua):
    lua.globals["cancel"] = lua.cancel
    lua.globals["run_child"] = lambda function: function.start().run()
    with pytest.raises(Cancelled):
        lua.execute("pcall(run_child, function() cancel() end) survived = true")
    assert "survived" not in lua.globals


def test_a_task_cannot_run_itself_or_be_copied(lua):
    task = lua.load("again()").start()
    lua.globals["again"] = task.run
    with pytest.raises(TypeError, match="snapshot"):
        copy.copy(task)
    with pytest.raises(LuaError, match="already running"):
        task.run()


def test_an_answer_that_passes_a_limit_costs_the_task_nothing(lua):
    lua.limits = Limits(steps=100)
    task = waiting(lua, "return ask()")
    with pytest.raises(LimitExceeded):
        task.answer([*range(1000)])
    task.answer(1)
    assert (task.run(), task.result) == ("done", 1)


def test_it_cannot_be_failed_with_what_no_script_can_catch(lua):
    task = waiting(lua, "ask()")
    with pytest.raises(TypeError, match=r"use cancel\(\)"):
        task.fail(asyncio.CancelledError())
    assert task.status == "waiting"


def test_its_own_callbacks_see_its_steps(lua):
    task = lua.load("for i = 1, 100 do end return (...)()").start(lambda: task.steps)
    assert (task.run(), task.result) == ("done", task.steps)
