"""The inspector on Lua 5.1 and 5.4."""

import shlex
import subprocess
import sys

import pytest
from oracle import real_lua

from moonlet import Lua, inspect


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(module, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments], capture_output=True, encoding="utf-8", check=False
    )
    return done.returncode, done.stdout, done.stderr


def test_nodes_of_51_are_in_the_order_of_lua_and_numbers_read_as_there():
    constructor = "{ [4] = 1, [2^53] = 2.0, [-7] = 3, [0.5] = 4, name = 5, [true] = 6 }"
    view = inspect.view_table(Lua(version="5.1", hash_seed=9).eval(constructor))
    listing = f"local s = '' for k, v in pairs {constructor} do s = s .. tostring(k) .. '=' .. v .. ' ' end return s"
    entries = [f"{node.key}={node.value}".replace('"', "") for node in view.nodes if node.status == "used"]
    assert (entries, view.hash_seed) == (real_lua("5.1").execute(listing).split(), None)


def test_steps_of_51_follow_its_hashing():
    # As doubles, 1 and 8 are 0x3FF0... and 0x4020..., which are alike modulo 3. In 5.3 they do not collide.
    recording = inspect.record_steps("return { [1] = 1, [8] = 2, [0] = 3 }", version="5.1")
    assert recording.steps[2].sentence.startswith("8 collides at node 0 with 1")


@pytest.mark.parametrize(
    ("version", "tags"),
    [
        ("5.1", [0x01, 0x01, 0x03, 0x03, 0x04, 0x06]),
        ("5.3", [0x01, 0x01, 0x13, 0x03, 0x54, 0x16]),
        ("5.4", [0x01, 0x11, 0x03, 0x13, 0x54, 0x16]),
    ],
)
def test_tags_are_those_of_the_version(version, tags):
    lua = Lua(version=version)
    assert [inspect.view_value(lua, value).tag for value in (False, True, 1, 1.5, "x" * 50, lua.eval("type"))] == tags


def test_51_interns_long_strings_and_hashes_doubles():
    lua = Lua(version="5.1", hash_seed=3)
    assert inspect.view_value(lua, "x" * 50).interned
    assert inspect.view_value(lua, 1).hash == 0x3FF00000
    assert inspect.view_strings(lua).hash_seed is None


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("f = setfenv(function() end, { big = big })", "_G.f<environment>.big"),
        ("function f() return big end", "_G.f<upvalue big>"),
        ("weak = setmetatable({ [{}] = big }, { __mode = 'k' })", "_G.weak[<table>]"),
    ],
)
def test_paths_in_the_heap_of_51(source, path):
    lua = Lua(version="5.1")
    lua.execute(f"local big = {{}} for i = 1, 1000 do big[i] = true end {source}")
    assert inspect.view_heap(lua).largest_tables[0].path == path


def test_order_check_of_51_compares_the_two_layouts(tmp_path):
    (tmp_path / "s.lua").write_text(
        """for k in pairs { 1, 2, only = 3 } do print(k) end
        for k in pairs { north = 1, east = 2, south = 3, west = 4 } do print(k) end"""
    )
    report = inspect.check_order("s.lua", version="5.1")
    assert (report.seeds, [site.line for site in report.sites]) == ([0, None], [2])
    for command, order in zip(report.commands, report.sites[0].orders, strict=True):
        assert run(*shlex.split(command))[1].split()[3:] == [key.strip('"') for key in order]


@pytest.mark.parametrize(
    "arguments", ["table -e {}", "table --steps -e {}", "strings -e 1", "order s.lua", "heap --hash-seed 0 -e 1"]
)
def test_what_needs_a_layout_is_refused_in_54(arguments):
    command, *rest = arguments.split()
    status, output, errors = run("moonlet.cli.inspect", command, "--lua-version", "5.4", *rest)
    assert (status, output) == (2, "")
    assert errors.endswith("needs Lua 5.1 or 5.3: Moonlet does not have the table layout of Lua 5.4\n")


def test_views_of_a_54_state_are_refused_or_have_no_hash():
    lua = Lua(version="5.4")
    for view in (lambda: inspect.view_table(lua.eval("{}")), lambda: inspect.view_strings(lua)):
        with pytest.raises(inspect.InspectionError, match=r"table layout of Lua 5\.4"):
            view()
    status, output, _ = run("moonlet.cli.inspect", "value", "--lua-version", "5.4", "-e", "2.0, 'text'")
    assert (status, output.split()[0], "hash" in output) == (0, "2.0", False)


@pytest.mark.parametrize("code", ["local x <const> = 1", "warn 'x'"])
def test_the_command_hints_at_the_version_that_has_it(code):
    status, _, errors = run("moonlet.cli.inspect", "value", "-e", code)
    assert status == 2 and errors.endswith("; use --lua-version 5.4\n")
