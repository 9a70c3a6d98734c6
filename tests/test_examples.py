"""The Lua examples print what real Lua prints. tests/embed runs the Python ones."""

import doctest
import subprocess
import sys
from pathlib import Path

import pytest
from oracle import run_lua

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.lua")), ids=lambda path: path.name)
def test_example(path):
    ours = subprocess.run([sys.executable, "-m", "moonlet", path], capture_output=True, check=True)
    assert ours.stdout
    assert (ours.stdout, ours.stderr) == (run_lua(f"arg = {{ [0] = [==[{path}]==] }} dofile(arg[0])"), b"")


def test_the_readmes_example(clock):
    readme = EXAMPLES.parent / "README.md"
    failed, attempted = doctest.testfile(str(readme), module_relative=False, encoding="utf-8")
    assert attempted and not failed
