"""Snapshots that earlier releases took. Never change those to make a test pass: storing.py only adds to them."""

import re
from pathlib import Path

import pytest
from embed.snapshots.storing import features_of, finish, function_names, load, make_files

from moonlet.embed.snapshots import SCHEMA
from moonlet.embed.snapshots.encoding import FORMAT
from moonlet.stdlib.restarting import SAVABLE

each_format = pytest.mark.parametrize("number", range(1, FORMAT + 1))


@each_format
def test_they_go_on_as_they_did(number, jit, tmp_path, monkeypatch):
    make_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    for case in load(number)[1]:
        assert finish(case["data"], case["trusted"], jit) == case["output"]


@each_format
def test_every_function_that_they_could_name_is_still_known(number):
    assert {*load(number)[0]} - function_names() == set()


def test_all_that_this_release_writes_is_among_them():
    names, cases = load(FORMAT)
    assert function_names() - {*names} == set()
    assert {*SCHEMA.kinds, *SAVABLE}.difference(*(features_of(case["data"]) for case in cases)) == set()


def test_every_kind_is_documented():
    page = (Path(__file__).parents[3] / "docs" / "snapshots.md").read_text("utf-8")
    documented = {
        kind for cell in re.findall(r"^\| (`.*?) \|", page, re.MULTILINE) for kind in cell[1:-1].split("`, `")
    }
    assert documented == {*SCHEMA.kinds}
