"""`os.execute` and `io.popen`. lupa is built without POSIX, so the expected values are lua5.3's."""

import subprocess
import sys

import pytest

from moonlet.embed.assembly import new_state
from moonlet.runtime.values import TRUE
from moonlet.stdlib import open_libraries
from moonlet.stdlib.loading import compile_chunk


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = new_state()
    open_libraries(state)
    yield lambda source, *arguments: state.engine.enter(state, compile_chunk(state, source, "=test"), arguments)
    state.collector.close()


@pytest.mark.parametrize("source", ["return os.execute(...)", "return io.popen(...):close()"])
@pytest.mark.parametrize(
    ("command", "results"),
    [("true", (TRUE, "exit", 0)), ("exit 3", (None, "exit", 3)), ("kill -s KILL $$", (None, "signal", 9))],
)
def test_how_a_command_ended(run, source, command, results):
    assert run(source, command) == results


def test_there_is_a_shell(run):
    assert run("return os.execute()") is TRUE


def test_reading_from_a_command(run):
    source = "local pipe = io.popen(...); return pipe:read(), pipe:read('a'), pipe:seek('set')"
    assert run(source, r"printf 'one\ntwo'") == ("one", "two", None, "Illegal seek", 29)


def test_writing_to_a_command(run, tmp_path):
    run("io.popen('cat > copy', 'w'):write('through a pipe'):close()")
    assert (tmp_path / "copy").read_text() == "through a pipe"


def test_files_are_flushed_before_a_pipe_opens(run):
    assert run("file = io.open('file', 'w'):write('pending'); return (io.popen('cat file'):read('a'))") == "pending"


def test_environment_variables_are_bytes(run, monkeypatch):
    monkeypatch.setenv("MOONLET_TEST", "\udcff")
    assert run("return os.getenv('MOONLET_TEST'), os.getenv('a=b'), os.getenv('')") == ("\xff", None, None)


@pytest.mark.parametrize("start", ["os.execute(%s)", "io.popen(%s, 'w'):close()"])
@pytest.mark.parametrize(
    "command", [["-m", "moonlet", "-e"], ["-c", "import moonlet, sys; moonlet.Lua(trusted=True).execute(sys.argv[1])"]]
)
def test_a_command_inherits_descriptors_and_dies_of_a_broken_pipe(command, start):
    source = "local file = io.open('/dev/stdout', 'a') " + start % "'echo given >&3; echo opened >&4; yes | head -1'"
    done = subprocess.run(["sh", "-c", '"$@" 3>&1', "sh", sys.executable, *command, source], capture_output=True)
    assert (done.stdout, done.stderr) == (b"given\nopened\ny\n", b"")
