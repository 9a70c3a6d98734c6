"""Whatever befalls the host while LLVM is at work, the process stays whole. Each case has a process of its own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.native

PRELUDE = """
import contextlib, gc, os, signal, sys, threading, time
from llvmlite.binding import ffi
from moonlet import Lua
from moonlet.jit.native.shelter import sheltered

def on_each_call_of_llvm(action):
    ffi.register_lock_callback(action, lambda: None)

def has_gone_native(lua):
    return "compiled to machine code:" in lua._host.state.jit.report().splitlines()

def goes_native():
    with Lua(jit="native-always", cache=False) as lua:
        assert lua.eval("1 + 1") == 2
        return has_gone_native(lua)

@contextlib.contextmanager
def another_thread_compiling():
    inside, may_go_on = threading.Event(), threading.Event()
    thread = threading.Thread(target=goes_native)
    on_each_call_of_llvm(lambda: threading.current_thread() is thread and (inside.set() or may_go_on.wait()))
    thread.start()
    inside.wait()
    try:
        yield
    finally:
        may_go_on.set()
        thread.join()

def load_llvm():
    goes_native()
    gc.collect()

def cold_kernel():
    lua = Lua(jit="native", cache=False)
    source = "return function(n) local sum = 0 for i = 1, n do sum = sum + i % 7 * 0.5 end return sum end"
    return lua, lua.execute(source)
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
import atexit
inside, forked, handled = threading.Event(), threading.Event(), []
signal.signal(signal.SIGUSR1, lambda *_: handled.append(True))

def fork():
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(60)
        gc.collect()
        signal.raise_signal(signal.SIGUSR1)
        print(goes_native(), handled, flush=True)
        signal.alarm(5)
        atexit._run_exitfuncs()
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


def test_a_finalizer_may_run_lua_while_llvm_is_being_loaded():
    program = """
class AsAFinalizerMight:
    def find_spec(self, name, *_):
        if name == "moonlet.jit.native.machine":
            print(goes_native())

sys.meta_path.insert(0, AsAFinalizerMight())
print(goes_native())
"""
    assert output_of(program) == "False\nTrue\n"


def test_a_thread_does_not_wait_to_compile_but_tries_again_less_and_less_often():
    program = """
load_llvm()
lua, kernel = cold_kernel()
with another_thread_compiling():
    print(kernel(2_800_000), has_gone_native(lua))
tries = lua._host.state.jit._report.not_native
print(*tries, 1 < tries.total() < 15)
kernel(7_000_000)
print(has_gone_native(lua))
"""
    first, tries, last = output_of(program).splitlines()
    assert (first, last) == ("4200000.0 False", "True")
    assert tries.endswith("LLVM was in use True")


def test_plain_code_is_kept_while_it_cannot_be_optimised():
    program = """
lua, kernel = cold_kernel()
goes_native()
kernel(200_000)
report = lua._host.state.jit._report
gc.collect()
with another_thread_compiling():
    kernel(7_000_000)
print(has_gone_native(lua), report.not_native.total())
"""
    assert output_of(program) == "True 0\n"


def test_the_wait_after_a_collision_does_not_grow_with_the_time_before_it():
    program = """
from moonlet.jit.grades import PYTHON
from moonlet.jit.native.promotion import Promotion
load_llvm()
lua, kernel = cold_kernel()
Promotion.is_loaded = False  # So it runs as long as the first code of a process does.
with another_thread_compiling():
    while "LLVM was in use" not in lua._host.state.jit.report():
        kernel(10_000)
Promotion.is_loaded = True
for _ in range(30):
    kernel(10_000)
print(any(code.pc is None and code.grade != PYTHON for code in lua._host.state.jit.specialised_code()))
"""
    assert output_of(program) == "True\n"


def test_code_whose_optimisation_collides_keeps_its_grade():
    program = """
from moonlet.jit.grades import OPTIMISED
from moonlet.jit.native import shelter
load_llvm()
lua, kernel = cold_kernel()
jit, obstacle = lua._host.state.jit, shelter.obstacle
for _ in range(30):
    kernel(10_000)
with another_thread_compiling():
    shelter.obstacle = lambda: None  # As if the other thread began just after each look.
    while not jit._report.not_native:
        kernel(10_000)
    shelter.obstacle = obstacle
for _ in range(30):
    kernel(10_000)
print(OPTIMISED in [code.grade for code in jit.specialised_code()])
"""
    assert output_of(program) == "True\n"


def test_code_that_is_dropped_while_llvm_is_in_use_is_freed_afterwards():
    program = """
from moonlet.jit.native.machine import MACHINE
gc.disable()
goes_native()
(library,) = MACHINE.libraries.values()
tracker = library._tracker
with another_thread_compiling():
    gc.collect()
    print(tracker.closed)
print(tracker.closed)
"""
    assert output_of(program) == "False\nTrue\n"


def test_a_retired_linker_is_disposed_of_in_the_shelter():
    program = """
from moonlet.jit.native import machine, shelter
machine._LIBRARIES_PER_LINKER, exposed = 2, []
on_each_call_of_llvm(lambda: exposed.append(not shelter._in_use.locked()))
for _ in range(8):
    goes_native()
    gc.collect()
print(any(exposed), len(exposed) > 100)
"""
    assert output_of(program) == "False True\n"


def test_python_exits_once_a_daemon_thread_has_ended_its_compilation():
    program = """
kept = Lua(jit="native-always")
kept.eval("1 + 1")
inside = threading.Event()

def job():
    inside.set()
    time.sleep(1)
    print("ended", flush=True)

threading.Thread(target=sheltered, args=[job], daemon=True).start()
inside.wait()
"""
    assert output_of(program) == "ended\n"


def test_python_exits_although_a_daemon_thread_never_ends_its_compilation():
    program = """
from moonlet.jit.native import shelter
shelter._SECONDS_FOR_LAST_JOB = 0.1
kept = Lua(jit="native-always")
print(kept.eval("1 + 1"))
inside = threading.Event()
threading.Thread(target=sheltered, args=[lambda: inside.set() or time.sleep(1000)], daemon=True).start()
inside.wait()
"""
    assert output_of(program) == "2\n"


def test_another_thread_does_not_undo_what_the_main_thread_does_to_a_signal():
    program = """
from moonlet.jit.native import shelter
signal.signal(signal.SIGINT, signal.default_int_handler)
writes, sigaction = [], shelter._sigaction
shelter._sigaction = lambda number, new, old: writes.append(new is not None) or sigaction(number, new, old)
(thread := threading.Thread(target=sheltered, args=[lambda: None])).start()
thread.join()
print(any(writes), len(writes) > 0)
"""
    assert output_of(program) == "False True\n"


def test_a_small_thread_does_not_load_llvm_and_leaves_the_code_to_a_larger_one():
    program = """
lua, kernel = cold_kernel()
threading.stack_size(256 * 1024)
(thread := threading.Thread(target=kernel, args=[7_000_000])).start()
thread.join()
print("stack is too small" in lua._host.state.jit.report(), "moonlet.jit.native.machine" in sys.modules)
kernel(21_000_000)
print(has_gone_native(lua))
"""
    assert output_of(program) == "True False\nTrue\n"
