from functools import partial

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from moonlet.cli.editor import Editor, NameCompleter, open_history
from moonlet.cli.options import Options
from moonlet.cli.repl import needs_more
from moonlet.cli.session import Session

CONTROL_C, CONTROL_D = "\x03", "\x04"

DEFINITIONS = """
    local Shape = {area = function() end, arity = 2}
    config = {shape = setmetatable({angle = 1, ["a b"] = 2, ["and"] = 3, 4}, {__index = Shape})}
    trap = setmetatable({}, {__index = function() called = true end, __pairs = function() called = true end})
    loop = {size = 1}
    setmetatable(loop, {__index = loop})
    text = "abc"
"""


@pytest.fixture
def session():
    session = Session(Options(["moonlet"]))
    session.state.engine.enter(session.state, session.load_text(DEFINITIONS, "=definitions"), ())
    return session


@pytest.fixture
def enter(session, tmp_path, monkeypatch):
    monkeypatch.setenv("MOONLET_HISTORY", str(tmp_path / "history"))

    def enter(keys):
        with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
            pipe.send_text(keys)
            return Editor(session.state, partial(needs_more, session), open_history()).read("> ", ">> ")

    return enter


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("to", ["tonumber", "tostring"]),
        ("x = conf", ["config"]),
        ("print(config.shape.a", ["angle", "area", "arity"]),
        ("config.shape:", ["area"]),
        ("'a'..text:up", ["upper"]),
        ("io.stdout:wr", ["write"]),
        ("loop.", ["size"]),
        ("trap.", []),
        ("trap.field.", []),
        ("f().pr", []),
    ],
)
def test_completion_reads_tables_and_runs_nothing(session, typed, offered):
    completions = NameCompleter(session.state).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in completions] == offered
    assert session.get_global("called") is None


@pytest.mark.parametrize(("version", "offered"), [("5.1", ["goto"]), ("5.4", [])])
def test_completion_leaves_out_the_keywords_of_the_version(version, offered):
    session = Session(Options(["moonlet", "--lua-version", version]))
    session.call(session.load_text("t = { ['goto'] = 1, ['end'] = 2 }", "=test"))
    completions = NameCompleter(session.state).get_completions(Document("t."), CompleteEvent())
    assert [completion.text for completion in completions] == offered


@pytest.mark.parametrize(
    ("keys", "entry"),
    [
        ("1 + 1\r", "1 + 1"),
        ("x = = 1\r", "x = = 1"),
        ("if x then\r\tprint(x)\rend\r", "if x then\n  print(x)\nend"),
        ("x = [[é\r]]\r", "x = [[é\n]]"),
    ],
)
def test_enter_accepts_only_a_whole_entry(enter, keys, entry):
    assert enter(keys) == entry


def test_history_keeps_whole_entries_between_runs(enter):
    enter("do\rend\r")
    assert list(open_history().load_history_strings()) == ["do\nend"]


def test_history_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setenv("MOONLET_HISTORY", str(tmp_path / "history"))
    history = open_history()
    (tmp_path / "history").unlink()
    (tmp_path / "history").mkdir()
    history.append_string("x = 1")
    assert history.get_strings() == ["x = 1"]


def test_control_keys(enter):
    with pytest.raises(KeyboardInterrupt):
        enter("do\r" + CONTROL_C)
    with pytest.raises(EOFError):
        enter(CONTROL_D)
