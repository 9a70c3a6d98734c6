"""Runs generated programs as machine code, against real Lua, and looks for leaks.

    python tests/differential/native.py --count 50000

It starts itself again under PYTHONMALLOC=debug, so that any use of freed memory soon shows.
"""

import argparse
import gc
import os
import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from differential.comparison import ARBITRARY, disagreement, reduce, run_program
from differential.generator import DEFAULT_SIZE, VOCABULARIES, generate
from leaks import leak_in
from oracle import run_lua

from moonlet.jit import code
from moonlet.runtime.code_cache import CODE_CACHE

# Optimising takes long, so it comes up once in this list.
_TURNS = [*["native-eager", "native", "native-failing", "native-metered", "native-mixed"] * 2, "native-optimised"]
_VERSIONS = sorted(VOCABULARIES)


def fault_in(seed, size=DEFAULT_SIZE):
    """None, or what is wrong and the program. The seed also decides the version, the mode and whether steps count."""
    version, mode = _VERSIONS[seed % len(_VERSIONS)], _TURNS[seed % len(_TURNS)]
    counts_steps = mode == "native-metered" or bool(seed % 2)
    source = generate(Random(seed), size, version)
    expected = ARBITRARY.sub(b"", run_lua(source, version))
    steps = run_program(source, "off", True, version)[1] if counts_steps and "collectgarbage" not in source else None
    is_right = [True]

    def run():
        try:
            output, taken = run_program(source, mode, counts_steps, version)
            is_right[0] &= output == expected and steps in (None, taken)
        except Exception:
            is_right[0] = False
        CODE_CACHE.resize(CODE_CACHE.capacity)

    CODE_CACHE.resize(CODE_CACHE.capacity)
    leak = leak_in(run)
    if not is_right[0]:
        found = disagreement(source, [("off", True), (mode, counts_steps)], version)
        return f"{version}, {mode}: {found and found[1]}", reduce(source, *found, version) if found else source
    return leak and (f"{version}, {mode}: {leak}", source)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="how many programs to run")
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed; the rest count up from it")
    parser.add_argument(
        "--size", type=int, default=DEFAULT_SIZE, help="about how many statements each one tests, from 2"
    )
    options = parser.parse_args()
    if os.environ.get("PYTHONMALLOC") != "debug":
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | {"PYTHONMALLOC": "debug"})
    code.check_graph = lambda _: None  # That takes a quarter of the time, and the other fuzzer does it.
    failures = 0
    for done, seed in enumerate(range(options.seed, options.seed + options.count)):
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)  # In case the process dies.
        if fault := fault_in(seed, options.size):
            failures += 1
            print(f"seed {seed}, {fault[0]}\n{fault[1]}", flush=True)
        if done == len(_TURNS):
            gc.freeze()  # All is imported by now, and need not be searched for garbage after each program.
    print(f"{options.count} programs, {failures} faults")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
