"""What `open_libraries` gives a state: the sandbox, where output goes, and the decoder."""

import io
import os
import sys

import pytest

from moonlet.embed.assembly import new_state
from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.signals import Exit, LimitReached, ScriptError
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.values import FALSE, TRUE
from moonlet.stdlib import open_libraries
from moonlet.stdlib.loading import compile_chunk


def opened(**options):
    state = new_state()
    open_libraries(state, **options)
    return state


def run(state, source, *arguments):
    return state.engine.enter(state, compile_chunk(state, source, "=test"), arguments)


def keys(table):
    return {key for key, _ in raw_items(table)}


def test_sandbox_lacks_everything_that_reaches_outside():
    trusted, sandbox = opened(), opened(trusted=False)
    assert keys(trusted.globals) - keys(sandbox.globals) == {"io", "debug", "loadfile", "dofile"}
    assert keys(trusted.loaded) - keys(sandbox.loaded) == {"io", "debug"}
    assert keys(run(sandbox, "return os")) == {"clock", "date", "difftime", "time"}
    assert keys(run(sandbox, "return package")) == {"config", "loaded", "preload", "searchers"}


def test_sandbox_requires_only_preloaded_modules(tmp_path):
    (tmp_path / "module.lua").write_text("return 'from a file'")
    state = opened(trusted=False)
    assert run(state, "package.path = ...; return pcall(require, 'module')", f"{tmp_path}/?.lua") == (
        FALSE,
        "module 'module' not found:\n\tno field package.preload['module']",
    )
    assert run(state, "function package.preload.module() return 1 end; return require 'module'") == 1


@pytest.mark.parametrize(
    "attempt",
    [
        "return load(chunk)",
        "return load(chunk, 'name', 'bb')",
        "return load(function() local piece = chunk; chunk = nil; return piece end)",
        "function package.decoder() return chunk end; return load('text')",
    ],
)
def test_sandbox_refuses_binary_chunks(attempt):
    function, message = run(opened(trusted=False), "local chunk = string.dump(function() end); " + attempt)
    assert function is None
    assert message.startswith("attempt to load a binary chunk")


def test_states_share_no_library_table():
    run(opened(), "os.time, package.searchers[1], getmetatable(io.stdout).write = nil")
    assert run(opened(), "return os.time and package.searchers[1] and io.stdout.write and true") is TRUE


ALL_BYTES = "".join(map(chr, range(256))) + "\xc3\xa9"


def test_any_bytes_reach_a_binary_sink():
    sink = io.BytesIO()
    run(opened(stdout=sink), "print(...); io.write(...)", ALL_BYTES)
    assert sink.getvalue() == f"{ALL_BYTES}\n{ALL_BYTES}".encode("latin-1")


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_any_bytes_survive_a_text_sink(encoding):
    sink = io.StringIO()
    run(opened(stdout=sink, encoding=encoding), "io.write(...)", ALL_BYTES)
    assert sink.getvalue() == ALL_BYTES.encode("latin-1").decode(encoding, "surrogateescape")


def test_any_bytes_pass_a_strict_text_file_in_order():
    sink = io.TextIOWrapper(io.BytesIO(), "utf-8")
    run(opened(stdout=sink), r"io.write('a', '\xff', 'b'):flush()")
    assert sink.buffer.getvalue() == b"a\xffb"


def test_default_output_follows_sys(monkeypatch):
    state = opened()
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    run(state, "print(1, nil); io.stderr:write('oops')")
    assert (sys.stdout.getvalue(), sys.stderr.getvalue()) == ("1\tnil\n", "oops")


def test_closed_sink_is_a_lua_error():
    sink = io.StringIO()
    sink.close()
    with pytest.raises(ScriptError) as caught:
        run(opened(stdout=sink), "print(1)")
    assert caught.value.value.startswith("test:1: cannot write to stdout: I/O operation on closed file")


def test_print_calls_the_global_tostring_for_one_value_at_a_time():
    sink = io.StringIO()
    source = "function tostring(v) return v ~= 3 and '<' .. v .. '>' end; print(1, 2); return pcall(print, 1, 3)"
    assert run(opened(stdout=sink), source) == (FALSE, "'tostring' must return a string to 'print'")
    assert sink.getvalue() == "<1>\t<2>\n<1>"


def test_decoder_serves_every_way_of_loading(tmp_path):
    path = tmp_path / "module.lua"
    path.write_text("#!/usr/bin/env moonlet\nreturn 42"[::-1])
    source = """
        local path, names = ..., {}
        function package.decoder(content, name) names[#names + 1] = name; return content:reverse() end
        package.path = path
        return load("1 nruter", "=text")(), loadfile(path)(), dofile(path), require("module"), table.unpack(names)
    """
    assert run(opened(), source, str(path)) == (1, 42, 42, 42, "=text", *[f"@{path}"] * 3)


def test_host_installs_a_decoder():
    reverse = run(opened(), "return string.reverse")
    assert run(opened(trusted=False, decoder=reverse), "return load('7 nruter')()") == 7


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return nil, 'wrong key'", "wrong key"),
        ("error('wrong key', 0)", "wrong key"),
        ("return {}", "'package.decoder' must return a string (got table)"),
        ("", "'package.decoder' must return a string (got nil)"),
    ],
)
def test_decoder_can_refuse(body, message):
    assert run(opened(), f"function package.decoder() {body} end; return load('return 1')") == (None, message)


def test_dofile_yields_after_a_decoder_that_went_deep(tmp_path):
    path = tmp_path / "chunk.lua"
    path.write_text("return coroutine.yield(1)")
    source = """
        local function deep(n, content) return n == 0 and content or (deep(n - 1, content)) end
        function package.decoder(content) collectgarbage(); return deep(5000, content) end
        local resume = coroutine.wrap(dofile)
        return resume(...), resume(2)
    """
    assert run(opened(), source, str(path)) == (1, 2)


def test_c_modules_are_found_and_refused(tmp_path):
    (tmp_path / "native.so").touch()
    state = opened()
    for name in ("native", "native.part"):
        _, message = run(state, f"package.cpath = ...; return pcall(require, '{name}')", f"{tmp_path}/?.so")
        assert message.endswith("native.so':\n\tC modules are not supported by Moonlet")
    assert run(state, "return package.loadlib('x', 'y')") == (None, "C modules are not supported by Moonlet", "absent")


def test_exit_flushes_files_and_passes_pcall(tmp_path):
    state = opened()
    with pytest.raises(Exit) as caught:
        run(state, "io.open(..., 'w'):write('kept'); pcall(os.exit, 3)", str(tmp_path / "file"))
    assert (caught.value.status, caught.value.close) == (3, False)
    assert (tmp_path / "file").read_text() == "kept"


def test_standard_files_leave_the_collector_idle():
    state = opened(stdout=io.StringIO())
    run(state, "io.write('text'); print(io.stdin)")
    assert not state.memory.is_counting


@pytest.mark.parametrize(
    ("source", "small"),
    [
        ("return #io.open(...):read('a')", 1000),
        ("return #io.open(...):read('l')", 1000),
        ("return #io.open(...):read(1 << 40)", 1000),
        ("return #io.lines(...)()", 1000),
        ("return io.open(...):read('n') or 0", 0),
        ("return loadfile(...) and 0", 0),
    ],
)
def test_reads_are_charged(tmp_path, source, small):
    def read(size):
        path = tmp_path / "spaces"
        path.write_text(" " * size)
        state = opened()
        state.meter.is_counting = True
        state.meter.switch_to(Budget(max_steps=5000))
        return run(state, source, os.fspath(path))

    assert read(1000) == small
    with pytest.raises(LimitReached):
        read(1_000_000)
