"""Limits, and the other places where the layer differs from lupa on purpose."""

import doctest
import itertools
import pickle
import traceback
import weakref
from pathlib import Path

import pytest

from moonlet import LimitExceeded, Limits
from moonlet.lupa import LuaError, LuaMemoryError, LuaRuntime


def test_the_migration_pages_examples_run(clock):
    page = Path(__file__).parents[2] / "docs" / "from-lupa.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize("limits", [Limits(steps=5000), Limits(seconds=0.05)])
@pytest.mark.parametrize(
    "run_away",
    [
        lambda lua: lua.execute("while true do pcall(function() while true do end end) end"),
        lambda lua: lua.eval("function() while true do end end")(),
        lambda lua: next(lua.eval("function() while true do end end").coroutine()),
        lambda lua: lua.eval("setmetatable({}, {__index = function() while true do end end})").field,
        lambda lua: lua.execute("for _ in python.iter(...) do end", itertools.count()),
        lambda lua: lua.execute("pcall(...)", lambda: lua.execute("while true do end")),
        lambda lua: lua.table_from(itertools.count()),
    ],
)
def test_limits_stop_every_way_into_lua(limits, run_away, clock):
    clock.tick = 0.001
    lua = LuaRuntime(limits=limits)
    with pytest.raises(LuaError) as caught:
        run_away(lua)
    assert isinstance(caught.value, LimitExceeded)
    assert lua.table(1)[1] == 1


@pytest.mark.parametrize(
    "options",
    [
        {"max_memory": 100_000},
        {"limits": Limits(memory=100_000)},
        {"max_memory": 0, "limits": Limits(memory=100_000)},
        {"max_memory": 100_000, "limits": Limits(memory=1 << 30)},
    ],
)
def test_the_lower_memory_limit_holds_and_cannot_be_caught(options):
    with pytest.raises(LuaMemoryError) as caught:
        LuaRuntime(**options).eval("pcall(string.rep, 'a', 1e6)")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (str(error), error.limit) == ("not enough memory", "memory")


def test_a_full_runtime_recovers_when_a_global_is_deleted():
    lua = LuaRuntime(max_memory=0)
    lua.execute("big = ('a'):rep(1e6)")
    lua.set_max_memory(20_000)
    with pytest.raises(LuaMemoryError):
        lua.eval("{}")
    del lua.globals().big
    assert lua.eval("#{1}") == 1


def test_an_error_value_is_kept_and_described():
    with pytest.raises(LuaError, match="error object is a table value") as caught:
        LuaRuntime().execute("error {code = 404}")
    assert caught.value.value.code == 404


def test_an_exception_leaves_a_coroutine_with_the_lua_frames():
    def fail():
        raise KeyError("key")

    function = LuaRuntime().eval("function(f) f() end", name="@job.lua")
    with pytest.raises(KeyError) as caught:
        next(function.coroutine(fail))
    assert [entry.filename for entry in traceback.extract_tb(caught.tb)] == [__file__, "job.lua", __file__]


def test_an_interrupt_passes_through_pcall():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LuaRuntime().eval("pcall(...)", interrupt)


def test_nan_is_refused_as_a_key():
    with pytest.raises(LuaError, match="NaN"):
        LuaRuntime().table()[float("nan")] = 1


def test_endless_recursion_through_python_is_an_error():
    lua = LuaRuntime()
    function = lua.eval("function(f) return f(f) + 1 end")
    with pytest.raises(LuaError, match="stack overflow"):
        function(lambda callback: function(callback))


def test_deep_data_needs_no_python_stack():
    data = []
    for _ in range(5000):
        data = [data]
    lua = LuaRuntime()
    depth = lua.eval("function(t) local n = 0 while t[1] do t, n = t[1], n + 1 end return n end")
    assert depth(lua.table_from(data, recursive=True)) == 5000


def test_a_python_object_is_freed_when_lua_drops_it():
    lua = LuaRuntime()
    lua.globals().held = held = {1}
    watcher = weakref.ref(held)
    del held
    assert watcher() == {1}
    lua.execute("held = nil")
    assert watcher() is None
