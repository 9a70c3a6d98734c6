import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

RUNNER = str(Path(__file__).with_name("runaways.py"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the runner needs fork and resource limits")
def test_every_runaway_script_is_stopped_before_the_process_grows_far(jit):
    runner = runpy.run_path(RUNNER)
    finished = subprocess.run([sys.executable, RUNNER, jit], capture_output=True, text=True, check=True)
    reports = [json.loads(line) for line in finished.stdout.splitlines()]
    assert finished.stderr == ""
    assert [report["name"] for report in reports] == list(runner["SCRIPTS"])
    assert [
        report for report in reports if report["outcome"] == "finished" or "enough memory" in report["outcome"]
    ] == []
    assert [report for report in reports if report["growth"] > 4 * runner["LIMITS"].memory + (50 << 20)] == []
