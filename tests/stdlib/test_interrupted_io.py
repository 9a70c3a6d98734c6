"""An exception of the host's signal handler reaches the host from inside any input or output."""

import errno
import functools
import io
import os
import signal

import pytest

from moonlet import Lua

ERROR = TimeoutError(errno.ETIMEDOUT, "the host's own")


def takes_anything(*_):
    raise ERROR.with_traceback(None)


def drops_its_arguments(number, frame):
    del number, frame
    raise ERROR.with_traceback(None)


def uninstalls_itself(number, frame):
    signal.signal(number, signal.SIG_IGN)
    raise ERROR.with_traceback(None)


@pytest.fixture(params=[functools.partial(takes_anything), drops_its_arguments, uninstalls_itself])
def ring(request):
    previous = signal.signal(signal.SIGUSR1, request.param)
    yield lambda *_, **__: signal.raise_signal(signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, previous)


def assert_reaches_the_host(lua, source):
    with pytest.raises(TimeoutError) as caught:
        lua.execute(f"pcall(function() {source} end) went_on = true")
    assert caught.value is ERROR
    assert lua.eval("went_on") is None


@pytest.mark.parametrize("jit", ["off", "always"])
@pytest.mark.parametrize(
    ("system_call", "source"),
    [
        ("open", "io.open('a')"),
        ("open", "io.lines('a')"),
        ("open", "loadfile('a')"),
        ("open", "os.tmpname()"),
        ("read", "file:read()"),
        ("read", "file:lines()()"),
        ("write", "file:write(('x'):rep(5000))"),
        ("write", "file:write('x'):close()"),
        ("write", "file:write('x') io.popen('true')"),
        ("lseek", "file:seek()"),
        ("lstat", "os.remove('a')"),
        ("rename", "os.rename('a', 'b')"),
    ],
)
def test_in_a_system_call(ring, jit, system_call, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Lua(trusted=True, jit=jit) as lua:
        lua.execute("file = io.open('a', 'w+') os.remove(os.tmpname())")
        with monkeypatch.context() as patch:
            patch.setattr(os, system_call, ring)
            assert_reaches_the_host(lua, source)


@pytest.mark.parametrize("source", ["print(1)", "io.write(1)", "io.flush()"])
def test_in_the_hosts_stdout(ring, source):
    sink = io.StringIO()
    sink.write = sink.flush = ring
    assert_reaches_the_host(Lua(trusted=True, stdout=sink), source)
