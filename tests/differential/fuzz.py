"""Runs generated programs in real Lua and in every mode: `python tests/differential/fuzz.py --count 20000 --seed 0`."""

import argparse
import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from differential.comparison import disagreement, reduce, runs_for
from differential.generator import DEFAULT_SIZE, VOCABULARIES, generate
from oracle import MODES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lua-version", choices=VOCABULARIES, default="5.3", help="the dialect to write and run")
    parser.add_argument("--count", type=int, default=1000, help="how many programs to run")
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed; the rest count up from it")
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE, help="about how many statements each one tests")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="run only these")
    parser.add_argument("--brief", action="store_true", help="do not reduce or print the programs that disagree")
    options = parser.parse_args()
    version, failures = options.lua_version, 0
    for seed in range(options.seed, options.seed + options.count):
        source = generate(Random(seed), options.size, version)
        runs = [run for run in runs_for(seed, version) if run[0] in options.modes]
        if found := disagreement(source, runs, version):
            failures += 1
            print(f"seed {seed}, mode {found[0][0]}, {found[1]}", flush=True)
            if not options.brief:
                print(reduce(source, *found, version), flush=True)
    print(f"{options.count} programs, {failures} disagreements")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
