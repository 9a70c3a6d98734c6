import json
import re
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "moonlet"]
HEADING = re.compile(r"^(No samples|[\d.]+ s in Lua)", re.MULTILINE)


def moonlet(*arguments, cwd=None):
    return subprocess.run([*COMMAND, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("error()", 1), ("os.exit(3)", 3), ("while true do end", 1)])
def test_the_table_comes_however_the_script_ends(ending, status):
    done = moonlet("--profile", "--max-steps=500", "-e", f"print(1) {ending}")
    assert (done.returncode, done.stdout) == (status, "1\n")
    assert HEADING.search(done.stderr)


def test_the_table_comes_after_an_interruption():
    command = [*COMMAND, "--profile", "-e", "print() io.flush() while true do end"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert "interrupted!" in errors and HEADING.search(errors)


def test_output_for_speedscope(tmp_path):
    done = moonlet("--profile-output", "out.json", "-e", "x = 1", cwd=tmp_path)
    assert json.loads((tmp_path / "out.json").read_text())["profiles"][0]["type"] == "sampled"
    assert not HEADING.search(done.stderr)


def test_output_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    done = moonlet("--profile-output", "none/out.json", "-e", "print(1)", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "moonlet: cannot write the profile to 'none/out.json': No such file or directory\n"
