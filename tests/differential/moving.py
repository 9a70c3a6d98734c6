"""Moves generated programs from state to state at random pauses: `python tests/differential/moving.py --count 5000`."""

import argparse
import io
import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from differential.comparison import ARBITRARY
from differential.generator import VOCABULARIES, generate
from saving import JIT_MODES

from moonlet import Lua, LuaError

STOPS = 40


def _run(source, options, random=None, steps=None):
    """What it prints, and its steps. Given a `random` and those `steps`, it stops about `STOPS` times."""
    output = io.BytesIO()
    lua = Lua(stdout=output, **options)
    task = lua.load(source, name="program").start()
    try:
        while task.run(steps=random and random.choice([1, random.randint(1, 4 * steps // STOPS + 1)])) != "done":
            move = random.choice(["snapshot", "snapshot", "fork", *["stay"] * 5])
            if move == "snapshot":
                jit = random.choice([options["jit"], *JIT_MODES])
                lua = Lua.restore(lua.snapshot(), stdout=output, **options | {"jit": jit})
            elif move == "fork":
                lua = lua.fork()
            (task,) = lua.tasks
    except LuaError as error:
        if task.status != "failed":
            raise
        output.write(f"error: {error}".encode())
    return ARBITRARY.sub(b"", output.getvalue()), task.steps


def disturbance(seed):
    """None, or how the program of this number differs for having been moved."""
    random, version = Random(seed), [*VOCABULARIES][seed % 3]
    source = generate(random, version=version)
    options = {"version": version, "jit": JIT_MODES[seed // 3 % 3], "trusted": "debug." in source or "io." in source}
    if version != "5.4" and not seed % 5:
        options["hash_seed"] = seed
    expected, expected_steps = _run(source, options)
    output, steps = _run(source, options, random, expected_steps)
    if output != expected:
        return f"output: {output!r} in place of {expected!r}"
    return None if steps == expected_steps else f"steps: {steps} in place of {expected_steps}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="how many programs to run")
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed; the rest count up from it")
    options = parser.parse_args()
    failures = 0
    for seed in range(options.seed, options.seed + options.count):
        try:
            problem = disturbance(seed)
        except Exception as crash:
            problem = f"crash: {crash!r}"
        if problem:
            failures += 1
            print(f"seed {seed}, {problem[:300]}", flush=True)
    print(f"{options.count} programs, {failures} disturbed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
