"""`lfs`: against LuaFileSystem 1.8.0 where that is installed, and in what only a host can see."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from moonlet import LimitExceeded, Limits, Lua

CASES = Path(__file__).with_name("lfs_cases.lua")
VERSIONS = ("5.1", "5.3", "5.4")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_lfs(**options):
    return Lua(trusted=True, modules=["lfs"], **options)


def open_descriptors():
    return len(os.listdir("/dev/fd"))


@pytest.mark.parametrize("version", VERSIONS)
def test_results_and_errors_are_those_of_the_real_module(version):
    real = f"lua{version}"
    if not shutil.which(real) or subprocess.run([real, "-e", "require 'lfs'"], capture_output=True).returncode:
        pytest.skip(f"needs {real} and lua-filesystem")
    os.mkdir("real")
    expected = subprocess.run([real, CASES], cwd="real", capture_output=True, check=True).stdout
    os.mkdir("ours")
    os.chdir("ours")
    output = io.BytesIO()
    with Lua(version=version, trusted=True, stdout=output) as lua:
        lua.execute(CASES.read_text())
    assert output.getvalue().splitlines() == expected.splitlines()


@pytest.mark.parametrize("version", VERSIONS)
def test_names_are_bytes(version):
    os.mkdir(b"caf\xe9")
    source = "local names = {} for name in lfs.dir '.' do names[#names + 1] = name end return table.concat(names, ' ')"
    assert with_lfs(version=version, encoding=None).execute(source) == b". .. caf\xe9"


def test_a_loop_closes_its_directory_in_54():
    source = """
        local step, directory, first, closing = lfs.dir "."
        for _ in step, directory, first, closing do break end
        return select(2, pcall(step, directory))
    """
    assert "closed directory" in with_lfs(version="5.4").execute(source)


@pytest.mark.parametrize("version", VERSIONS)
def test_abandoned_directories_are_closed_before_descriptors_run_out(version):
    before = open_descriptors()
    with with_lfs(version=version) as lua:
        lua.execute("for i = 1, 3000 do lfs.dir '.' end")
        assert open_descriptors() < before + 500
    assert open_descriptors() == before


def test_closing_a_state_frees_its_directory_locks():
    with with_lfs() as lua:
        lua.execute("lock = lfs.lock_dir '.'")
        assert os.listdir() == ["lockfile.lfs"]
    assert os.listdir() == []


def test_a_lock_keeps_another_process_from_its_part_of_the_file():
    def is_free(byte):
        source = f"import fcntl; fcntl.lockf(open('file', 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, {byte})"
        return subprocess.run([sys.executable, "-S", "-c", source], capture_output=True).returncode == 0

    with with_lfs() as lua:
        assert lua.execute("file = io.open('file', 'w') return lfs.lock(file, 'w', 10, 5)") is True
        assert [is_free(byte) for byte in (9, 14, 15)] == [True, False, True]
        assert lua.eval("lfs.unlock(file, 14)") is True
        assert [is_free(byte) for byte in (13, 14)] == [False, True]


def test_the_output_of_a_host_cannot_be_locked():
    assert with_lfs(stdout=io.StringIO()).eval("lfs.lock(io.stdout, 'w')") == (None, "Bad file descriptor")


@pytest.mark.parametrize("function", ["lock", "unlock", "setmode"])
def test_only_a_file_is_taken_for_one(function):
    message = with_lfs(version="5.1").eval(f"select(2, pcall(lfs.{function}, 1, 'w'))")
    assert "FILE* expected, got number" in message


@pytest.mark.parametrize("value", ["lfs.attributes '.'", "lfs.currentdir()", "select(2, lfs.chdir(long))"])
def test_results_count_towards_the_memory_limit(value):
    lua = with_lfs(limits=Limits(memory=1 << 20))
    with pytest.raises(LimitExceeded, match="memory"):
        lua.execute(f"local long, kept = ('x'):rep(10000), {{}} for i = 1, 1e5 do kept[i] = {value} end")
