"""Each runner has a process of its own, which forks for every script."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the runners need fork and resource limits")

HERE = Path(__file__).parent
SWEEP_PARTS = {"5.3": 8, "5.1": 3, "5.4": 2}


def output_of(*arguments):
    finished = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=HERE)
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout.splitlines()


@pytest.mark.parametrize(("version", "fewest"), [("5.1", 50), ("5.3", 90), ("5.4", 45)])
def test_each_runaway_is_stopped_by_its_own_limit_within_the_bounds(jit, version, fewest):
    reports = [json.loads(line) for line in output_of("runaways.py", "--lua-version", version, jit)]
    assert len(reports) >= fewest
    assert [report for report in reports if report["outcome"] != report["expected"] or report["faults"]] == []


@pytest.mark.sweep
@pytest.mark.parametrize(("version", "part"), [(key, part) for key, n in SWEEP_PARTS.items() for part in range(n)])
def test_no_function_or_operator_breaks_the_bounds(version, part):
    command = ["sweep.py", "--lua-version", version, *["--brief"] * (version != "5.3")]
    names = output_of(*command, "--list")[part :: SWEEP_PARTS[version]]
    lines = output_of(*command, "--", *names)
    assert [line for line in lines if not line.startswith("swept ")] == []
    assert len(lines) == len(names) > 10


@pytest.mark.parametrize(
    ("version", "own", "shared", "absent"),
    [
        ("5.1", {"bit.band", "_G.newproxy", "package.loaders[1]", "io.stdout.read", "#a"}, "string.upper", "a // b"),
        ("5.4", {"coroutine.close", "getmetatable('').__add", "<close>", "a(b)"}, "io.stdout.read", "_G.unpack"),
    ],
)
def test_a_brief_sweep_leaves_out_only_what_is_shared(version, own, shared, absent):
    full, brief = (set(output_of("sweep.py", "--lua-version", version, "--list", *more)) for more in ([], ["--brief"]))
    assert own < brief < full and shared in full - brief and absent not in full


def test_the_sweep_finds_a_new_function_that_does_not_pay():
    program = """
import sys, sweep
from moonlet.stdlib.string import library

@library.function
def doubled(s: "str") -> "str":
    return s + s

assert "string.doubled" in sweep.subjects()
sweep.SECONDS = 5
sweep.main(["string.doubled"])
"""
    first_line = output_of("-c", program)[0]
    assert first_line.startswith("BROKEN string.doubled with long(") and "too large" in first_line
