import os
import subprocess
import sys

import pytest

from moonlet import Lua, LuaError
from moonlet.embed import entry_points

PACKAGE = """
def make():
    return {"twice": lambda n: 2 * n, "apply": lambda f, x: f(x), "fail": lambda: 1 / 0}

SOURCE = "return {answer = 42}"
"""
DECLARED = """
[moonlet.modules]
sums = lua_extras:make
deep.source = lua_extras:SOURCE
broken = lua_extras:absent
"""


@pytest.fixture(autouse=True)
def installed(install_package, tmp_path, monkeypatch):
    install_package("lua_extras", PACKAGE, DECLARED)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    monkeypatch.setattr(entry_points, "_found", {})


@pytest.fixture(params=["5.1", "5.3", "5.4"])
def version(request):
    return request.param


def test_a_trusted_state_finds_a_packages_module(version):
    lua = Lua(version=version, trusted=True)
    assert lua.eval("require('sums').twice(2), require('deep.source').answer, sums") == (4, 42, None)
    with pytest.raises(LuaError, match=r"error loading module 'broken' from 'lua_extras:absent':\s+AttributeError"):
        lua.execute("require 'broken'")


def test_a_sandbox_has_only_those_that_it_is_given(version):
    assert Lua(version=version).eval("(pcall(require, 'sums'))") is False
    lua = Lua(version=version, modules=["sums"])
    env = lua.environment()
    assert lua.eval("require('sums') == sums, (pcall(require, 'deep.source'))") == (True, False)
    lua.execute("sums.twice = nil")
    assert lua.eval("require('sums').twice(3)", env=env) == 6


def test_a_sandbox_never_has_lfs():
    with pytest.raises(ValueError, match="'lfs' reaches outside the state"):
        Lua(modules=["lfs"])


@pytest.mark.parametrize(("version", "own"), [("5.1", "'bit', "), ("5.3", "")])
def test_an_unknown_module_is_refused(version, own):
    with pytest.raises(ValueError, match=f"unknown module 'io': Lua {version} offers {own}'cjson', 'cjson.safe', 'con"):
        Lua(version=version, modules=["io"])


def run_command(*arguments):
    done = subprocess.run([sys.executable, "-m", "moonlet", *arguments], capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_the_command_finds_a_packages_module():
    source = """
        local sums = require "sums"
        print(sums.twice(4), sums.apply(function(x) return x .. "!" end, "a"), pcall(sums.fail))
        print(pcall(sums.apply, error, "mine"))
        pcall(sums.apply, function() while true do end end, 1)
    """
    assert run_command("--max-steps", "100000", "-e", source).splitlines()[:3] == [
        "8\ta!\tfalse\tZeroDivisionError: division by zero",
        "false\tmine",
        "moonlet: limit exceeded: --max-steps 100000",
    ]


def test_a_module_that_nobody_has_costs_no_search_of_metadata(tmp_path, monkeypatch):
    (tmp_path / "lua_extras-1.0.dist-info" / "entry_points.txt").write_text(
        "[console_scripts]\nother = lua_extras:make"
    )
    monkeypatch.setattr("importlib.metadata.entry_points", None)
    with pytest.raises(LuaError, match="module 'sums' not found"):
        Lua(trusted=True).execute("require 'sums'")
