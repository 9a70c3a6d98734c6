"""What belongs to another version fails as in this one, and a hint names the version that has it."""

import pickle
import subprocess
import sys
import traceback

import oracle
import pytest

import moonlet
from moonlet import Limits, Lua, LuaError, LuaSyntaxError
from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.hints import Hint, syntax_hint
from moonlet.embed.hints.versions import VERSIONS_WITH, function_hint
from moonlet.lupa import lua51

LIBRARY_NAMES = """
local names = {}
for name, value in pairs(_G) do
  names[#names + 1] = name
  if type(value) == "table" and name ~= "_G" and name ~= "utf8" then
    for member in pairs(value) do names[#names + 1] = name .. "." .. member end
  end
end
return table.concat(names, " ")
"""


def test_the_table_of_names_is_that_of_the_real_libraries():
    names = {version: set(oracle.real_lua(version).execute(LIBRARY_NAMES).split()) for version in VERSIONS}
    names["5.1"].add("bit")
    differing = set.union(*names.values()) - set.intersection(*names.values())
    assert {name: tuple(each for each in VERSIONS if name in names[each]) for name in differing} == VERSIONS_WITH


@pytest.mark.parametrize(
    ("version", "source", "expected"),
    [
        ("5.3", "setfenv(1, {})", Hint("setfenv", ("5.1",))),
        ("5.3", "local unpack = unpack; (function() unpack {} end)()", Hint("unpack", ("5.1",))),
        ("5.3", "warn 'x'", Hint("warn", ("5.4",))),
        ("5.3", "require 'bit'", Hint("bit", ("5.1",))),
        ("5.4", "bit.band(1, 2)", Hint("bit", ("5.1",))),
        ("5.4", "('a'):gfind 'a'", Hint("string.gfind", ("5.1",))),
        ("5.1", "table.unpack {}", Hint("table.unpack and string.unpack", ("5.3", "5.4"))),
        ("5.1", "local unpack = table.unpack; unpack {}", Hint("table.unpack and string.unpack", ("5.3", "5.4"))),
        ("5.1", "return math.maxinteger - 1", Hint("math.maxinteger", ("5.3", "5.4"))),
        ("5.1", "utf8.char(1)", Hint("utf8", ("5.3", "5.4"))),
        ("5.1", "load 'return 1'", Hint("a load that takes a string", ("5.3", "5.4"))),
        ("5.1", "setfenv = nil; setfenv()", None),
        ("5.1", "bit.band(1, 2)", Hint("bit", ("5.1",))),
        ("5.1", "math.type(1)", Hint("math.type", ("5.3", "5.4"))),
        ("5.1", "local node = {}; return node.type.name", None),
        ("5.3", "local module; return module.name", None),
        ("5.3", "io = nil; io.write()", None),
        ("5.3", "local file = {}; file:close()", None),
        ("5.3", "local close; close()", None),
        ("5.3", "local log = {}; log.warn()", None),
        ("5.3", "pow(1, 2)", None),
        ("5.3", "unpack = 1; unpack()", None),
        ("5.3", "require 'module'", None),
    ],
)
def test_hints_for_the_messages_of_real_lua(version, source, expected):
    printed = oracle.run_lua(source, version).decode()
    assert printed.startswith("error: ")
    assert function_hint(printed, dialect_of(version)) == expected


@pytest.mark.parametrize(
    ("version", "source", "expected"),
    [
        ("5.1", "return 7 // 2", ("5.3", "5.4")),
        ("5.1", "goto done\n::done::", ("5.3", "5.4")),
        ("5.1", "x = 1 & 2\nlocal y <const> = 1", ("5.4",)),
        ("5.3", "local x <close> = nil", ("5.4",)),
        ("5.3", "local x <const> = 1\nlocal y = = 2", ("5.4",)),
        ("5.3", "return '\\u{7FFFFFFF}'", ("5.4",)),
        ("5.4", "local goto = 1", ("5.1",)),
        ("5.4", "return '\\.'", ("5.1",)),
        ("5.3", "x = = 1\nlocal x <const> = 1", None),
        ("5.3", "if x then\n\n", None),
        ("5.1", "break\n\nx = 1\n\n", None),
        ("5.1", "if x then break end\n\nx = 1\n\n", None),
        ("5.3", "do break end\n\nx = 1\n\n", None),
        ("5.3", "goto nowhere\n\nx = 1", None),
        ("5.3", "return 1", None),
        ("5.3", "\x1bLua", None),
    ],
)
def test_hints_for_syntax(version, source, expected):
    assert syntax_hint(source, dialect_of(version)) == (expected and Hint("this syntax", expected))


def test_the_work_for_a_syntax_hint_is_paid_for_and_bounded():
    def steps_for(comments):
        paid = []
        source = "local x <const> = 1\n" + f"-- {'.' * 1000}\nx() " * comments
        assert syntax_hint(source, dialect_of("5.3"), lambda steps, _: paid.append(steps))
        return sum(paid)

    assert steps_for(10) < steps_for(200) == steps_for(2000)


def failure_of(run, source):
    with pytest.raises(LuaError) as raised:
        run(source)
    return raised.value


@pytest.mark.parametrize(
    ("run", "source", "hint"),
    [
        (Lua().execute, "setfenv()", 'this is Lua 5.3, but Lua 5.1 has setfenv; use Lua(version="5.1")'),
        (Lua().execute, "bit.bor()", 'Lua 5.1 has bit; use Lua(version="5.1", modules=["bit"])'),
        (Lua(version="5.1").execute, "require 'bit'", 'bit is not open; use Lua(version="5.1", modules=["bit"])'),
        (lua51.LuaRuntime().execute, "bit.bor()", 'moonlet.lupa.lua51, and bit = require "bit"'),
        (Lua().execute, "assert(load 'local x <const> = 1')", 'Lua 5.4 has this syntax; use Lua(version="5.4")'),
        (Lua(version="5.1").load, "x = 1 // 2", 'Lua 5.3 and 5.4 have this syntax; use Lua(version="5.3")'),
        (moonlet.compile, "local x <const> = 1", 'Lua 5.4 has this syntax; use version="5.4"'),
        (lua51.LuaRuntime().execute, "warn()", "Lua 5.4 has warn; use the LuaRuntime of moonlet.lupa.lua54"),
        (lua51.LuaRuntime().compile, "x = ~1", "this syntax; use the LuaRuntime of moonlet.lupa.lua53"),
    ],
)
def test_a_traceback_shows_the_hint_and_the_message_stays_luas(run, source, hint):
    error = failure_of(run, source)
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert traceback.format_exception(each)[-1].endswith(hint + "\n")
        assert "hint" not in f"{each} {each.value} {each.traceback}"


def test_scripts_never_see_a_hint_and_the_host_sees_it_once():
    lua = Lua()
    lua.globals["run"] = lua.execute
    assert lua.eval("pcall(run, 'unpack()')") == (False, "<script>:1: attempt to call a nil value (global 'unpack')")
    assert len(failure_of(lua.execute, "run 'unpack()'").__notes__) == 1


def test_a_chunk_that_failed_to_load_gives_no_hint_to_another_error_or_state():
    lua = Lua()
    message = lua.eval("select(2, load 'local x <const> = 1')")
    assert not hasattr(failure_of(lua.execute, "error 'other'"), "__notes__")
    assert not hasattr(failure_of(Lua().eval("error"), message), "__notes__")


def test_a_limit_costs_the_hint_and_not_the_error():
    source = "local x <const> = 1\n" + "x() " * 2000
    lua = Lua()
    assert failure_of(lua.execute, source).__notes__
    lua.limits = Limits(steps=lua.steps - 1000)
    error = failure_of(lua.execute, source)
    assert type(error) is LuaSyntaxError and not hasattr(error, "__notes__")


def test_the_commands_can_import_hints_without_the_embedding_api():
    script = "import sys, moonlet.embed.hints; print(*[name for name in sys.modules if 'embed.' in name])"
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.split(".")[2] for name in names} == {"hints"}
