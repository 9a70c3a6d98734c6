"""`moonlet-inspect` as a process. test_documented_output.py checks the text of each view."""

import json
import shlex
import subprocess
import sys
from dataclasses import asdict

import pytest

from moonlet import Lua, inspect


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    command = [sys.executable, "-m", "moonlet.cli.inspect", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    return done.returncode, done.stdout, done.stderr


def test_json_is_the_python_view_and_the_scripts_output_stays_apart():
    status, output, errors = run("table", "--json", "--hash-seed", "9", "-e", "print('hi') return { 1, x = 2 }")
    assert (status, errors) == (0, "hi\n")
    assert json.loads(output) == asdict(inspect.view_table(Lua(hash_seed=9).eval("{ 1, x = 2 }")))


@pytest.mark.parametrize(("command", "field"), [("strings", "load"), ("heap", "largest_tables")])
def test_other_views_as_json(command, field):
    assert json.loads(run(command, "--json", "-e", "os.exit()")[1])[field]


def test_script_gets_its_arguments(tmp_path):
    (tmp_path / "s.lua").write_text("return arg[0], ...")
    views = json.loads(run("value", "--json", "--", "s.lua", "é", "-x")[1])
    assert [view["text"] for view in views] == ['"s.lua"', '"é"', '"-x"']


def test_bytes_from_the_script_and_its_children_go_to_stderr():
    status, output, errors = run("value", "--json", "-e", "os.execute('echo child') io.write('é') return 1")
    assert (status, len(json.loads(output)), errors) == (0, 1, "child\né")


def test_script_runs_after_lua_init(monkeypatch):
    monkeypatch.setenv("LUA_INIT", "x = 7")
    assert json.loads(run("value", "--json", "-e", "-x")[1])[0]["text"] == "-7"


def test_html_is_written_beside_the_view(tmp_path):
    assert run("table", "-e", "{ x = 1 }", "--html", "page.html") == run("table", "-e", "{ x = 1 }")
    assert (tmp_path / "page.html").read_text("utf-8") == inspect.steps_page(inspect.record_steps("{ x = 1 }"))


def test_control_characters_are_escaped():
    output = run("table", "-e", r'{ ["\27[2J\xff\u{202e}\"\n"] = 1 }')[1]
    assert r'"\x1b[2J\xff\xe2\x80\xae\"\n"' in output


def test_order_exits_1_with_commands_that_reproduce_the_difference(tmp_path):
    (tmp_path / "-s.lua").write_text("for k in pairs { one = 1, two = 2, three = 3 } do io.write(k, ...) end")
    status, output, _ = run("order", "--json", "--", "-s.lua", "--json")
    report = json.loads(output)
    commands = [[sys.executable, "-m", *shlex.split(command)] for command in report["commands"]]
    assert status == 1
    assert [subprocess.check_output(command, text=True) for command in commands] == report["difference"]["texts"]


def test_order_exits_0_otherwise(tmp_path):
    (tmp_path / "s.lua").write_text("print(1)")
    assert run("order", "--runs", "2", "s.lua") == (0, "The output is the same under 2 seeds.\n", "")


def test_order_says_how_to_see_why_every_run_failed(tmp_path):
    (tmp_path / "s.lua").write_text("error()")
    assert run("order", "--runs", "2", "s.lua")[1].endswith("To see why:\n  moonlet --hash-seed 0 s.lua\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table"], "give either a script or -e CODE"),
        (["order"], "give a script"),
        (["table", "missing.lua"], "cannot open missing.lua: No such file or directory"),
        (["table", "-e", "1"], "the script must return a table (got number)"),
        (["value", "-e", "x = 1"], "the script must return a value (got nothing)"),
        (["heap", "-e", "error('no')"], "(command line):1: no"),
        (["heap", "-e", "error(setmetatable({}, { __tostring = function() return 'mine' end }))"], "mine"),
        (["heap", "-e", "os.exit(3)"], "the script exited with status 3"),
        (["order", "/dev/stdin"], "/dev/stdin must be a regular file, since every run reads it"),
        (["table", "-e", "{}", "--html", "no/page.html"], "no/page.html: No such file or directory"),
        (["table", "-e", "{}", "--hash-seed", "-1"], "must be at least 0 and at most 4294967295"),
    ],
)
def test_mistakes_exit_2_with_the_cause(arguments, message):
    status, output, errors = run(*arguments)
    assert (status, output) == (2, "") and errors.endswith(message + "\n")
