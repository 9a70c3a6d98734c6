"""`moonlet --lua-version` as a process. The expected text is what lua5.1 and lua5.4 print, but for the hints."""

from functools import partial
from pathlib import Path

import pytest
from cli.test_running_scripts import clean_surroundings, moonlet  # noqa: F401 (the fixture applies here too)

from moonlet import __version__
from moonlet.cli.options import Options
from moonlet.cli.session import Session

lua51 = partial(moonlet, "--lua-version=5.1")
lua54 = partial(moonlet, "--lua-version=5.4")


def test_54_starts_in_generational_mode_without_counting_allocations():
    session = Session(Options(["moonlet", "--lua-version=5.4"]))
    assert not session.state.memory.is_counting
    assert session.call(session.get_global("collectgarbage"), "incremental") == ("generational",)


def test_51_runs_its_options_without_arg_and_assigns_no_library():
    Path("library.lua").write_text("print('required', arg) return 5")
    Path("script.lua").write_text("print(library, x, arg[-1], arg[0], ...)")
    options = ("-v", "-e", "-- a comment", "-llibrary", "-earg=1", "script.lua", "a")
    assert lua51(*options, LUA_INIT="x = 1", LUA_INIT_5_1="x = 2") == (
        0,
        "required\tnil\nnil\t1\t-earg=1\tscript.lua\ta\n",
        f"Moonlet {__version__} (Lua 5.1)\n",
    )


@pytest.mark.parametrize(
    ("source", "report"),
    [
        ("error()", ""),
        ("error(setmetatable({}, {__tostring = function() return 'x' end}))", "(error object is not a string)"),
        ("debug = nil error('bare', 0)", "bare"),
        ("function debug.traceback(...) return table.concat({...}, '|') end error('own', 0)", "own|2"),
        (
            "error('boom', 0)",
            "boom\nstack traceback:\n\t[C]: in function 'error'\n\t(command line):1: in main chunk\n\t[C]: ?",
        ),
    ],
)
def test_51_reports_errors(source, report):
    assert lua51("-e", source) == (1, "", report and f"moonlet: {report}\n")


def test_51_sandbox_has_tracebacks_without_debug():
    assert lua51("--sandbox", "-e", "error('boom', 0)")[2].startswith("moonlet: boom\nstack traceback:\n\t[C]: in")


def test_51_prompt_prints_only_what_is_returned():
    status, output, errors = lua51("-i", stdin="1 + 1\nx\n= 4\n=x / 2, x\nmath.abs(x)\nif x then\n")
    assert (status, output) == (0, "> 1 + 1\n> x\n>> = 4\n> =x / 2, x\n2\t4\n> math.abs(x)\n> if x then\n>> \n")
    assert errors.splitlines()[1:] == ["stdin:1: unexpected symbol near '1'"]


def test_54_names_libraries_and_turns_warnings_on_in_order():
    Path("library-v2.lua").write_text("return 5")
    options = ("-l", "library-v2", "-lm=math", "-ewarn'a' w, warn = warn", "-W", "-ew'b' print(library, m.pi // 1, x)")
    assert lua54(*options, LUA_INIT="x = 1", LUA_INIT_5_4="x = 2") == (0, "5\t3.0\t2\n", "Lua warning: b\n")


def test_54_starts_with_the_generational_collector():
    assert lua54("-e", "print(collectgarbage('incremental'))")[1] == "generational\n"


def test_54_prompt_is_any_value_and_ends_if_that_fails():
    source = (
        "n = 0 _PROMPT = setmetatable({}, {__tostring = function() n = n + 1 return n < 3 and n or error('x', 0) end})"
    )
    assert lua54("-e", source, "-i", stdin="7\n=8\n9\n") == (
        1,
        f"Moonlet {__version__} (Lua 5.4)\n17\n7\n2=8\n8\n",
        "moonlet: x\n",
    )


@pytest.mark.parametrize("version", ["5.3", "5.4"])
def test_exit_in_a_finalizer_still_runs_the_others(version):
    source = "a = setmetatable({}, {__gc = function() print 'last' end})"
    source += "b = setmetatable({}, {__gc = function() os.exit(3, true) end})"
    assert moonlet("--lua-version", version, "-e", source) == (3, "last\n", "")


@pytest.mark.parametrize(("close", "output"), [("true", "second\tnil\nfirst\tnil\nfinalizer\n"), ("false", "")])
def test_54_exit_closes_variables_only_with_the_state(close, output):
    source = f"""
        local function closer(name) return setmetatable({{}}, {{__close = function(_, e) print(name, e) end}}) end
        kept = setmetatable({{}}, {{__gc = function() print "finalizer" end}})
        local first <close> = closer "first"
        pcall(function() local second <close> = closer "second" os.exit(3, {close}) end)
    """
    assert lua54("-e", source) == (3, output, "")


@pytest.mark.parametrize("jit", ["off", "always"])
def test_54_exit_passes_errors_between_handlers_and_leaves_coroutines_open(jit):
    source = """
        local function closer(name, f) return setmetatable({}, {__close = function(_, e) print(name, e) f() end}) end
        local a <close> = closer("a", os.time)
        local b <close> = closer("b", function() error("from b", 0) end)
        local c <close> = closer("c", function() os.exit(4, true) end)
        coroutine.wrap(function() local d <close> = closer("d", os.time) os.exit(3, true) end)()
    """
    assert lua54("--jit", jit, "-e", source) == (4, "c\tnil\nb\tnil\na\tfrom b\n", "")


def test_54_refuses_a_hash_seed():
    status, _, errors = lua54("--hash-seed", "random", "-e", "")
    assert status == 1
    assert errors.startswith("moonlet: '--hash-seed' needs Lua 5.1 or 5.3: Moonlet does not have the table layout")


@pytest.mark.parametrize(
    ("version", "source", "hint"),
    [
        ("5.1", "x = 7 // 2", "Lua 5.3 and 5.4 have this syntax; use --lua-version 5.3"),
        ("5.3", "local x <const> = 1", "Lua 5.4 has this syntax; use --lua-version 5.4"),
        ("5.4", "setfenv(1, {})", "Lua 5.1 has setfenv; use --lua-version 5.1"),
    ],
)
def test_hint_follows_the_error_however_the_code_arrives(version, source, hint):
    Path("script.lua").write_text(source)
    run = partial(moonlet, "--lua-version", version)
    for _, _, errors in (run("script.lua"), run("-e", "require 'script'"), run("-", stdin=source)):
        assert errors.endswith(f"\nmoonlet: hint: this is Lua {version}, but {hint}\n")
    assert run("-i", stdin=source)[2].endswith(f"\nhint: this is Lua {version}, but {hint}\n")


@pytest.mark.parametrize("options", [(), ("--sandbox",)])
def test_the_hint_about_bit_says_what_works(options):
    script = ("-e", "print(bit.bor(1, 2))")
    assert moonlet(*options, *script)[2].endswith("Lua 5.1 has bit; use --lua-version 5.1 -l bit\n")
    assert lua51(*options, *script)[2].endswith("the module bit is not open; use --lua-version 5.1 -l bit\n")
    assert lua51(*options, "-l", "bit", *script) == (0, "3\n", "")


def test_no_hint_for_an_error_that_was_caught_or_that_every_version_has():
    assert "hint" not in moonlet("-e", "load('local x <const> = 1') error('other')")[2]
    assert "hint" not in moonlet("-e", "x = = 1")[2]
