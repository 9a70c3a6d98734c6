import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError, Table
from moonlet.lupa import LuaRuntime

IN_WORKER = """
from moonlet import Limits, Lua
with Lua(limits=Limits(steps=100_000, memory=32 << 20)) as lua:
    lua.execute(source, lambda: None, object())
"""


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def error_from(pool, source):
    error = pool.submit(exec, IN_WORKER, {"source": source}).exception()
    assert isinstance(error, LuaError)
    return error


def test_a_table_crosses_as_plain_data(pool):
    error = error_from(pool, "error({code = 404, tags = {'é', true}})")
    assert error.value == {"code": 404, "tags": ["é", True]}
    assert str(error) == "(error object is a table value)"
    assert "in main chunk" in error.traceback


def test_what_is_not_data_crosses_as_a_description(pool):
    value = error_from(pool, "error({print, coroutine.create(print), ...})").value
    assert [text.split()[1] for text in value] == ["function", "thread", "function", "userdata"]
    assert error_from(pool, "error(print)").value.startswith("<Lua function")
    assert error_from(pool, "error((...))").value == "<function>"


def test_cycles_and_awkward_keys_cross(pool):
    value = error_from(pool, "local t = {'a', [true] = 'b', [{}] = 'c'} t.self = t error(t)").value
    assert value.pop("self") is value
    assert sorted(value.values()) == ["a", "b", "c"]


def test_deep_nesting_crosses_twice(pool):
    error = error_from(pool, "local t = 'end' for i = 1, 20000 do t = {t} end error(t)")
    value = pickle.loads(pickle.dumps(error)).value
    for _ in range(20000):
        (value,) = value
    assert value == "end"


def test_a_limit_crosses(pool):
    error = error_from(pool, "while true do end")
    assert (type(error), error.limit, str(error)) == (LimitExceeded, "steps", "limit exceeded: steps")


def test_pickling_is_outside_the_limits_and_leaves_the_table_live():
    lua = Lua()
    with pytest.raises(LuaError) as caught:
        lua.execute("local t = {} for i = 1, 5000 do t[i] = ('é'):rep(100) end error(t)")
    lua.limits = Limits(steps=10, memory=1000)
    assert pickle.loads(pickle.dumps(caught.value)).value == ["é" * 100] * 5000
    assert type(caught.value.value) is type(copy.copy(caught.value).value) is Table


def test_a_table_of_the_lupa_layer_is_copied():
    with pytest.raises(LuaError) as caught:
        LuaRuntime().execute(r"error({code = 404, text = '\xff'})")
    assert pickle.loads(pickle.dumps(caught.value)).value == {"code": 404, "text": r"\xff"}


def test_a_table_inside_the_hosts_own_value_is_copied():
    error = pickle.loads(pickle.dumps(LuaError({"inner": Lua().eval("{1}")})))
    assert error.args == (error.value,) == ({"inner": [1]},)
