"""Each runner has a process of its own, which forks for every script."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the runners need fork and resource limits")

HERE = Path(__file__).parent
SWEEP_PARTS = 8


def output_of(*arguments):
    finished = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=HERE)
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout.splitlines()


def test_each_runaway_is_stopped_by_its_own_limit_within_the_bounds(jit):
    reports = [json.loads(line) for line in output_of("runaways.py", jit)]
    assert len(reports) > 90
    assert [report for report in reports if report["outcome"] != report["expected"] or report["faults"]] == []


@pytest.mark.sweep
@pytest.mark.parametrize("part", range(SWEEP_PARTS))
def test_no_function_or_operator_breaks_the_bounds(part):
    names = output_of("sweep.py", "--list")[part::SWEEP_PARTS]
    lines = output_of("sweep.py", "--", *names)
    assert [line for line in lines if not line.startswith("swept ")] == []
    assert len(lines) == len(names) > 10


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
