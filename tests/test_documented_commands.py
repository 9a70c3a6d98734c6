"""The commands and programs in the docs run as written, and print exactly what is expected.

Blocks that show their own output are checked where they belong: `console` in tests/inspect, and `pycon` by doctest.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from moonlet import __version__

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Its examples need a project around them, or print times, so each has a test of its own.
PROJECTS = ROOT / "docs" / "projects.md"

FILES = {
    "a.lua": "print('a')",
    "b.lua": "print('b')",
    "game.lua": "print('game')",
    "script.lua": "print(...)",
    "untrusted.lua": "print(io, os.execute)",
}

SPEC = 'it("adds", function() assert.equal(2, require("src.sum")) end)'

LISTING = """
main <game.lua:0,0> (4 instructions at ADDRESS)
0+ params, 2 slots, 1 upvalue, 0 locals, 2 constants, 0 functions
\t1\t[1]\tGETTABUP \t0 0 -1\t; _ENV "print"
\t2\t[1]\tLOADK    \t1 -2\t; "game"
\t3\t[1]\tCALL     \t0 2 1
\t4\t[1]\tRETURN   \t0 1
"""

README_TABLE = """\
array part: 2 slots, 2 used
  [1]  10
  [2]  20
nodes: 8, 6 used, lastfree 5, hash seed 0
  node  key      value  main  next
     0  "six"    3         0
     1  (free)
     2  (free)
     3  "two"    3         3
     4  "three"  5         4     5
     5  "one"    3         4     7
     6  "five"   4         6
     7  "four"   4         4
chains: 4 -> 5 -> 7
#t is 2: Lua doubles past the array part until a key is absent, then bisects, reading t[2], t[3] (nil).
"""

# What each of a page's commands prints, in order. They share a directory that starts with FILES.
COMMAND_OUTPUTS = {
    "README.md": [README_TABLE],
    "chunks.md": ["", "", LISTING, "", "", "", "game\n"],
    "command-line.md": ["a\tb\n", "1024.0\n", "1024\n", f"Moonlet {__version__} (Lua 5.3)\n> \n", "nil\tnil\n"],
}

# These install packages, run the tests, or measure time.
NOT_RUN = ("pip install ", "apt-get install ", "git clone ", "pytest ", "python tests/", "python benchmarks/")

# What each of a page's Python programs prints, and the imports that the page takes for granted.
PROGRAM_OUTPUTS = {"from-lupa.md": ["42\n"], "inspector.md": [""], "sandbox.md": [""]}
PREAMBLES = {"sandbox.md": "from moonlet import Limits, Lua\n"}

on_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
on_each_plain_page = pytest.mark.parametrize(
    "page", [page for page in PAGES if page != PROJECTS], ids=lambda page: page.name
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """An indented line continues the command above it."""
    found = [command for block in blocks(page, "sh") for command in re.findall(r".+(?:\n .+)*", block)]
    return [command for command in found if not command.startswith(NOT_RUN)]


@pytest.fixture
def output_of(tmp_path):
    """Standard input is a terminal, as a reader's is, at which Ctrl-D has been pressed."""
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LUA_")}
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment["MOONLET_HISTORY"] = ""

    def run(*command):
        keyboard, terminal = os.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
            keys.write(b"\x04")
            done = subprocess.run(command, cwd=tmp_path, env=environment, stdin=stdin, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), command
        return re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", done.stdout)

    return run


@on_each_plain_page
def test_shell_commands(page, output_of):
    assert [output_of("sh", "-c", command) for command in commands(page)] == COMMAND_OUTPUTS.get(page.name, [])


@on_each_plain_page
def test_python_programs(page, output_of):
    preamble = PREAMBLES.get(page.name, "")
    outputs = [output_of(sys.executable, "-c", preamble + program) for program in blocks(page, "python")]
    assert outputs == PROGRAM_OUTPUTS.get(page.name, [])


# Unpacked, so that a new example on the page cannot go without a test.
RUN_TOOLS, INSTALL_AND_REQUIRE, PROFILE_COMMANDS = blocks(PROJECTS, "sh")
MODULE_SOURCE, PROFILE_PROGRAM = blocks(PROJECTS, "python")
LUACHECK, BUSTED, LUAROCKS = RUN_TOOLS.splitlines()


@pytest.mark.parametrize(
    ("tool", "command", "verdict"),
    [
        ("luacheck", LUACHECK, "0 errors in 1 file"),
        ("busted", BUSTED, "1 success / 0 failures"),
        ("luarocks", LUAROCKS, "installed for Lua 5.3"),
    ],
)
def test_debians_tools(tool, command, verdict, output_of, tmp_path):
    if not Path("/usr/bin", tool).exists():
        pytest.skip(f"{tool} is not installed")
    for name, source in {"src/sum.lua": "return 1 + 1\n", "spec/sum_spec.lua": SPEC}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(source)
    assert verdict in re.sub(r"\x1b\[\d*m", "", output_of("sh", "-c", command))


def test_the_module_in_python(output_of, install_package):
    (pyproject,) = blocks(PROJECTS, "toml")
    ((group, entries),) = tomllib.loads(pyproject)["project"]["entry-points"].items()
    install_package("lua_sha256", MODULE_SOURCE, f"[{group}]\nsha256 = {entries['sha256']}\n")
    command = INSTALL_AND_REQUIRE.replace("pip install . &&", "PYTHONPATH=.")
    assert output_of("sh", "-c", command) == hashlib.sha256(b"moon").hexdigest() + "\n"


def test_the_ways_to_profile(output_of, tmp_path):
    source = "local stop = os.clock() + 0.2 repeat until os.clock() > stop"
    (tmp_path / "game.lua").write_text(source)
    saved = tmp_path / "game.json"
    printing, saving = PROFILE_COMMANDS.splitlines()
    assert "game.lua:1" in output_of("sh", "-c", f"exec 2>&1; {printing}")
    assert output_of("sh", "-c", saving) == ""
    assert json.loads(saved.read_text())["profiles"]

    saved.unlink()
    preamble = f"import moonlet; lua, source = moonlet.Lua(), {source!r}\n"
    assert "game.lua:1" in output_of(sys.executable, "-c", preamble + PROFILE_PROGRAM)
    assert json.loads(saved.read_text())["profiles"]


def test_lua_programs_print_what_their_arrows_say(output_of):
    programs = [program for page in PAGES for program in blocks(page, "lua") if "-->" in program]
    assert programs
    for program in programs:
        assert output_of("moonlet", "-e", program) == "".join(re.findall(r"--> (.*\n)", program))


@on_each_page
def test_no_example_opts_out_of_its_check(page):
    assert "doctest:" not in page.read_text("utf-8")
