import pickle
import traceback

import pytest

from moonlet import LimitExceeded, Lua, LuaError, LuaSyntaxError

RULES = """\
local function inner(f)
  f()
end
function outer(f)
  inner(f)
end
"""


class Refused(Exception):
    pass


def refuse(*_):
    raise Refused("no")


def places(error):
    return [(frame.filename.rpartition("/")[2], frame.name) for frame in traceback.extract_tb(error.__traceback__)][1:]


def test_an_error_has_its_value_and_a_lua_traceback(lua):
    lua.execute(RULES, name="rules.lua")
    with pytest.raises(LuaError) as caught:
        lua.execute("outer(function() error('boom') end)")
    assert str(caught.value) == caught.value.value == "<script>:1: boom"
    assert "rules.lua:2: in upvalue 'inner'\n\trules.lua:5: in function 'outer'" in caught.value.traceback


def test_a_table_stays_a_table(lua):
    with pytest.raises(LuaError, match="error object is a table value") as caught:
        lua.execute("problem = {code = 7} error(problem)")
    assert caught.value.value == lua.globals["problem"]
    with pytest.raises(LuaError, match=r"^described$"):
        lua.execute("error(setmetatable({}, {__tostring = function() return 'described' end}))")
    with pytest.raises(LuaError, match="error object is a table value"):
        lua.execute("error(setmetatable({}, {__tostring = error}))")


def test_a_syntax_error(lua):
    with pytest.raises(LuaSyntaxError, match=r"rules\.lua:2: unexpected symbol near '='") as caught:
        lua.load("x = 1\n= 2", name="rules.lua")
    assert places(caught.value) == []


def test_a_python_traceback_shows_lua_frames_in_place(lua, tmp_path):
    path = tmp_path / "rules.lua"
    path.write_text(RULES)
    lua.execute(RULES, name=str(path))
    outer = lua.globals["outer"]

    def middle():
        outer(refuse)

    with pytest.raises(Refused) as caught:
        outer(middle)
    in_lua = [("rules.lua", "outer"), ("rules.lua", "inner")]
    assert places(caught.value) == [*in_lua, ("test_errors.py", "middle"), *in_lua, ("test_errors.py", "refuse")]
    assert "line 5, in outer\n    inner(f)\n  File" in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


def test_a_traceback_goes_into_coroutines(lua):
    with pytest.raises(LuaError) as caught:
        lua.execute("local co = coroutine.wrap(function()\n  local _ = nil + 1\nend)\nco()", name="a.lua")
    assert [frame.lineno for frame in traceback.extract_tb(caught.tb)[1:]] == [4, 2]


def test_a_script_cannot_make_python_read_a_file(lua, tmp_path):
    path = tmp_path / "private"
    path.write_text("a private line\n")
    with pytest.raises(LuaError) as caught:
        lua.execute("load('error()', '@' .. ...)()", str(path))
    assert "a private line" not in "".join(traceback.format_exception(caught.value))


def test_pcall_catches_a_callbacks_exception(lua):
    assert lua.eval("pcall(...)", refuse) == (False, "Refused: no")
    assert lua.eval("xpcall(..., string.upper)", refuse) == (False, "REFUSED: NO")


@pytest.mark.parametrize("kind", [KeyError, TypeError, AttributeError, IndexError, StopIteration, MemoryError])
def test_a_callback_that_fails_in_a_hot_loop_is_called_once_each_time(lua, kind):
    calls = []

    def flaky(n):
        calls.append(n)
        if n == 900:
            raise kind

    with pytest.raises(kind):
        lua.execute("local f = ... for i = 1, 1000 do f(i) end", flaky)
    assert calls == list(range(1, 901))


@pytest.mark.parametrize(
    "source",
    [
        "f()",
        "local _, e = pcall(f) error(e)",
        "local _, e = pcall(f) pcall(int, 'x') error(e, 0)",
        "assert(pcall(f))",
        "coroutine.wrap(function() coroutine.wrap(f)() end)()",
        "error(select(2, coroutine.resume(coroutine.create(f))))",
        "table.sort({1, 2, 3}, f)",
    ],
)
def test_an_uncaught_exception_reaches_the_host_as_itself(lua, source):
    lua.globals.update(f=refuse, int=int)
    with pytest.raises(Refused):
        lua.execute(source)


def test_an_error_that_the_script_rewords_is_its_own(lua):
    with pytest.raises(LuaError, match="while saving: Refused: no"):
        lua.execute("local _, e = pcall(...) error('while saving: ' .. e)", refuse)


def test_a_callback_chooses_the_error_value_with_lua_error(lua):
    def fail():
        raise LuaError({"code": 7})

    assert lua.eval("select(2, pcall(...)).code", fail) == 7
    relay = lua.eval("function(f) return select(2, pcall(f)) end")
    assert relay(lambda: lua.execute("error(_G)")) == lua.globals
    assert relay(lambda: Lua().execute("error({})")) == "LuaError: (error object is a table value)"


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_interrupts_pass_through_pcall(lua, kind):
    def interrupt():
        raise kind

    source = "local f = ... co = coroutine.create(function() pcall(f) end) pcall(coroutine.resume, co) went_on = 1"
    with pytest.raises(kind) as caught:
        lua.execute(source, interrupt, name="a.lua")
    assert [file for file, _ in places(caught.value)] == ["a.lua", "a.lua", "test_errors.py"]
    assert lua.eval("went_on, coroutine.status(co), coroutine.isyieldable()") == (None, "dead", False)


def test_a_fault_in_moonlet_keeps_its_frames_and_is_not_caught(lua, monkeypatch):
    monkeypatch.setattr("moonlet.stdlib.base.raw_equal", None)
    with pytest.raises(TypeError) as caught:
        lua.execute("coroutine.wrap(pcall)(rawequal, 1, 2)")
    assert places(caught.value)[-1] == ("base.py", "rawequal")
    assert lua.eval("1 + 1") == 2


def test_os_exit_is_system_exit():
    with pytest.raises(SystemExit) as caught:
        Lua(trusted=True).execute("pcall(os.exit, 3)")
    assert caught.value.code == 3


def test_errors_can_cross_to_another_process():
    with pytest.raises(LuaError) as caught:
        Lua().execute("error('boom', 0)")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.value, error.traceback) == ("boom", caught.value.traceback)
    assert pickle.loads(pickle.dumps(LimitExceeded("steps"))).limit == "steps"
