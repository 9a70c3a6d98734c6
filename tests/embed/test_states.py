import gc
import io
import subprocess
import sys
import threading

import pytest
from event_loops import SECONDS_UNTIL_STUCK

import moonlet
from moonlet import Cancelled, LimitExceeded, Limits, Lua, LuaError, LuaSyntaxError
from moonlet.bytecode.protection import ChunkKeys, write_chunk
from moonlet.compiler import compile_source


def run_python(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, check=True).stdout


def test_the_api_is_imported_only_when_used():
    assert run_python("import sys, moonlet.cli.lua; print('moonlet.embed.lua' in sys.modules)") == "False\n"
    assert all(getattr(moonlet, name).__name__ == name for name in moonlet.__all__)
    assert not hasattr(moonlet, "Host")


def test_the_default_state_reaches_nothing_outside(lua):
    assert lua.eval("io, debug, dofile, loadfile, package.path, package.loadlib, package.searchpath") == (None,) * 7
    assert set(lua.eval("os")) == {"clock", "date", "difftime", "time"}
    assert lua.eval("pcall(require, 'io')")[0] is False
    assert lua.eval("load(string.dump(function() end))")[0] is None
    with pytest.raises(LuaSyntaxError, match="binary chunk"):
        lua.load(lua.eval("string.dump(function() end)"))


def test_a_trusted_state_has_every_library(tmp_path):
    lua = Lua(trusted=True)
    lua.execute("file = io.open(..., 'w') file:write(type(debug.traceback), type(os.execute))", str(tmp_path / "a"))
    assert lua.execute(lua.eval("string.dump(function() return 1 end)")) == 1
    lua.close()
    assert (tmp_path / "a").read_text() == "functionfunction"


def test_print_goes_to_stdout(capsys):
    output = io.StringIO()
    Lua(stdout=output).execute("print('é', 1)")
    Lua().execute("print('default')")
    assert (output.getvalue(), capsys.readouterr().out) == ("é\t1\n", "default\n")


def test_states_share_nothing():
    changed, other = Lua(), Lua()
    expected = Lua().eval("math.random(1 << 30)")
    changed.execute("getmetatable('').__index = {} string.rep = nil x = 1 math.randomseed(5) math.random()")
    assert other.eval("('a'):rep(2), x, math.random(1 << 30)") == ("aa", None, expected)


def test_no_process_wide_setting_changes():
    source = """
import gc, random, signal, sys, locale
def settings():
    return (sys.getrecursionlimit(), gc.get_threshold(), gc.isenabled(), signal.getsignal(signal.SIGINT),
        signal.getsignal(signal.SIGALRM), sys.gettrace(), sys.getswitchinterval(), random.getstate(),
        locale.setlocale(locale.LC_ALL), sys.excepthook)
before = settings()
from moonlet import Lua, Limits, LimitExceeded
try:
    Lua(limits=Limits(seconds=600, memory=1 << 20)).execute("math.randomseed(1) local t while true do t = {t} end")
except LimitExceeded:
    print(before == settings())
"""
    assert run_python(source) == "True\n"


def test_closing_runs_finalizers_and_ends_all_use(lua):
    finalized = []
    with lua:
        table = lua.eval("setmetatable({1}, {__gc = ...})", lambda _: finalized.append(1))
        function = lua.load("return 1")
        with pytest.raises(LuaError, match="cannot close a running state"):
            lua.execute("(...)()", lua.close)
    lua.close()
    assert finalized == [1]
    for use in (lambda: lua.eval("1"), function, lambda: table[1], table.to_python, lambda: lua.globals["print"]):
        with pytest.raises(LuaError, match="closed"):
            use()


def test_closing_is_under_the_limits():
    lua = Lua(limits=Limits(steps=5000))
    lua.execute("keep = setmetatable({}, {__gc = function() while true do end end})")
    with pytest.raises(LimitExceeded):
        lua.close()
    with pytest.raises(LuaError, match="closed"):
        lua.eval("1")


@pytest.mark.parametrize("keys", [{"key": b"secret"}, {"opcode_key": "secret"}])
def test_the_host_loads_protected_chunks_with_the_key(keys):
    chunk = write_chunk(compile_source("return 7", "=a"), ChunkKeys(**keys))
    assert Lua(**keys).execute(chunk) == 7
    assert Lua(**keys, trusted=True).eval("load(...)()", chunk) == 7
    with pytest.raises(LuaSyntaxError, match="key"):
        Lua().load(chunk)
    with pytest.raises(LuaSyntaxError, match="binary chunk"):
        Lua(**keys).load(write_chunk(compile_source("return 7", "=a"), ChunkKeys()))


def test_a_decoder_sees_stored_chunks():
    lua = Lua(decoder=lambda content, name: content[::-1])
    assert lua.execute(b"1 nruter") == 1
    assert lua.eval("load('2 nruter')()") == 2


@pytest.mark.parametrize(
    "options",
    [{"jit": "on"}, {"limits": 5}, {"trusted": "no"}, {"stdout": "a.txt"}, {"key": "text"}, {"decoder": 1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Lua(**options)


def run_threads(job, count):
    threads = [threading.Thread(target=job, args=(index,)) for index in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_separate_states_run_in_separate_threads_with_limits(jit, clock):
    outcomes = {}
    all_running = threading.Barrier(4, action=lambda: clock.advance(1), timeout=SECONDS_UNTIL_STUCK)

    def job(index):
        lua = Lua(jit=jit, limits=Limits(seconds=0.05))
        with pytest.raises(LimitExceeded):
            lua.execute("n, meet = ... pcall(meet) while true do end", index, all_running.wait)
        outcomes[index] = lua.globals["n"]

    run_threads(job, 4)
    assert outcomes == {index: index for index in range(4)}


def test_threads_take_turns_on_one_state(lua):
    lua.globals["pause"] = lambda: threading.Event().wait(0.0001)
    add = lua.execute("n = 0 return coroutine.wrap(function() while 1 do local m = n pause() n = m + 1; "
                      "coroutine.yield() end end)")  # fmt: skip
    run_threads(lambda _: [add() for _ in range(50)], 4)
    assert lua.globals["n"] == 200


@pytest.mark.parametrize("body", ["while true do end", "while true do pcall(started) end", "s:find('.-.-.-.-x')"])
def test_another_thread_can_cancel(lua, body):
    started = threading.Event()
    lua.globals.update(started=started.set, s="a" * 5000)
    canceller = threading.Thread(target=lambda: started.wait() and lua.cancel())
    canceller.start()
    with pytest.raises(Cancelled):
        lua.load(f"pcall(function() started() {body} end)")()
    canceller.join()
    lua.cancel()
    assert lua.load("for i = 1, 1000 do started() end return 1")() == 1


def test_dropping_ten_thousand_states_leaves_memory_flat():
    def use_and_drop(count):
        for _ in range(count):
            lua = Lua()
            held = []
            lua.globals["hold"] = lambda value, lua=lua, held=held: held.append(value)
            lua.execute("c = coroutine.wrap(function() hold(_G) coroutine.yield() end) c()")
        del lua, held
        gc.collect()
        return sys.getallocatedblocks()

    before = use_and_drop(100)
    assert use_and_drop(10_000) - before < 1000
