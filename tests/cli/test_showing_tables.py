import os
import subprocess
import sys

import pytest

from moonlet.cli.display import displayed
from moonlet.cli.options import Options
from moonlet.cli.session import Session

COMMAND = [sys.executable, "-m", "moonlet"]


def shown(source, *options, width=80):
    session = Session(Options(["moonlet", *options]))
    (value,) = session.call(session.load_text(source.encode().decode("latin-1"), "=stdin"))
    return displayed(session, value, width).encode("latin-1").decode()


@pytest.mark.parametrize("option", ["--lua-version=5.1", "--lua-version=5.3", "--lua-version=5.4", "--hash-seed=1"])
@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("return {}", "{}"),
        ("return {1, 2.5, 'a', false, b = {}, a = {true}}", '{1, 2.5, "a", false, a = {true}, b = {}}'),
        ("return {1, nil, 3, [0] = 0, [-0.5] = 1, [true] = 1}", "{1, [-0.5] = 1, [0] = 0, [3] = 3, [true] = 1}"),
        ("return {['end'] = 1, ['a b'] = 2, ['é'] = 3}", '{["a b"] = 2, ["end"] = 1, ["é"] = 3}'),
        (r"return {'\27[2J\n\255\"', ['\7'] = 1}", r'{"\x1b[2J\n\xff\"", ["\x07"] = 1}'),
        ("return {print, function() end}", "{<function print>, <function stdin:1>}"),
        ("local a = {} local t = {a, a} t.t, a.t = t, t return t", "{{t = <cycle>}, {t = <cycle>}, t = <cycle>}"),
        ("local t = {} for i = 1, 1000 do t = {t} end return t", "{{{{{{{...}}}}}}}"),
        (r"return {setmetatable({1}, {__tostring = function() return 'a\27' end})}", r"{a\x1b}"),
        ("return {setmetatable({}, {__tostring = function() error('no', 0) end})}", "{<error in __tostring: no>}"),
        ("return setmetatable({1}, {__index = error, __pairs = error, __len = error, __metatable = 1})", "{1}"),
    ],
)
def test_contents(option, source, text):
    assert shown(source, option) == text


def test_what_does_not_fit_on_a_line():
    source = "return {1000, 2000, 3000, 4000, 5000, point = {x = 1}, list = {{'abcdefgh'}, {'abcdefgh'}}}"
    assert shown(source, width=24).split("\n") == [
        "{",
        "  1000, 2000, 3000,",
        "  4000, 5000,",
        "  list = {",
        '    {"abcdefgh"},',
        '    {"abcdefgh"},',
        "  },",
        "  point = {x = 1},",
        "}",
    ]


def test_size_has_a_bound():
    text = shown("local t = {name = ('é'):rep(1e5)} for i = 1, 5000 do t[i] = i end return t")
    assert "<4,901 more>" in text and 'éé"... <200,000 bytes>' in text and len(text) < 1000
    wide = "local t = {} for _ = 1, 9 do local u = {} for i = 1, 200 do u[i] = t end t = u end return t"
    assert len(shown(wide)) < 10_000


def test_a_table_may_change_while_it_is_shown():
    source = "t = {b = 1} t.a = setmetatable({}, {__tostring = function() t.c, t.b = 1 return 'a' end}) return t"
    assert shown(source) == "{a = a, b = 1}"


def typed_at_a_terminal(line, term, version):
    keyboard, terminal = os.openpty()
    environment = os.environ | {"TERM": term, "MOONLET_HISTORY": "", "PROMPT_TOOLKIT_NO_CPR": "1"}
    command = [*COMMAND, "--lua-version", version]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        screen = b""
        try:
            while b">" not in screen:
                screen += os.read(keyboard, 4096)
            os.write(keyboard, line.encode() + b"\r")
            while b"\tEND" not in screen:
                screen += os.read(keyboard, 4096)
        finally:
            process.kill()
            os.close(keyboard)
    return screen.decode()


@pytest.mark.parametrize(("term", "version"), [("dumb", "5.1"), ("dumb", "5.3"), ("xterm", "5.4")])
def test_in_a_terminal(term, version):
    line = "={1+1}, setmetatable({}, {__tostring = function() return 'own' end}), nil, 'END'"
    assert "{2}\town\tnil\tEND" in typed_at_a_terminal(line, term, version)


def test_piped_output_stays_that_of_lua():
    done = subprocess.run([*COMMAND, "-i"], input="{1}\n", capture_output=True, text=True)
    assert "\ntable: 0x" in done.stdout
