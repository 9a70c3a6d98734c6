import shutil
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PYODIDE = "pyodide@314.0.8"


@pytest.fixture(scope="module")
def run_in_pyodide(run, wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    run(shutil.which("npm") or "npm", "install", "--no-audit", "--no-fund", "--prefix", folder, PYODIDE, cwd=folder)
    launcher = shutil.copy(HERE / "run_in_pyodide.mjs", folder)
    return lambda program, cwd: run("node", launcher, wheel, program, cwd=cwd)


@pytest.mark.pyodide
def test_the_example(run_in_pyodide, examples, example_output):
    program = examples / "main.py"
    program.write_text("from moonlet.cli.lua import main\nraise SystemExit(main(['moonlet', 'word_frequency.lua']))")
    assert run_in_pyodide(program, examples) == example_output


@pytest.mark.pyodide
def test_coroutines_the_jit_and_limits(run_in_pyodide, tmp_path):
    assert run_in_pyodide(HERE / "inside_pyodide.py", tmp_path).split() == ["emscripten", "off", "auto", "always"]


def test_the_same_checks_pass_here(run, tmp_path):
    assert run(sys.executable, HERE / "inside_pyodide.py", cwd=tmp_path).split()[1:] == ["off", "auto", "always"]
