"""`Lua.profile` with its own thread. Scripts run until they have been seen, however long that takes."""

import asyncio
import json
import signal
import sys
import threading

import pytest

from moonlet import Lua, LuaError

SPIN = """local function spin()
  for i = 1, 2000 do end
end
repeat spin() until has_seen("spin")"""


def profiled(lua):
    profile = lua.profile()
    lua.globals["has_seen"] = lambda name: any(row.name == name for row in profile.functions)
    return profile


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
def test_a_profile_is_a_table_data_and_a_file(version, tmp_path):
    lua = Lua(version=version)
    with profiled(lua) as profile:
        lua.execute(SPIN, name="spin.lua")
    profile.save(tmp_path / "profile.json")
    frames = json.loads((tmp_path / "profile.json").read_text())["shared"]["frames"]
    assert {"name": "spin", "file": "spin.lua", "line": 1} in frames
    assert ("spin.lua", 4) in [(row.chunk, row.line) for row in profile.lines]
    assert "spin.lua:1" in str(profile)


def test_async_calls_and_a_second_block():
    lua = Lua()
    with profiled(lua) as profile:
        asyncio.run(lua.execute_async(SPIN))
    with profile:
        lua.execute(SPIN.replace("spin", "turn"))
    assert {"spin", "turn"} <= {row.name for row in profile.functions}


def test_a_script_that_another_thread_is_running():
    lua, started, seen = Lua(), threading.Event(), threading.Event()
    thread = threading.Thread(target=lua.execute, args=("local a, b = ... a() b()", started.set, seen.wait))
    thread.start()
    started.wait()
    with lua.profile() as profile:
        while "Event.wait" not in [row.name for row in profile.functions]:
            seen.wait(0.001)
    seen.set()
    thread.join()


def test_nothing_of_the_process_changes_and_nothing_is_left_behind():
    def settings():
        return sys.getswitchinterval(), sys.getprofile(), [signal.getsignal(each) for each in signal.valid_signals()]

    lua, before, threads = Lua(), settings(), threading.enumerate()
    state = lua._host.state
    with pytest.raises(LuaError), lua.profile():
        assert settings() == before
        lua.execute("function f(x) return x end for i = 1, 1000 do f(i) end error()")
    assert threading.enumerate() == threads
    assert (state.meter.alarm, state.jit.has_probes) == (None, False)
    assert not lua.globals["f"]._value.routine.is_compiled


def test_a_state_with_much_compiled_code_keeps_it():
    lua = Lua(jit="always")
    function = lua.eval("function() end")
    function()
    lua._host.state.jit.nodes_compiled = 100_000
    with lua.profile():
        pass
    assert function._value.routine.is_compiled


def test_one_profile_at_a_time():
    lua = Lua()
    with lua.profile(), pytest.raises(RuntimeError, match="already being profiled"), lua.profile():
        pass
