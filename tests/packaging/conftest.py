"""These tests use the package registries, so they are opt-in: `pytest -m packaging`, `pytest -m pyodide`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def run():
    def output_of(*command, cwd):
        finished = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    return output_of


@pytest.fixture(scope="session")
def project_files(run):
    """What a commit of the whole checkout would hold."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    return {name for name in listed if (ROOT / name).is_file()}


@pytest.fixture(scope="session")
def distributions(run, tmp_path_factory):
    """`build` makes the sdist, and then the wheel from that."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(distributions):
    (path,) = distributions.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def sdist(distributions):
    (path,) = distributions.glob("*.tar.gz")
    return path


@pytest.fixture(scope="session")
def repository(run, project_files, tmp_path_factory):
    """A repository of the checkout as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in project_files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Snapshot", cwd=folder)
    return folder


@pytest.fixture
def examples(tmp_path):
    """A copy of the examples, outside the checkout."""
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


@pytest.fixture
def example_output(run, examples):
    """What the Lua example prints when the checkout runs it."""
    output = run(sys.executable, "-m", "moonlet", "word_frequency.lua", cwd=examples)
    assert output
    return output
