"""`moonlet` as a process. Where lua5.3 has the same option, the expected text is what it prints."""

import os
import signal
import subprocess
import sys

import pytest

from moonlet import __version__
from moonlet.cli import luac

COMMAND = [sys.executable, "-m", "moonlet"]
BANNER = f"Moonlet {__version__} (Lua 5.3)\n"


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("LUA_"):
            monkeypatch.delenv(name)


def moonlet(*arguments, stdin="", **environment):
    done = subprocess.run(
        [*COMMAND, *arguments], input=stdin.encode("latin-1"), capture_output=True, env=os.environ | environment
    )
    return done.returncode, done.stdout.decode("latin-1"), done.stderr.decode("latin-1")


def test_options_run_in_order_before_the_script(tmp_path):
    (tmp_path / "module.lua").write_text("print('module', x); return 5")
    (tmp_path / "script.lua").write_text("print(module, ...); print(table.unpack(arg, -7, 0))")
    assert moonlet("-v", "-ex=1", "-l", "module", "--jit=off", "--", "script.lua", "-e", "b") == (
        0,
        BANNER + "module\t1\n5\t-e\tb\nmoonlet\t-v\t-ex=1\t-l\tmodule\t--jit=off\t--\tscript.lua\n",
        "",
    )


def test_source_and_arguments_are_bytes(tmp_path):
    (tmp_path / "script.lua").write_bytes(b"\xef\xbb\xbf#!/usr/bin/env moonlet\r\nio.write('\xe9', ...)\r\n")
    assert moonlet("script.lua", b"\xff\xc3\xa9") == (0, "\xe9\xff\xc3\xa9", "")


def test_standard_input_is_a_script():
    assert moonlet("-", "a", stdin="print(...)") == (0, "a\n", "")
    assert moonlet(stdin="print(1)") == (0, "1\n", "")
    assert moonlet("-e", "print(io.read('n', 'a'))", stdin="1 rest") == (0, "1\t rest\n", "")


def test_environment_is_used_unless_ignored():
    environment = {"LUA_INIT": "x = 1", "LUA_INIT_5_3": "x = 2", "LUA_PATH": "mine/?.lua;;"}
    source = "print(x, package.path:sub(1, 21))"
    assert moonlet("-e", source, **environment)[1] == "2\tmine/?.lua;/usr/local\n"
    assert moonlet("-E", "-e", source, **environment)[1] == "nil\t/usr/local/share/lua/\n"


TRACEBACK = "\nstack traceback:\n\t[C]: in function 'error'\n\t(command line):1: in main chunk\n\t[C]: in ?"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-e", "error('boom')"], "(command line):1: boom" + TRACEBACK),
        (["-e", "error({})"], "(error object is a table value)" + TRACEBACK),
        (["-e", "error(setmetatable({}, {__tostring = function() return 'described' end}))"], "described"),
        (["-e", "x ="], "(command line):1: unexpected symbol near <eof>"),
        (["missing.lua"], "cannot open missing.lua: No such file or directory"),
        (["--key-file", "missing", "-e", ""], "cannot open missing: No such file or directory"),
    ],
)
def test_errors_go_to_stderr(arguments, message):
    assert moonlet(*arguments) == (1, "", f"moonlet: {message}\n")


def test_usage():
    status, output, _ = moonlet("--help")
    assert (status, output.partition("\n")[0]) == (0, "usage: moonlet [options] [script [args]]")
    assert moonlet("-x") == (1, "", "moonlet: unrecognized option '-x'\n" + output)


@pytest.mark.parametrize(
    ("ending", "status", "output"),
    [("", 0, "text closed"), ("os.exit(7)", 7, "text"), ("os.exit(false, true)", 1, "text closed")],
)
def test_finalizers_run_when_the_state_closes(ending, status, output):
    source = "x = setmetatable({}, {__gc = function() io.write(' closed') end}); io.write('text'); " + ending
    assert moonlet("-e", source) == (status, output, "")


def test_output_is_ordered_as_by_c():
    source = "io.write('a'); io.stderr:write('1'); print('b'); io.write('c'); os.execute('printf 2')"
    done = subprocess.run([*COMMAND, "-e", source], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.stdout == b"1ab\n2c"


def start(source):
    return subprocess.Popen([*COMMAND, "-e", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_closed_pipe_ends_the_process_quietly():
    with start("while true do print('line') end") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)


def test_ctrl_c_is_a_lua_error():
    with start("print(pcall(function() print('ready'); while true do end end))") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert output.startswith(b"false\t") and output.endswith(b"interrupted!\n")
    assert (errors, process.returncode) == (b"", 0)


def test_piped_prompt():
    typed = "1 + 1, nil\nx =\n3\n=x\nx = = 1\n_PROMPT = '$ '\nprint = nil\nx"
    assert moonlet("-i", stdin=typed) == (
        0,
        BANNER + "> 1 + 1, nil\n2\tnil\n> x =\n>> 3\n> =x\n3\n> x = = 1\n> _PROMPT = '$ '\n$ print = nil\n$ x\n$ \n",
        "stdin:1: unexpected symbol near '='\nerror calling 'print' (attempt to call a nil value)\n",
    )


def test_limits_apply_to_each_entry_at_the_prompt():
    status, output, errors = moonlet("--max-steps=1000", "-i", stdin="while true do end\n6 * 7\n")
    assert (status, errors) == (0, "limit exceeded: --max-steps 1000\n")
    assert "\n42\n" in output


@pytest.mark.parametrize(
    ("option", "runaway", "named"),
    [
        ("--max-steps=10000", "while true do pcall(function() while true do end end) end", "--max-steps 10000"),
        ("--max-memory=2M", "local t = {} for i = 1, 1e9 do t[i] = {} end", "--max-memory 2097152"),
        ("--max-steps=10000", "x = setmetatable({}, {__gc = function() while true do end end})", "--max-steps 10000"),
    ],
)
def test_limits(option, runaway, named):
    assert moonlet(option, "-e", "print(1)", "-e", runaway) == (1, "1\n", f"moonlet: limit exceeded: {named}\n")


def test_time_limit():
    """Nothing has to finish first, since a busy machine could stop that too."""
    message = "moonlet: limit exceeded: --max-seconds 0.1\n"
    assert moonlet("--max-seconds=0.1", "-e", "while true do end") == (1, "", message)


def test_sandbox():
    source = "print(io, debug, os.getenv, x)"
    assert moonlet("--sandbox", "-e", source, LUA_INIT="x = 1") == (0, "nil\tnil\tnil\tnil\n", "")


def test_random_hash_seed_is_reported_and_reproduces_the_order():
    source = "for name in pairs(_G) do print(name) end"
    _, order, report = moonlet("--hash-seed", "random", "-e", source)
    assert moonlet("--hash-seed", report.removeprefix("moonlet: hash seed ").strip(), "-e", source) == (0, order, "")


def test_protected_chunk_needs_its_keys(tmp_path):
    (tmp_path / "script.lua").write_text("print('secret')")
    (tmp_path / "key").write_text("a key")
    keys = ["--key-file", "key", "--opcode-key", "shuffle"]
    assert luac.main([*keys, "-o", "script.luac", "script.lua"]) == 0
    assert moonlet(*keys, "script.luac") == (0, "secret\n", "")
    status, output, errors = moonlet("script.luac")
    assert (status, output) == (1, "")
    assert "key" in errors


def test_sandbox_runs_a_protected_script_but_no_other_binary_chunk(tmp_path):
    (tmp_path / "script.lua").write_text("print(io, load(string.dump(load '')) == nil)")
    assert luac.main(["--opcode-key", "K", "-o", "protected", "script.lua"]) == 0
    assert luac.main(["-o", "plain", "script.lua"]) == 0
    assert moonlet("--sandbox", "--opcode-key", "K", "protected") == (0, "nil\ttrue\n", "")
    assert "the opcode key is wrong" in moonlet("--sandbox", "--opcode-key", "other", "protected")[2]
    assert "attempt to load a binary chunk" in moonlet("--sandbox", "--opcode-key", "K", "plain")[2]


def test_jit_report_when_the_jit_is_off():
    assert moonlet("--jit=off", "--jit-report", "-e", "") == (0, "", "JIT: off\n")


def test_start_up_imports_only_what_it_needs():
    def imported(*arguments):
        report = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True).stderr
        return {line.rpartition("|")[2].strip() for line in report.splitlines()}

    added = imported("-c", "from moonlet.cli.lua import main; main(['moonlet', '-e', ''])") - imported("-c", "pass")
    assert "moonlet.stdlib" in added
    assert not added & {"typing", "argparse", "dataclasses", "subprocess", "tempfile", "asyncio", "prompt_toolkit"}
