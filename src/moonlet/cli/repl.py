"""The interactive prompt: read a statement or an expression, run it, print its results."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from shutil import get_terminal_size

from moonlet.cli.console import complain
from moonlet.cli.session import Failure, Session
from moonlet.runtime.signals import LimitReached
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, Native, Value
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.reading import read_line
from moonlet.stdlib.io.system import c_string, from_system, to_system

# Shows a prompt and returns what was typed, without the last newline. Raises EOFError or KeyboardInterrupt.
LineReader = Callable[[str], str]

_CHUNK_NAME = "=stdin"


class _BrokenPrompt(Exception):
    """Working out the prompt's text failed, as it would again for the next entry."""


def interact(session: Session) -> None:
    read = _choose_reader(session) if _is_in_terminal() else partial(_read_piped, session)
    while True:
        try:
            _run_entry(session, read)
        except KeyboardInterrupt:
            continue
        except Failure as failure:
            session.report(failure)
        except _BrokenPrompt as broken:
            raise broken.args[0] from None
        except LimitReached as reached:
            complain(session.describe_limit(reached))
        except EOFError:
            break
    _show(session, "\n")
    session.renew_budget()


def _run_entry(session: Session, read: LineReader) -> None:
    source = _ask(session, read, "_PROMPT", "> ")
    while True:
        try:
            function = _load_entry(session, source)
            break
        except Failure as failure:
            if not _is_unfinished(session, failure):
                raise
            try:
                source += "\n" + _ask(session, read, "_PROMPT2", ">> ")
            except EOFError:
                if not session.conventions.reports_unfinished_entry:
                    raise
                raise failure from None
    results = session.call(function)
    if results:
        _print(session, results)


def _print(session: Session, results: Sequence[Value]) -> None:
    """A `print` of the user's own gets the values as they are."""
    function = session.get_global("print")
    if _is_in_terminal() and type(function) is Native and any(isinstance(value, Table) for value in results):
        from moonlet.cli.display import displayed

        results = [displayed(session, value, get_terminal_size().columns) for value in results]
    try:
        session.call(function, *results, with_traceback=False)
    except Failure as failure:
        raise Failure(f"error calling 'print' ({failure})") from None


def _is_in_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)


def _ask(session: Session, read: LineReader, variable: str, default: str) -> str:
    line = read(_prompt(session, variable, default))
    session.renew_budget()  # Limits apply to each entry, and not to the time spent typing it.
    return line


def _prompt(session: Session, variable: str, default: str) -> str:
    session.renew_budget()
    try:
        prompt = session.conventions.prompt_text(session, session.get_global(variable))
    except (Failure, LimitReached) as problem:
        raise _BrokenPrompt(problem) from None
    return default if prompt is None else c_string(prompt)


def _load_entry(session: Session, source: str) -> Closure:
    if source.startswith("="):
        source = "return " + source[1:]
    if session.conventions.prints_expressions and "\n" not in source:
        try:
            return session.load_text(f"return {source};", _CHUNK_NAME)
        except Failure:
            pass  # It is not an expression.
    return session.load_text(source, _CHUNK_NAME)


def _is_unfinished(session: Session, failure: Failure) -> bool:
    return str(failure).endswith(session.conventions.end_of_input)


def needs_more(session: Session, source: str) -> bool:
    """Whether `source` is the beginning of an entry, but not yet a whole one."""
    session.renew_budget()
    try:
        _load_entry(session, source)
    except Failure as failure:
        return _is_unfinished(session, failure)
    except LimitReached:
        pass  # Loading it for real will say so.
    return False


def _choose_reader(session: Session) -> LineReader:
    # What is typed must reach Lua as the same bytes, even if they are not text in this locale.
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=sys.getfilesystemencoding(), errors=sys.getfilesystemencodeerrors())
    if os.environ.get("TERM") != "dumb" and find_spec("prompt_toolkit") and find_spec("pygments"):
        from moonlet.cli.editor import Editor, open_history

        editor = Editor(session.state, partial(needs_more, session), open_history())
        return lambda prompt: _read_typed(
            session, partial(editor.read, continuation=to_system(_prompt(session, "_PROMPT2", ">> "))), prompt
        )
    if find_spec("readline"):
        import readline  # noqa: F401 (importing it gives `input` editing and history)
    return partial(_read_typed, session, _input)


def _show(session: Session, text: str) -> None:
    try:
        session.stdout.write(text)
        session.stdout.flush()
    except OSError:
        pass  # As with `print`.


def _read_piped(session: Session, prompt: str) -> str:
    _show(session, prompt)
    session.renew_budget()
    try:
        line = read_line(session.state, files_of(session.state).stdin)
    except OSError:
        raise EOFError from None
    if not line:
        raise EOFError
    line = line.removesuffix("\n")
    if not os.isatty(0):
        _show(session, line + "\n")  # lua5.3's line editor echoes what no terminal has shown.
    return line


def _read_typed(session: Session, read: LineReader, prompt: str) -> str:
    _show(session, "")
    return from_system(read(to_system(prompt)))


def _input(prompt: str) -> str:
    """Ctrl-C drops the entry. Left to kill the process, it would leave the terminal without echo."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input(prompt)
    except KeyboardInterrupt:
        print(flush=True)
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
