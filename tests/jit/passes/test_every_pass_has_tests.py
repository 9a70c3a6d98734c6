from pathlib import Path

import pytest

from moonlet.jit.passes import PASSES


@pytest.mark.parametrize("run_pass", PASSES)
def test_a_file_of_the_same_name_runs_the_pass(run_pass):
    path = Path(__file__).with_name(f"test_{run_pass.__module__.rpartition('.')[2]}.py")
    assert f"{run_pass.__name__}(" in path.read_text()
