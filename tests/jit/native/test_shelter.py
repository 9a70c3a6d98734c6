"""Whatever befalls the host while LLVM is at work, the process stays whole. Each case has a process of its own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.native

PRELUDE = """
import gc, os, signal, sys, threading
from llvmlite.binding import ffi
from moonlet import Lua
from moonlet.jit.native.shelter import sheltered

def on_each_call_of_llvm(action):
    ffi.register_lock_callback(action, lambda: None)

def goes_native():
    with Lua(jit="native-always", cache=False) as lua:
        assert lua.eval("1 + 1") == 2
        return "compiled to machine code:" in lua._host.state.jit.report().splitlines()
"""


def output_of(program):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_an_interruption_at_any_call_of_llvm_reaches_the_host():
    program = """
def interrupt(number, frame):
    raise ValueError("from the handler")

signal.signal(signal.SIGINT, interrupt)
gc.disable()  # So no code is freed, and every call belongs to a compilation.
calls, due, interruptions = 0, None, 0

@on_each_call_of_llvm
def count():
    global calls
    calls += 1
    if calls == due:
        signal.raise_signal(signal.SIGINT)

for _ in range(2):
    calls = 0
    goes_native()
total = calls
for due in range(1, total + 1):
    calls = 0
    try:
        goes_native()
    except ValueError:
        interruptions += 1
due = None
(other := threading.Thread(target=lambda: print(interruptions == total > 10, goes_native()), daemon=True)).start()
other.join(60)
"""
    assert output_of(program) == "True True\n"


def test_each_handler_runs_once_afterwards_and_is_put_back():
    program = """
def handle(number, frame):
    events.append(signal.Signals(number).name)
    raise KeyboardInterrupt

def job():
    for number in numbers:
        signal.raise_signal(number)
    events.append("job")

events, numbers = [], (signal.SIGUSR1, signal.SIGUSR2)
for number in numbers:
    signal.signal(number, handle)
try:
    sheltered(job)
except KeyboardInterrupt:
    print(*events, all(signal.getsignal(number) is handle for number in numbers))
"""
    assert output_of(program) == "job SIGUSR1 SIGUSR2 True\n"


def test_a_signal_that_comes_while_the_handlers_are_put_back_waits_for_that():
    program = """
def at_next_call(frame, event, _):
    if event == "call":
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)

def job():
    sys.setprofile(at_next_call)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    sheltered(job)
except KeyboardInterrupt:
    print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    assert output_of(program) == "True\n"


def test_a_handler_written_in_c_stays():
    program = """
import faulthandler
signal.signal(signal.SIGUSR1, lambda *_: None)
faulthandler.register(signal.SIGUSR1, sys.stdout)
assert goes_native()
signal.raise_signal(signal.SIGUSR1)
"""
    assert "most recent call first" in output_of(program)


def test_a_child_that_is_forked_during_a_compilation_runs_scripts_and_handlers():
    program = """
inside, forked, handled = threading.Event(), threading.Event(), []
signal.signal(signal.SIGUSR1, lambda *_: handled.append(True))

def fork():
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(60)
        gc.collect()
        signal.raise_signal(signal.SIGUSR1)
        print(goes_native(), handled, flush=True)
        os._exit(0)
    print(os.waitpid(child, 0)[1])
    forked.set()

gc.disable()
goes_native()
threading.Thread(target=fork).start()
on_each_call_of_llvm(lambda: inside.set() or forked.wait())
print(goes_native())
"""
    assert output_of(program) == "False [True]\n0\nTrue\n"


def test_a_finalizer_may_use_the_state_in_the_middle_of_a_compilation():
    program = """
lua, nested = Lua(jit="native-always"), []
gc.disable()
lua.eval("0")

@on_each_call_of_llvm
def as_a_finalizer_might():
    if not nested:
        nested.append(None)
        nested.append(lua.eval("2 + 2"))

print(lua.eval("1 + 1"), nested[1])
"""
    assert output_of(program) == "2 4\n"
