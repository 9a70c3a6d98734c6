"""`term` and `system`, both whole and as the cores under the Lua files that Debian ships."""

import asyncio
import io
import os
import shutil
import subprocess
import time

import pytest
from event_loops import SECONDS_UNTIL_STUCK, in_event_loop, turns

from moonlet import Cancelled, LimitExceeded, Limits, Lua, LuaError

VERSIONS = ("5.1", "5.3", "5.4")

USES = r"""
local term, system = require "term", require "system"
local colors, cursor = term.colors, term.cursor
for _, module in ipairs {term, cursor, colors, system} do
  local names = {}
  for name, value in pairs(module) do names[#names + 1] = name .. (module == colors and tostring(value) or "") end
  table.sort(names)
  print(table.concat(names, " "))
end
print(term == require "term.core", colors == require "term.colors", cursor == require "term.cursor")
print(system == require "system.core", system._VERSION, select("#", system.sleep(-1)), _G.term, _G.system)
print(colors.red "a", colors.bright(colors.blue(1)), colors.dim(), colors.red .. "b", 1 .. colors.red .. colors.onblue)
print(colors.red(setmetatable({}, {__tostring = function() return "object" end})), colors.red.value)
print(term.isatty(io.stdout), term.clear() == io.stdout, cursor.jump == cursor["goto"])
term.cleareol() cursor.jump(1, "2") cursor.goup(3) cursor.godown(4) cursor.goright(5) cursor.goleft(6) cursor.save()
local file = io.tmpfile()
io.output(file)
cursor.restore()
cursor.jump(file, 7, 8)
file:seek "set"
print(file:read "*a")
"""


def without_lua_files(**options):
    lua = Lua(trusted=True, **options)
    lua.execute("package.path = ''")
    return lua


@pytest.mark.parametrize("new_state", [without_lua_files, lambda **options: Lua(trusted=True, **options)])
@pytest.mark.parametrize("version", VERSIONS)
def test_they_behave_as_the_real_modules(version, new_state):
    real = f"lua{version}"
    if not shutil.which(real) or subprocess.run([real, "-lterm", "-lsystem", "-e", ""], capture_output=True).returncode:
        pytest.skip(f"needs {real}, lua-term and lua-system")
    output = io.BytesIO()
    with new_state(version=version, stdout=output) as lua:
        lua.execute(USES)
    assert output.getvalue() == subprocess.run([real, "-e", USES], capture_output=True, check=True).stdout


@pytest.mark.parametrize("version", VERSIONS)
def test_colours_and_moves_need_no_lua_files(version):
    output = io.StringIO()
    without_lua_files(version=version, stdout=output).execute("""
        local colors, term = require "term.colors", require "term"
        term.cursor.jump(1, 2)
        print(colors.red "a", colors.onblue .. "b", colors == term.colors)
    """)
    assert output.getvalue() == "\x1b[1;2H\x1b[31ma\x1b[0m\t\x1b[44mb\ttrue\n"


def test_a_move_needs_its_numbers():
    with pytest.raises(LuaError, match=r"bad argument #3 to 'jump' \(number expected, got no value\)"):
        without_lua_files().execute("require('term').cursor.jump(io.stdout, 1)")


def test_what_is_a_terminal():
    class OnlyWrites:
        def write(self, text):
            pass

    source = "require('term').isatty(io.stdout)"
    assert without_lua_files(stdout=io.StringIO()).eval(source) is False
    assert without_lua_files(stdout=OnlyWrites()).eval(source) is False
    controller, terminal = os.openpty()
    with open(controller, "rb"), open(terminal, "w") as stdout, without_lua_files(stdout=stdout) as lua:
        assert lua.eval(source) is True
        lua.execute("isatty, file = require('term').isatty, io.open(..., 'w')", os.ttyname(terminal))
        assert lua.eval("isatty(file), file:close(), isatty(file)") == (True, True, False)


def test_the_clocks_are_the_system_s_and_a_sleep_lasts():
    lua = without_lua_files()
    before = time.time(), time.monotonic()
    now, later = lua.execute("local s = require 'system' s.sleep(0.02) return s.gettime(), s.monotime()")
    assert before[0] <= now <= time.time()
    assert before[1] + 0.02 <= later <= time.monotonic()


@pytest.mark.parametrize("seconds", ["1e6", "math.huge"])
def test_a_sleep_ends_at_the_time_limit(seconds, clock):
    lua = without_lua_files(limits=Limits(seconds=1))
    lua.globals["start_clock"] = lambda: setattr(clock, "tick", 0.25)
    with pytest.raises(LimitExceeded, match="seconds"):
        lua.execute(f"local system = require 'system' start_clock() pcall(system.sleep, {seconds})")


def test_a_sleep_ends_when_the_call_is_cancelled(monkeypatch):
    lua = without_lua_files()
    monkeypatch.setattr(time, "sleep", lambda _: lua.cancel())
    with pytest.raises(Cancelled):
        lua.execute("pcall(require('system').sleep, math.huge)")


@pytest.mark.parametrize("version", VERSIONS)
@in_event_loop
async def test_a_sleep_gives_the_event_loop_turns(version):
    lua = without_lua_files(version=version)
    call = asyncio.ensure_future(lua.execute_async("pcall(require('system').sleep, math.huge)"))
    await turns()
    assert call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call


@pytest.mark.parametrize("jit", ["off", "always"])
@in_event_loop
async def test_sleeps_overlap_in_an_async_call(jit, monkeypatch):
    lua, sleep, everyone, places = without_lua_files(jit=jit), asyncio.sleep, asyncio.Barrier(3), set()

    async def meet(seconds):
        if seconds != 0.0123:
            return await sleep(seconds)
        return places.add(await everyone.wait())

    monkeypatch.setattr(asyncio, "sleep", meet)
    source = """
        local function nap() require("system").sleep(0.0123) end
        require("concurrent").all {nap, nap, coroutine.wrap(nap)}
    """
    await asyncio.wait_for(lua.execute_async(source), SECONDS_UNTIL_STUCK)
    assert places == {0, 1, 2}
