"""The Lua examples print what real Lua prints. The Python ones with tasks or snapshots are here too.

tests/embed runs the other Python ones.
"""

import doctest
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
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


@pytest.fixture
def run(tmp_path):
    """Runs an example in `tmp_path`. It gives the lines of the output or, if `status` is not 0, of the complaint."""

    def lines_of(name, *arguments, status=0):
        command = [sys.executable, EXAMPLES / name, *arguments]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert finished.returncode == status, finished.stderr
        return (finished.stderr if status else finished.stdout).splitlines()

    return lines_of


def test_the_restored_game_ends_as_the_original_does(run):
    assert run("game_loop.py") == [
        "saved: frame 10, 100 scripts running, 2909 gold left",
        "original: frame 20, 62 scripts running, 569 gold left",
        "restored: frame 20, 62 scripts running, 569 gold left",
        "the runaway script went round 20000 times",
        "the endings are the same",
    ]


def test_the_workflows_demonstration(run, tmp_path):
    assert run("workflow.py") == [
        "$ python workflow.py start laptop.flow laptop 1200",
        "waiting: Manager, may we buy the laptop for 1200?",
        "$ python workflow.py answer laptop.flow yes",
        "waiting: Finance, may we buy the laptop for 1200?",
        "$ python workflow.py answer laptop.flow maybe",
        "waiting: Finance, please say yes or no.",
        "$ python workflow.py answer laptop.flow yes",
        "done: Manager and Finance approved the laptop",
    ]
    assert os.listdir(tmp_path) == []


def test_the_workflow_as_a_command(run, tmp_path):
    assert run("workflow.py", "start", "a.flow", "desk", "300") == ["waiting: Manager, may we buy the desk for 300?"]
    assert run("workflow.py", "start", "a.flow", "lamp", "20", status=1) == ["a.flow exists already"]
    assert run("workflow.py", "answer", "a.flow", "no") == ["done: Manager refused the desk"]
    assert run("workflow.py", "answer", "a.flow", "yes", status=1) == ["a.flow has finished: Manager refused the desk"]
    assert os.listdir(tmp_path) == ["a.flow"]


def test_the_workflow_reports_a_bad_file_in_one_line(run, tmp_path):
    (missing,) = run("workflow.py", "answer", "a.flow", "yes", status=1)
    assert "No such file" in missing
    (tmp_path / "a.flow").write_text("a shopping list")
    (damaged,) = run("workflow.py", "answer", "a.flow", "yes", status=1)
    assert "snapshot" in damaged


def test_the_workflow_outlives_a_crash_while_it_is_stored(run, tmp_path, monkeypatch, clock):
    def crash(descriptor):
        os.ftruncate(descriptor, 10)
        raise OSError("the power is cut")

    run("workflow.py", "start", "a.flow", "desk", "300")
    answer = runpy.run_path(str(EXAMPLES / "workflow.py"))["answer"]
    with monkeypatch.context() as patch, pytest.raises(OSError, match="the power is cut"):
        patch.setattr(os, "fsync", crash)
        answer(tmp_path / "a.flow", "no")
    assert run("workflow.py", "answer", "a.flow", "yes") == ["done: Manager approved the desk"]


QUOTES = [
    "order 1 costs 21",
    "order 2 costs 9",
    "order 3 costs 9",
    "order 4 failed: limit exceeded: steps",
    "order 5 failed: rules.lua:10: attempt to perform arithmetic on a nil value (field '?')",
    "order 6 costs 21",
]


@pytest.mark.parametrize("options", [[], ["--dask"]], ids=["process pool", "dask"])
def test_the_rule_workers(run, options):
    assert run("rule_workers.py", *options) == QUOTES


def test_a_rule_worker_restores_once_and_keeps_requests_apart(capsys, clock):
    example = runpy.run_path(str(EXAMPLES / "rule_workers.py"))
    with ThreadPoolExecutor(1) as one_worker:
        example["serve"](one_worker)
    assert capsys.readouterr().out.splitlines() == QUOTES
    assert example["restored"].cache_info().misses == 1
