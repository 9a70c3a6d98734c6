"""The prompt's line editor when the extra `repl` is installed: highlighting, completion, history, several lines."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style
from pygments.lexers.scripting import LuaLexer

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler import compile_source
from moonlet.compiler.lexer import KEYWORDS
from moonlet.dialects import Dialect
from moonlet.runtime.state import State
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Value, is_function, type_name
from moonlet.stdlib.io.system import from_system

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# Names joined by dots and perhaps a last colon, up to the cursor. It may follow "..", but no other expression.
_PATH = re.compile(
    rf"(?:(?<=\.\.)|(?<![\w.:]))(?:(?P<owner>{_NAME}(?:\.{_NAME})*)(?P<joint>[.:]))?(?P<start>{_NAME}|)\Z"
)
_INDENT = "  "

# The terminal's own palette, which suits its background whether dark or light.
_STYLE = Style.from_dict(
    {
        "pygments.comment": "ansibrightblack",
        "pygments.keyword": "ansimagenta",
        "pygments.operator.word": "ansimagenta",
        "pygments.name.builtin": "ansicyan",
        "pygments.name.function": "ansiblue",
        "pygments.literal.number": "ansiyellow",
        "pygments.literal.string": "ansigreen",
    }
)


def _fields(state: State, value: Value) -> dict[str, Value]:
    """What indexing `value` by name can find without calling a function."""
    fields: dict[str, Value] = {}
    seen: set[int] = set()
    while value is not None and not is_function(value) and id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, Table):
            fields = {key: field for key, field in raw_items(value) if type(key) is str} | fields
        value = state.metafield(value, "__index")
    return fields


def _is_name(key: str, dialect: Dialect) -> bool:
    if key not in KEYWORDS:
        return re.fullmatch(_NAME, key) is not None
    try:  # Not every version reserves every keyword.
        compile_source(f"local {key}", "=", dialect=dialect)
    except ChunkError:
        return False
    return True


class NameCompleter(Completer):
    """Completes globals and fields. It only reads tables, and never runs Lua code."""

    def __init__(self, state: State) -> None:
        self._state = state

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        path = _PATH.search(document.current_line_before_cursor)
        if path is None:
            return
        fields = _fields(self._state, self._state.globals_of(self._state.thread))
        for name in path["owner"].split(".") if path["owner"] else ():
            fields = _fields(self._state, fields.get(name))
        for name, value in sorted(fields.items()):
            fits = name.startswith(path["start"]) and (path["joint"] != ":" or is_function(value))
            if fits and _is_name(name, self._state.dialect):
                yield Completion(name, -len(path["start"]), display_meta=type_name(value))


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        """An entry still runs if the disk is full, or if it is not text."""
        with suppress(OSError, UnicodeError):
            super().store_string(string)


def open_history() -> History:
    """The file that MOONLET_HISTORY names, by default in the home directory. If there is none, memory."""
    path = os.environ.get("MOONLET_HISTORY", os.path.expanduser("~/.moonlet_history"))
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError:
        return InMemoryHistory()
    return _History(path)


class Editor:
    """`needs_more` says whether a Lua string is an unfinished entry, in which case Enter starts a new line."""

    def __init__(self, state: State, needs_more: Callable[[str], bool], history: History) -> None:
        self._needs_more = needs_more
        keys = KeyBindings()
        keys.add("enter", filter=Condition(self._is_editing))(self._enter)
        keys.add("tab", filter=Condition(self._is_at_indentation))(self._indent)
        self._session: PromptSession[str] = PromptSession(
            multiline=True,
            lexer=PygmentsLexer(LuaLexer),
            style=_STYLE,
            include_default_pygments_style=False,
            completer=NameCompleter(state),
            complete_while_typing=False,
            history=history,
            key_bindings=keys,
        )

    def read(self, prompt: str, continuation: str) -> str:
        """One entry, of any number of lines. Raises EOFError for Ctrl-D and KeyboardInterrupt for Ctrl-C."""
        self._leave_unfinished_line()
        return self._session.prompt(ANSI(prompt), prompt_continuation=ANSI(continuation))

    def _leave_unfinished_line(self) -> None:
        """The editor erases its line. A line's width of spaces wraps only if a script left some text there."""
        output = self._session.output
        output.write_raw(" " * output.get_size().columns + "\r")
        output.flush()

    def _is_editing(self) -> bool:
        """As opposed to searching the history, which has a buffer of its own."""
        return self._session.app.current_buffer is self._session.default_buffer

    def _is_at_indentation(self) -> bool:
        return self._is_editing() and not self._session.default_buffer.document.current_line_before_cursor.strip()

    def _enter(self, event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state is not None and buffer.complete_state.current_completion is not None:
            buffer.complete_state = None
        elif not buffer.document.on_last_line or self._needs_more(from_system(buffer.text)):
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    def _indent(self, event: KeyPressEvent) -> None:
        event.current_buffer.insert_text(_INDENT)
