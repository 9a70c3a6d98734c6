import subprocess
import sys
from pathlib import Path

import pytest
from compiler.reference import real_load, real_lua

from moonlet.bytecode.dump import dump
from moonlet.bytecode.protection import ChunkKeys
from moonlet.cli.luac import main
from moonlet.compiler.loader import load_chunk

SOURCE = "trace = 'a'"
COMMAND = [sys.executable, "-m", "moonlet.cli.luac"]


@pytest.fixture
def moonletc(tmp_path, monkeypatch, capfdbinary):
    """Runs a command line in a folder that holds a.lua, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    Path("a.lua").write_text(SOURCE)
    return lambda line: (main(line.split()), *capfdbinary.readouterr())


def test_default_output(moonletc):
    assert moonletc("a.lua") == (0, b"", b"")
    assert Path("luac.out").read_bytes() == real_load(SOURCE, "@a.lua")


def test_stripped_to_stdout(moonletc):
    assert moonletc("-s -o - -- a.lua") == (0, real_load(SOURCE, strip=True), b"")


def test_file_names_and_content_are_bytes(moonletc):
    Path("é.lua").write_bytes(b"\xef\xbb\xbf#!lua\nreturn '\xff'")
    assert moonletc("-o - é.lua")[1] == real_load("\nreturn '\xff'", "@é.lua".encode())


def test_parse_only(moonletc):
    assert moonletc("-p a.lua") == (0, b"", b"")
    assert not Path("luac.out").exists()


def test_listing_defaults_to_the_last_output(moonletc):
    moonletc("a.lua")
    short, full = moonletc("-l")[1], moonletc("-l -l")[1]
    assert short.startswith(b"\nmain <a.lua:0,0> (2 instructions at 0x")
    assert b"constants (2) for" in full
    assert b"constants (2) for" not in short


def test_several_inputs_run_in_order(moonletc):
    Path("b.luac").write_bytes(real_load("trace = trace .. 'b'"))
    combined = moonletc("-o - a.lua b.luac b.luac")[1]
    assert (
        real_lua.eval("function(chunk) local env = {} load(chunk, '', 'b', env)() return env.trace end")(combined)
        == b"abb"
    )


def test_a_function_with_upvalues_cannot_be_combined(moonletc):
    Path("f.luac").write_bytes(real_lua.execute("local a, b, c; return string.dump(function() return a, b, c end)"))
    assert b"cannot combine" in moonletc("a.lua f.luac")[2]


def test_version_and_help(moonletc):
    assert moonletc("-v")[1].startswith(b"Moonlet ")
    assert moonletc("-v a.lua")[0] == 0
    assert Path("luac.out").exists()
    status, text, _ = moonletc("--help")
    assert (status, text.splitlines()[0]) == (0, b"usage: moonletc [options] [filenames]")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no input files given"),
        ("-v -s", "no input files given"),
        ("-x", "unrecognized option '-x'"),
        ("-o", "'-o' needs argument"),
        ("-o -s a.lua", "'-o' needs argument"),
        ("--key-file", "'--key-file' needs argument"),
        ("--opcode-key= a.lua", "'--opcode-key' needs argument"),
        ("--opcode-key -s a.lua", "'--opcode-key' needs argument"),
        ("--key-file /dev/zero a.lua", "/dev/zero is too long for a key (the limit is 1 MB)"),
        ("a.lua -l", "cannot open -l: No such file or directory"),
        (".", "cannot read .: Is a directory"),
        ("-o missing/out a.lua", "cannot open missing/out: No such file or directory"),
        ("--key-file missing a.lua", "cannot open missing: No such file or directory"),
        ("--key-file empty a.lua", "the key is empty"),
        ("a.lua bad.lua", "bad.lua:1: unexpected symbol near <eof>"),
    ],
)
def test_failures(moonletc, line, message):
    Path("bad.lua").write_text("x =")
    Path("empty").touch()
    status, _, errors = moonletc(line)
    assert (status, errors.decode().splitlines()[0]) == (1, f"moonletc: {message}")
    assert not Path("luac.out").exists()


def test_protected_output(moonletc):
    Path("key").write_bytes(b"\xff\n")
    assert moonletc("-s --key-file key --opcode-key=K a.lua")[0] == 0
    opened = load_chunk(Path("luac.out").read_bytes(), "=test", keys=ChunkKeys(b"\xff\n", "K"))
    assert (dump(opened, strip=True), opened.lines) == (real_load(SOURCE, strip=True), [])
    assert moonletc("-l")[2] == b"moonletc: luac.out: chunk is encrypted, and no key was given\n"
    assert b"SETTABUP" in moonletc("-l --key-file=key --opcode-key K")[1]


def test_pipes():
    result = subprocess.run([*COMMAND, "-o", "-", "-"], input=SOURCE.encode(), capture_output=True, check=True)
    assert result.stdout == real_load(SOURCE, "=stdin")


def test_closed_pipe_is_quiet():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "-p", "-l", "-"], **pipes) as process:
        process.stdout.close()
        _, errors = process.communicate(SOURCE.encode())
    assert (process.returncode, errors) == (1, b"")


@pytest.mark.parametrize("version", ["5.1", "5.4"])
def test_other_version_combines_protects_and_lists(moonletc, version):
    Path("b.lua").write_text("print(trace .. 'b', (function() return _VERSION end)())")
    assert moonletc(f"--lua-version {version} -s --opcode-key k a.lua b.lua") == (0, b"", b"")
    assert b'"trace"' in moonletc(f"--lua-version={version} --opcode-key k -l")[1]
    assert f"it was compiled for Lua {version}".encode() in moonletc("--opcode-key k -l")[2]
    command = [sys.executable, "-m", "moonlet", "--lua-version", version, "--sandbox", "--opcode-key=k", "luac.out"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == f"ab\tLua {version}\n"


def test_version_is_shown_and_checked(moonletc):
    status, output, _ = moonletc("--lua-version 5.4 -v")
    assert (status, output[-10:]) == (0, b"(Lua 5.4)\n")
    assert moonletc("--lua-version 5.2 a.lua")[2].startswith(b"moonletc: '--lua-version' needs 5.1, 5.3 or 5.4, not")


def test_syntax_of_another_version_gets_a_hint(moonletc):
    Path("new.lua").write_text("local x <const> = 1")
    assert moonletc("new.lua")[2] == (
        b"moonletc: new.lua:1: unexpected symbol near '<'\n"
        b"moonletc: hint: this is Lua 5.3, but Lua 5.4 has this syntax; use --lua-version 5.4\n"
    )


def test_51_has_no_byte_order_mark(moonletc):
    Path("marked.lua").write_bytes(b"\xef\xbb\xbfx = 1")
    assert moonletc("--lua-version 5.1 marked.lua")[2].startswith(b"moonletc: marked.lua:1: unexpected symbol near")
