"""Whatever befalls the host while LLVM is at work, the process stays whole. Each case has a process of its own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.native

PRELUDE = """
import gc, os, signal, sys, threading
from llvmlite.binding import ffi
from moonlet import Lua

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


def test_the_main_thread_never_calls_llvm_and_code_is_freed_with_its_state():
    program = """
from llvmlite.binding import ResourceTracker
threads, freed, dispose = set(), threading.Event(), ResourceTracker._dispose
ResourceTracker._dispose = lambda tracker: dispose(tracker) or freed.set()
on_each_call_of_llvm(lambda: threads.add(threading.get_ident()))
assert goes_native()
gc.collect()
freed.wait()
print(len(threads) > 0, threading.get_ident() in threads)
"""
    assert output_of(program) == "True False\n"


def test_an_interruption_at_any_call_of_llvm_reaches_the_host():
    program = """
from moonlet.jit.native import llvm_thread
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.disable()  # So no code is freed, and every call belongs to a compilation.
calls, due, interruptions = 0, None, 0

@on_each_call_of_llvm
def count():
    global calls
    calls += 1
    if calls == due:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

for _ in range(2):
    calls = 0
    goes_native()
total = calls
for due in range(1, total + 1):
    calls = 0
    try:
        goes_native()
    except KeyboardInterrupt:
        interruptions += 1
    llvm_thread.result_of(int)  # It waits for the job that was abandoned.
print(interruptions == total > 10, goes_native())
"""
    assert output_of(program) == "True True\n"


def test_a_child_that_is_forked_during_a_compilation_can_compile():
    program = """
inside, forking = threading.Event(), threading.Event()
goes_native()
os.register_at_fork(before=forking.set)
on_each_call_of_llvm(lambda: inside.set() or forking.wait())
gc.collect()  # The thread that frees the code now waits inside llvmlite's lock.
inside.wait()
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(0 if goes_native() else 1)
print(os.waitpid(child, 0)[1])
"""
    assert output_of(program) == "0\n"


def test_without_a_thread_the_script_runs_as_python_code():
    program = """
threading.stack_size(1 << 60)
lua = Lua(jit="native-always")
print(lua.eval("1 + 1"), "LLVM needs a thread" in lua._host.state.jit.report())
"""
    assert output_of(program) == "2 True\n"


def test_a_script_runs_while_python_shuts_down():
    program = """
import atexit
atexit.register(lambda: print(goes_native()))
print(goes_native())
"""
    assert output_of(program) == "True\nFalse\n"


def test_a_finalizer_may_run_a_script_in_the_middle_of_a_compilation():
    program = """
goes_native()
gc.disable()
nested = []

@on_each_call_of_llvm
def as_a_finalizer_might():
    if not nested:
        nested.append(None)
        nested.append(goes_native())

print(goes_native(), nested[1])
"""
    assert output_of(program) == "True False\n"
