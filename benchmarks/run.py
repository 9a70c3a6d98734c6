"""Runs Moonlet in turn with a peer, and prints each ratio as its median and range.

    python benchmarks/run.py                      every group that needs no AWFY
    python benchmarks/run.py programs -k sort     some of one group
    python benchmarks/run.py awfy limits --awfy are-we-fast-yet/benchmarks/Lua

The peer for whole programs is `lua5.3`, or lupa in a process of its own where that is missing.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median, quantiles

import boundary
import per_request
import saving

HERE = Path(__file__).resolve().parent
COMMAND = [sys.executable, "-m", "moonlet"]
MOONLET, NATIVE = [*COMMAND, "--jit=auto"], [*COMMAND, "--jit=native"]
RUN_IN_LUPA = """import sys, lupa.lua53
lupa.lua53.LuaRuntime().execute("local path = ... arg = {select(2, ...)} dofile(path)", *sys.argv[1:])"""
RUN_EMBEDDED = """import sys, moonlet
moonlet.Lua(trusted=True).execute("local path = ... arg = {select(2, ...)} dofile(path)", *sys.argv[1:])"""
RUN_LIMITED = RUN_EMBEDDED.replace(
    "trusted=True", "trusted=True, limits=moonlet.Limits(steps=10**12, seconds=3600, memory=2 << 30)"
)
RUN_NATIVE_LIMITED = RUN_LIMITED.replace("trusted=True", "trusted=True, jit='native'")
RUN_PROFILED = RUN_EMBEDDED.replace(
    "moonlet.Lua(trusted=True)", "lua = moonlet.Lua(trusted=True)\nwith lua.profile(): lua"
)
IN_SLICES = [sys.executable, str(HERE / "saving.py")]
PEER = ["lua5.3"] if shutil.which("lua5.3") else [sys.executable, "-c", RUN_IN_LUPA]
LIMITS = ["--max-steps", str(10**12), "--max-seconds", "3600", "--max-memory", "2G"]
SCALING_JOBS = ("append", "hash_insert", "length", "clear_during_pairs", "queue", "table_concat")
# Debian files some libraries only under 5.1, though they run on 5.3 too.
LIBRARY_FOLDERS = (Path("/usr/share/lua/5.3"), Path("/usr/share/lua/5.1"))
# For each driver in libraries/, by the first word of its name: the Debian packages that it needs.
LIBRARY_PACKAGES = {
    "argparse": ["lua-argparse"],
    "binaryheap": ["lua-binaryheap"],
    "dkjson": ["lua-dkjson"],
    "luacheck": ["lua-check", "lua-penlight"],
    "luassert": ["lua-luassert"],
    "moses": ["lua-moses"],
    "penlight": ["lua-penlight"],
}
MODULES_NAMED_OTHERWISE = {"lua-check": "luacheck", "lua-penlight": "pl"}
# Inner iterations at which each benchmark can verify its result.
AWFY_SIZES = {
    "DeltaBlue": 6000, "Richards": 10, "Json": 40, "CD": 100, "Bounce": 600, "List": 800, "Mandelbrot": 750,
    "NBody": 250000, "Permute": 500, "Queens": 700, "Sieve": 1500, "Storage": 200, "Towers": 300,
}  # fmt: skip

# A name, and a function that measures both sides once and gives the ratio.
Cases = Iterator[tuple[str, Callable[[], float]]]


@dataclass
class Run:
    output: bytes
    cpu_seconds: float
    peak_memory: int


def run(
    command: list[str], folder: Path = HERE, environment: dict[str, str] | None = None, stderr: int | None = None
) -> Run:
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=stderr) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Run(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def against_peer(
    path: Path, figure: str, environment: dict[str, str] | None = None, command: list[str] = MOONLET
) -> float:
    theirs, ours = (run([*lua, str(path)], environment=environment) for lua in (PEER, command))
    if ours.output != theirs.output:
        sys.exit(f"{path.name}: Moonlet printed {ours.output!r}, the peer {theirs.output!r}")
    return float(getattr(ours, figure) / getattr(theirs, figure))


def time_ratio(ours: list[str], theirs: list[str], folder: Path = HERE, stderr: int | None = None) -> float:
    return run(ours, folder, stderr=stderr).cpu_seconds / run(theirs, folder).cpu_seconds


def programs(_: argparse.Namespace) -> Cases:
    """CPU time of the whole process, relative to the peer"""
    for path in sorted(HERE.glob("programs/*.lua")):
        yield path.stem, partial(against_peer, path, "cpu_seconds")


def is_installed(package: str) -> bool:
    module = MODULES_NAMED_OTHERWISE.get(package, package.removeprefix("lua-"))
    return any((folder / name).exists() for folder in LIBRARY_FOLDERS for name in (module, f"{module}.lua"))


def _libraries(command: list[str]) -> Cases:
    search_path = ";".join(f"{folder}/?.lua;{folder}/?/init.lua" for folder in LIBRARY_FOLDERS)
    # Without C modules, so that both sides run the same code.
    environment = os.environ | {"LUA_PATH_5_3": search_path, "LUA_CPATH_5_3": ""}
    for path in sorted(HERE.glob("libraries/*.lua")):
        missing = [package for package in LIBRARY_PACKAGES[path.stem.partition("_")[0]] if not is_installed(package)]
        if missing:
            print(f"  {path.stem:24}skipped: needs `apt-get install {' '.join(missing)}`")
        else:
            yield path.stem, partial(against_peer, path, "cpu_seconds", environment, command)


def libraries(_: argparse.Namespace) -> Cases:
    """Lua libraries from Debian's packages: CPU time of the whole process, relative to the peer"""
    return _libraries(MOONLET)


def _awfy_jobs(options: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    for name, size in AWFY_SIZES.items():
        yield name, ["harness.lua", name, str(options.repeat), str(size)]


def _on_awfy(options: argparse.Namespace, ours: list[str], theirs: list[str] = PEER) -> Cases:
    for name, job in _awfy_jobs(options):
        yield name, partial(time_ratio, ours + job, theirs + job, options.awfy)


def awfy(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet: CPU time of the whole process, relative to the peer"""
    return _on_awfy(options, MOONLET)


def embedded(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet in a `Lua`, which counts steps and leaves Python's collector alone, relative to the peer"""
    return _on_awfy(options, [sys.executable, "-c", RUN_EMBEDDED])


def all_limits(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet in a `Lua` with all three limits, relative to the peer"""
    return _on_awfy(options, [sys.executable, "-c", RUN_LIMITED])


def limits(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet with all three limits, relative to Moonlet without"""
    return _on_awfy(options, MOONLET + LIMITS, MOONLET)


def native(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet with the native tier, relative to the peer"""
    return _on_awfy(options, NATIVE)


def native_limits(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet in a `Lua` with the native tier and all three limits, relative to the peer"""
    return _on_awfy(options, [sys.executable, "-c", RUN_NATIVE_LIMITED])


def native_kernels(_: argparse.Namespace) -> Cases:
    """Classic kernels with the native tier: CPU time of the whole process, relative to the peer"""
    for path in sorted(HERE.glob("kernels/*.lua")):
        yield path.stem, partial(against_peer, path, "cpu_seconds", command=NATIVE)


def native_libraries(_: argparse.Namespace) -> Cases:
    """Lua libraries with the native tier, relative to the peer"""
    return _libraries(NATIVE)


def lua54_peer(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet in lua5.4, relative to the peer"""
    return _on_awfy(options, ["lua5.4"])


def luajit_peer(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet in LuaJIT, relative to the peer"""
    return _on_awfy(options, ["luajit"])


def slices(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet as a task in slices of 10,000 steps, relative to one call in a `Lua`"""
    return _on_awfy(options, [*IN_SLICES, "steps", "10000"], [sys.executable, "-c", RUN_EMBEDDED])


def slice_ends(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet in slices of 1 ms: the time within which 99 of 100 end, relative to 1 ms"""

    def percentile(job: list[str]) -> float:
        lengths = run([*IN_SLICES, "seconds", "0.001", *job], options.awfy).output.splitlines()[-1].split()
        return quantiles(map(float, lengths), n=100)[-1] / 0.001

    for name, job in _awfy_jobs(options):
        yield name, partial(percentile, job)


def snapshots(_: argparse.Namespace) -> Cases:
    """Snapshot and restore of 100,000 records, relative to pickle; a fork with Penlight, relative to lupa loading it"""
    yield "round_trip", saving.round_trip
    if is_installed("lua-penlight"):
        yield "fork_with_penlight", saving.fork_with_penlight


def lua51(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet as Lua 5.1, relative to Moonlet's 5.3"""
    return _on_awfy(options, [*MOONLET, "--lua-version", "5.1"], MOONLET)


def lua54(options: argparse.Namespace) -> Cases:
    """Are We Fast Yet as Lua 5.4, relative to Moonlet's 5.3"""
    return _on_awfy(options, [*MOONLET, "--lua-version", "5.4"], MOONLET)


def host(_: argparse.Namespace) -> Cases:
    """The boundary with Python: time relative to lupa"""
    for case in boundary.CASES:
        yield case.__name__, partial(boundary.ratio, case)


def requests(_: argparse.Namespace) -> Cases:
    """What a host does on each request, in a `Lua` with all three limits: time relative to lupa"""
    for case in per_request.CASES:
        yield case.__name__, partial(boundary.ratio, case)


def _on_each_program(ours: list[str], theirs: list[str], stderr: int | None = None) -> Cases:
    for path in sorted(HERE.glob("programs/*.lua")):
        yield path.stem, partial(time_ratio, [*ours, str(path)], [*theirs, str(path)], stderr=stderr)


def profile(_: argparse.Namespace) -> Cases:
    """CPU time of the command with --profile, relative to without"""
    return _on_each_program([*MOONLET, "--profile"], MOONLET, stderr=subprocess.DEVNULL)


def embedded_profile(_: argparse.Namespace) -> Cases:
    """CPU time of a Lua with a profile, relative to without"""
    return _on_each_program([sys.executable, "-c", RUN_PROFILED], [sys.executable, "-c", RUN_EMBEDDED])


def startup(_: argparse.Namespace) -> Cases:
    """CPU time of `moonlet -e ""`, relative to `python -c pass`"""
    command = str(Path(sys.executable).with_name("moonlet"))

    def best(job: list[str]) -> float:
        return min(run(job).cpu_seconds for _ in range(10))

    yield "empty_script", lambda: best([command, "-e", ""]) / best([sys.executable, "-c", "pass"])


def memory(_: argparse.Namespace) -> Cases:
    """Peak memory of the process, relative to the peer"""
    for path in sorted(HERE.glob("memory/*.lua")):
        yield path.stem, partial(against_peer, path, "peak_memory")


def scaling(_: argparse.Namespace) -> Cases:
    """Moonlet's time for 1,000,000 items, relative to 100,000"""

    def seconds(job: str, size: int) -> float:
        return float(run([*MOONLET, "scaling.lua", job, str(size)]).output)

    for job in SCALING_JOBS:
        yield job, lambda job=job: seconds(job, 1_000_000) / seconds(job, 100_000)


GROUPS = {
    group.__name__: group
    for group in (
        programs, libraries, awfy, embedded, all_limits, limits, lua51, lua54, host, requests, startup, memory, scaling,
        profile, embedded_profile, slices, slice_ends, snapshots,
        native, native_limits, native_kernels, native_libraries, lua54_peer, luajit_peer,
    )
}  # fmt: skip
NEED_AWFY = (
    "awfy", "embedded", "all_limits", "limits", "lua51", "lua54", "slices", "slice_ends",
    "native", "native_limits", "lua54_peer", "luajit_peer",
)  # fmt: skip
# These run only if they are named: they need llvmlite, or another Lua.
OPTIONAL = ("native", "native_limits", "native_kernels", "native_libraries", "lua54_peer", "luajit_peer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--awfy", type=Path, help="the folder of Are We Fast Yet that holds harness.lua")
    parser.add_argument("--repeat", type=int, default=1, help="iterations of Are We Fast Yet in one process")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("-k", default="", metavar="TEXT", help="only the cases with this in their name")
    options = parser.parse_args()
    names = options.groups or [
        name for name in GROUPS if name not in OPTIONAL and (options.awfy or name not in NEED_AWFY)
    ]
    for name in names:
        if name not in GROUPS or (name in NEED_AWFY and not options.awfy):
            parser.error(f"{name} needs --awfy" if name in GROUPS else f"no group is called {name}")
    print(f"CPython {platform.python_version()}, {platform.machine()}; peer: {'lupa' if PEER[1:] else 'lua5.3'}")
    for name in names:
        print(f"\n{name}. {GROUPS[name].__doc__}")
        medians = []
        for case, measure in GROUPS[name](options):
            if options.k.lower() in case.lower():
                ratios = [measure() for _ in range(options.runs)]
                medians.append(median(ratios))
                print(f"  {case:24}{medians[-1]:7.2f}x  ({min(ratios):.2f} to {max(ratios):.2f})", flush=True)
        if len(medians) > 1:
            print(f"  {'geometric mean':24}{geometric_mean(medians):7.2f}x")


if __name__ == "__main__":
    main()
