"""What profiling costs: the CPU time of each program with a profile, as a ratio to that without.

python benchmarks/profiler.py                 every program, embedded and under the command
python benchmarks/profiler.py calls sort      some of them
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, median

PROGRAMS = Path(__file__).resolve().parent / "programs"
RUN_EMBEDDED = """import contextlib, sys, moonlet
lua = moonlet.Lua(trusted=True)
with lua.profile() if "--profile" in sys.argv else contextlib.nullcontext():
    lua.execute("arg = {} dofile(...)", sys.argv[-1])"""
COMMANDS = {"command": [sys.executable, "-m", "moonlet"], "embedded": [sys.executable, "-c", RUN_EMBEDDED]}


def cpu_seconds(command: list[str]) -> float:
    """Of all its threads."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ratio(command: list[str], program: Path, turns: int) -> float:
    """The median over pairs of runs. A shared machine changes speed, so only neighbouring runs can be compared."""
    times = [[cpu_seconds([*command, *option, str(program)]) for option in ([], ["--profile"])] for _ in range(turns)]
    return median(profiled / plain for plain, profiled in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in PROGRAMS.glob("*.lua")))
    parser.add_argument("--turns", type=int, default=7)
    options = parser.parse_args()
    print(f"{'':18}", *(f"{name:>9}" for name in COMMANDS))
    rows = []
    for name in options.names:
        rows.append([ratio(command, PROGRAMS / f"{name}.lua", options.turns) for command in COMMANDS.values()])
        print(f"{name:18}", *(f"{each:9.2f}" for each in rows[-1]), flush=True)
    print(f"{'geometric mean':18}", *(f"{geometric_mean(column):9.2f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
