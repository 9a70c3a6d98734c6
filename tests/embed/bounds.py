"""Runs a script under limits, and holds it to the bounds of docs/sandbox.md.

Time is the process's CPU time, for the limit too, so that a busy machine changes no outcome.
"""

import json
import os
import resource
import sys
import time
import traceback
from pathlib import Path

from moonlet import LimitExceeded, LuaError
from moonlet.embed import host, limits, reporting
from moonlet.runtime.limits import meter

ADDRESS_SPACE_CAP = 3 << 30
CPU_SECONDS_CAP = 60
# The promise allows 50 MB, which would hide a fault that shows only under a larger limit.
SPARE_MEMORY = 12 << 20
# Native frames are not counted until they become records, and a full C stack makes about this much of those.
SPARE_FOR_NATIVE_FRAMES = 24 << 20
SPARE_SECONDS = 0.2


def peak_size():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def has_llvm():
    return "llvmlite" in sys.modules


def size_of_mapped_files():
    """A fork's size grows by the pages of LLVM's library as it touches them, though it shares them with its parent."""
    return int(Path("/proc/self/statm").read_text().split()[2]) * resource.getpagesize() if has_llvm() else 0


def in_own_process(job, *arguments):
    """What `job` returns, from a child with caps on memory and time. If the child dies, that is an error."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_CAP, ADDRESS_SPACE_CAP))
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
            for module in (host, limits, meter, reporting):
                module.monotonic = time.process_time
            with open(writing, "w") as pipe:
                json.dump(job(*arguments), pipe)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        answer = pipe.read()
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) or not answer:
        raise ChildProcessError(f"no answer from {job.__name__}{arguments}, which ended with status {status}")
    return json.loads(answer)


def run_limited(lua, bounds, function, *arguments, size_before=None):
    """How the call ended, its time and the growth of the process, and which of those are past the promise."""
    size, start = (size_before or peak_size()) - size_of_mapped_files(), time.process_time()
    lua.limits = bounds
    try:
        function(*arguments)
        outcome = "finished"
    except LuaError as error:
        outcome = error.limit if isinstance(error, LimitExceeded) else f"error: {str(error)[:80]}"
    seconds, growth = time.process_time() - start, peak_size() - size_of_mapped_files() - size
    faults = ["too slow"] * (seconds > 2 * bounds.seconds + SPARE_SECONDS)
    spare = SPARE_MEMORY + SPARE_FOR_NATIVE_FRAMES * has_llvm()
    faults += ["too large"] * (growth > 4 * bounds.memory + spare)
    return {"outcome": outcome, "seconds": round(seconds, 3), "growth": growth, "faults": faults}
