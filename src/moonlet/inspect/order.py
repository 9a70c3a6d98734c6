"""Finds out whether a script's output depends on the order of `pairs`, by running it under several seeds.

Lua 5.1 has no seed, and so only one order. That is compared with the order of Moonlet's default layout.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from moonlet.dialects import LUA_53, Dialect, dialect_of
from moonlet.embed.assembly import new_state
from moonlet.embed.options import Version
from moonlet.inspect.labels import character_start, common_length, printable
from moonlet.inspect.running import InspectionError, Script, require_node_layout
from moonlet.inspect.traversals import Traversals
from moonlet.runtime.tables.hashing import hash_serial_number
from moonlet.runtime.tables.key_rules import key_rules_of

DEFAULT_RUNS = 10

# -P keeps Python files that lie beside the script from being imported.
_PYTHON = (sys.executable, "-P")
_TRACER = "from moonlet.inspect.traversals import main; main()"
# In another process these name something else.
_OWN_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/")
_SHOWN_BEFORE, _SHOWN_BYTES = 40, 120


@dataclass(frozen=True)
class Difference:
    """`where` is "stdout", "stderr" or "exit status". A text is None if that run's output had ended."""

    where: str
    line: int | None
    texts: list[str | None]


@dataclass(frozen=True)
class ChangedSite:
    """`orders` has the keys of one traversal under each seed, if one of the first few shows the change."""

    file: str
    line: int
    orders: list[list[str]]


@dataclass(frozen=True)
class OrderReport:
    """Without a `difference`, `seeds` has all that were tried. With one, it has the two that differ.

    The two are the same, and `is_repeatable` is False, if the output changes even when the seed does not.
    `commands` repeat those two runs, or the first if all failed alike. A seed of None is the default layout.
    """

    seeds: list[int | None]
    exit_status: int
    difference: Difference | None
    is_repeatable: bool
    sites: list[ChangedSite]
    commands: list[str]
    version: str


def check_order(
    script: str | os.PathLike[str],
    arguments: Sequence[str] = (),
    *,
    runs: int = DEFAULT_RUNS,
    stdin: str | os.PathLike[str] | None = None,
    version: Version = "5.3",
) -> OrderReport:
    """Run the file `script` in up to `runs` processes, with full access. Each reads the file `stdin`, or nothing."""
    if runs < 2:
        raise ValueError(f"comparing needs at least 2 runs, not {runs}")
    dialect = dialect_of(version)
    require_node_layout(dialect, "the order check")
    job = _Job(os.fspath(script), arguments, None if stdin is None else os.fspath(stdin), dialect)
    seeds: list[int | None] = [0, None]
    if key_rules_of(dialect).is_seeded:
        seeds = [hash_serial_number(number, 0) for number in range(runs)]
    first = job.run(seeds[0])
    for seed in seeds[1:]:
        if difference := _first_difference(first, job.run(seed)):
            break
    else:
        commands = [job.command(seeds[0])] if first.returncode else []
        return OrderReport(seeds, first.returncode, None, True, [], commands, version)
    pair = [seeds[0], seed]
    sites = _changed_sites(*map(job.trace, pair))
    if unprompted := _first_difference(first, job.run(seeds[0])):
        pair, difference = [seeds[0], seeds[0]], unprompted
    return OrderReport(pair, first.returncode, difference, not unprompted, sites, list(map(job.command, pair)), version)


class _Job:
    def __init__(self, path: str, arguments: Sequence[str], stdin: str | None, dialect: Dialect) -> None:
        self._dialect = dialect
        # So that it is taken neither for an option nor for standard input.
        self._words = [os.path.join(os.curdir, path) if path.startswith("-") else path, *arguments]
        self._stdin = stdin
        # A script that later runs cannot read, or that does not load, would seem to pass.
        for name in filter(None, (path, stdin)):
            if Path(name).is_fifo() or (name == path and name.startswith(_OWN_DESCRIPTORS)):
                raise InspectionError(f"{Script(name).name} must be a regular file, since every run reads it")
        Script(path).check(new_state(jit="off", dialect=dialect))

    def command(self, seed: int | None) -> str:
        command = shlex.join(["moonlet", *self._options(seed), *self._words])
        return command if self._stdin is None else f"{command} < {shlex.quote(self._stdin)}"

    def run(self, seed: int | None) -> subprocess.CompletedProcess[bytes]:
        return self._start("-m", "moonlet", *self._options(seed))

    def trace(self, seed: int | None) -> list[Traversals]:
        with TemporaryDirectory() as directory:
            report = Path(directory, "traversals.json")
            report.write_text("[]")  # It stays so if the script's process is killed.
            self._start("-c", _TRACER, str(report), self._dialect.version, json.dumps(seed))
            return [Traversals(**fields) for fields in json.loads(report.read_text())]

    def _options(self, seed: int | None) -> list[str]:
        version = [] if self._dialect is LUA_53 else ["--lua-version", self._dialect.version]
        return version if seed is None else [*version, "--hash-seed", str(seed)]

    def _start(self, *options: str) -> subprocess.CompletedProcess[bytes]:
        with open(self._stdin or os.devnull, "rb") as stdin:
            return subprocess.run([*_PYTHON, *options, *self._words], stdin=stdin, capture_output=True, check=False)


def _first_difference(
    one: subprocess.CompletedProcess[bytes], other: subprocess.CompletedProcess[bytes]
) -> Difference | None:
    for stream, a, b in (("stdout", one.stdout, other.stdout), ("stderr", one.stderr, other.stderr)):
        for number, lines in enumerate(zip_longest(a.splitlines(keepends=True), b.splitlines(keepends=True)), 1):
            if lines[0] != lines[1]:
                return Difference(stream, number, _excerpts(lines))
    if one.returncode != other.returncode:
        return Difference("exit status", None, [str(one.returncode), str(other.returncode)])
    return None


def _excerpts(lines: Sequence[bytes | None]) -> list[str | None]:
    """The two lines, cut to the part where they diverge."""
    texts = [(line or b"").decode("latin-1") for line in lines]
    if texts[0].removesuffix("\n") != texts[1].removesuffix("\n"):
        texts = [text.removesuffix("\n") for text in texts]
    common = common_length(*texts)
    start = common - _SHOWN_BEFORE if common > _SHOWN_BYTES - _SHOWN_BEFORE else 0
    return [None if line is None else _excerpt(text, start) for line, text in zip(lines, texts, strict=True)]


def _excerpt(text: str, start: int) -> str:
    start, end = character_start(text, start), character_start(text, start + _SHOWN_BYTES)
    return "..." * bool(start) + printable(text[start:end]) + "..." * (len(text) > end)


def _changed_sites(one: list[Traversals], other: list[Traversals]) -> list[ChangedSite]:
    """A place that only one of the runs reached is an effect of the difference, not a cause."""
    others = {(seen.file, seen.line): seen for seen in other}
    sites = []
    for seen in one:
        twin = others.get((seen.file, seen.line))
        if twin is not None and twin.digest != seen.digest:
            sites.append(ChangedSite(seen.file, seen.line, _example(seen.samples, twin.samples)))
    return sites


def _example(ones: list[list[str]], others: list[list[str]]) -> list[list[str]]:
    """Two orders of the same keys if there are such, or else the first two that differ."""
    ones, others = [each for each in ones if each not in others], [each for each in others if each not in ones]
    pairs = [[one, other] for one in ones for other in others]
    return next((pair for pair in pairs if sorted(pair[0]) == sorted(pair[1])), pairs[0] if pairs else [])
