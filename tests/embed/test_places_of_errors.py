"""An error says in which chunk, line and column it happened, and through which calls."""

import asyncio
import pickle

import pytest

import moonlet
from moonlet import LimitExceeded, Limits, Lua, LuaError, LuaSyntaxError
from moonlet.dialects import VERSIONS
from moonlet.lupa import LuaRuntime


@pytest.fixture(params=VERSIONS)
def lua(request, jit):
    return Lua(version=request.param, jit=jit)


def failure_of(run, source, **options):
    with pytest.raises(LuaError) as raised:
        run(source, **options)
    return raised.value


def line_marked_in(source):
    return next(number for number, line in enumerate(source.split("\n"), 1) if line.endswith("-- here"))


FAILING = [
    "local t\nreturn t.x -- here",
    "\nerror('a') -- here",
    "\nerror({}) -- here",
    "\nerror() -- here",
    "\nerror('a', 0) -- here",
    "\nerror('other.lua:99: a', 0) -- here",
    "\nstring.rep() -- here",
    "local function check()\n  error('a', 2)\nend\ncheck() -- here",
    "local function check()\n  error({}, 2) -- here\nend\ncheck()",
    "local t = setmetatable({}, {__index = function()\n  error('a', 2)\nend})\nlocal x = t.x -- here",
    "coroutine.wrap(function()\n  error('a') -- here\nend)()",
    "coroutine.wrap(function()\n  error('a', 0) -- here\nend)()",
    "local function check() error('a', 2) end\ncoroutine.wrap(function()\n  check() -- here\nend)()",
    "table.sort({1, 2}, function()\n  error('a') -- here\nend)",
    "local function f(n)\n  return 1 / n -- here\nend\nfor i = 1, 400 do\n  f(i < 400 and i or nil)\nend",
    "local _, message = pcall(error, 'a')\nerror(message, 0) -- here",
]


def test_the_place_of_an_error(lua):
    for source in FAILING:
        error = failure_of(lua.execute, source, name="job.lua")
        assert (error.chunk, error.line) == ("job.lua", line_marked_in(source)), source


def test_frames_are_plain_data_innermost_first(lua):
    source = "local function inner()\n  error({})\nend\nfunction outer()\n  inner()\nend\nouter()"
    error = failure_of(lua.execute, source)
    lua.close()
    copy = pickle.loads(pickle.dumps(error))
    expected = (("<script>", 2, "inner"), ("<script>", 5, "outer"), ("<script>", 7, "main chunk"))
    assert error.frames == copy.frames == expected
    assert (copy.chunk, copy.line, copy.hint, copy.frames[0].function) == ("<script>", 2, None, "inner")


def test_a_limit_has_a_place(lua):
    lua.limits = Limits(steps=2000)
    error = failure_of(lua.execute, "local function spin()\n  while true do end\nend\nspin()")
    assert type(error) is LimitExceeded
    assert (error.line, [frame.line for frame in error.frames]) == (2, [2, 4])


def test_a_deep_stack_keeps_its_two_ends():
    error = failure_of(Lua().execute, "local function f(n)\n  if n == 0 then error() end\n  f(n - 1)\nend\nf(500)")
    assert len(error.frames) <= 100
    assert (error.frames[0].line, error.frames[-1].line) == (2, 5)


def test_an_error_that_the_host_raises_is_placed_at_each_call(lua):
    denied = LuaError("denied")

    def deny():
        raise denied

    lua.globals["deny"] = deny
    for line in (2, 3):
        assert failure_of(lua.execute, "\n" * (line - 1) + "deny()") is denied
        assert (denied.line, len(denied.frames)) == (line, 1)


def test_a_subclass_keeps_its_own_attributes():
    class Invalid(LuaError):
        line = "the script's third argument"

        def __init__(self):
            super().__init__("invalid")
            self.frames = ["mine"]

    def check():
        raise Invalid

    error = failure_of(Lua().eval("function(f) f() end"), check)
    assert (error.line, error.frames) == (Invalid.line, ["mine"])


def test_an_error_from_a_nested_call_keeps_its_place(lua):
    lua.globals["run"] = lambda source: lua.execute(source, name="inner")
    for source, inner in (("\n\nerror('a')", [("inner", 3)]), ("\n\nx = = 1", [])):
        error = failure_of(lua.load("\nrun(...)", name="outer"), source)
        assert (error.chunk, error.line) == ("inner", 3)
        assert [frame[:2] for frame in error.frames] == [*inner, ("outer", 2)]


def test_an_error_after_an_await(lua):
    async def wait():
        await asyncio.sleep(0)

    async def deny():
        raise LuaError("denied")

    lua.globals.update(wait=wait, deny=deny)
    for last in ("error('a')", "deny()"):
        call = lua.execute_async(f"local function f()\n  wait()\n  {last}\nend\nf()")
        error = failure_of(asyncio.run, call)
        assert (error.line, [frame.line for frame in error.frames]) == (3, [3, 5])


def test_an_error_in_one_of_several_concurrent_functions():
    source = "concurrent.all {function() end, function()\n  prnt()\nend}"
    error = failure_of(asyncio.run, Lua(modules=["concurrent"]).execute_async(source))
    assert (error.line, [frame.line for frame in error.frames]) == (2, [2, 1])
    assert error.hint == "did you mean 'print'?"


def test_errors_in_modules_name_the_whole_path(lua, tmp_path):
    (tmp_path / "running.lua").write_bytes(b"#!/usr/bin/lua\r\n\r\nerror('a')")
    (tmp_path / "loading.lua").write_bytes(b"#!/usr/bin/lua\r\n\r\nx = = 1")
    lua.add_path(tmp_path)
    for name in ("running", "loading"):
        error = failure_of(lua.execute, f"require '{name}'")
        assert (error.chunk, error.line) == (str(tmp_path / f"{name}.lua"), 3)
        assert error.frames[-1][:2] == ("<script>", 1)


@pytest.mark.parametrize("name", ["é: 1: a.lua", "folder/" * 30 + "a.lua"])
def test_a_chunks_name_is_whole(name):
    for run, source in ((Lua().execute, "error()"), (Lua().load, "="), (moonlet.compile, "=")):
        error = failure_of(run, source, name=name)
        assert (error.chunk, error.line) == (name, 1)


def test_a_stripped_chunk_has_no_place():
    error = failure_of(Lua(trusted=True).execute, "load(string.dump(function() prnt() end, true))()")
    assert (error.chunk, error.line, error.hint) == (None, None, None)
    assert [frame[:2] for frame in error.frames] == [("?", None), ("<script>", 1)]


# The mark is where the caret goes.
MARKED = [
    "x = §= 1",
    "\tx =\t§= 1",
    "x = 'é😀' §!",
    "x = 1\r\ny = §)\r\n",
    "x = 1\ry = §)",
    "§\ufeffx = 1",
    "§#!/usr/bin/lua",
    "x = [[a\nb]] §)",
    "--[[é\né]] x = §)",
    "x = §'abc\ny = 1",
    "x = §3..2",
    "x = §é",
    "if x then\n  f()§",
    "if x then\n§",
    "x = [[a\nb§",
    "x = {a §b}",
    "x = {" + "1, " * 3000 + "§= }",
    "x = {\n" + "  {a = 1, b = 'é'},\n" * 200 + "  {a = 1 §b = 2},\n}",
    "x = '" + "a" * 5000 + "' §)",
    "function f() return §... end",
]


def place_marked_in(source):
    lines = source.partition("§")[0].replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return len(lines), len(lines[-1]) + 1


@pytest.mark.parametrize("version", VERSIONS)
def test_the_column_of_a_syntax_error(version):
    load = Lua(version=version).load
    for marked in MARKED:
        source = marked.replace("§", "")
        errors = failure_of(load, source.encode()), failure_of(moonlet.compile, source, version=version)
        for error in errors:
            assert (error.line, error.column) == place_marked_in(marked), marked[-60:]
            assert type(error) is LuaSyntaxError and str(error).startswith(f"<script>:{error.line}:")


@pytest.mark.parametrize("marked", ["local x <const> = 1; §x = 2", "local x <§fixed> = 1", "goto §away; f()"])
def test_an_error_about_an_earlier_token_points_to_it(marked):
    error = failure_of(Lua(version="5.4").load, marked.replace("§", ""))
    assert (error.line, error.column) == place_marked_in(marked)


@pytest.mark.parametrize("marked", ["'é' + §)", "§)", "1 +\n  §)"])
def test_the_column_of_an_expression_is_in_the_hosts_text(marked):
    lua = Lua()
    for run in (lua.eval, lambda text: lua.eval(text, env=lua.environment()), LuaRuntime().eval):
        error = pickle.loads(pickle.dumps(failure_of(run, marked.replace("§", ""))))
        assert (error.line, error.column) == place_marked_in(marked)


@pytest.mark.parametrize("encoding", ["latin-1", "shift_jis", None])
def test_columns_count_characters_in_any_encoding(encoding):
    text = "日本" if encoding == "shift_jis" else "Ã©"
    assert failure_of(Lua(encoding=encoding).load, f"x = '{text}' )").column == 10


def test_a_binary_chunk_has_a_name_and_no_line():
    error = failure_of(Lua().load, b"\x1bLua", name="a.luac")
    assert (error.chunk, error.line, error.column) == ("a.luac", None, None)
