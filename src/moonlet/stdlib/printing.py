"""`print`."""

from __future__ import annotations

from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP
from moonlet.runtime.signals import LibraryError, pass_on_interruption
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Realm, Results, Value, first
from moonlet.stdlib import base
from moonlet.stdlib.io.system import c_string
from moonlet.stdlib.requests import INDEX
from moonlet.stdlib.restarting import Count, restartable
from moonlet.stdlib.text import plain_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

library = Library(base.library.name)

_TOSTRING = base.library.functions["tostring"]
_LONG_LINE = 4096


@library.function
def print_(state: State, realm: Realm, *values: Value) -> Results | Resumable:
    if realm.globals.hash.get("tostring") is _TOSTRING and print_plain(state, values):
        return ()
    return print_through_tostring(state, realm, values)


def print_plain(state: State, values: tuple[Value, ...], ends_at_zero: bool = False) -> bool:
    """Returns False, with nothing written, if a `__tostring` must be called."""
    texts = []
    size = 0
    for value in values:
        text = plain_text(state, value)
        if text is None:
            return False
        texts.append(c_string(text) if ends_at_zero else text)
        size += len(text)
    state.charge(len(texts) + size // BYTES_PER_STEP, size if size > _LONG_LINE else 0)
    _write(state, "\t".join(texts), ends_line=True)
    return True


@restartable("print: find tostring")
def print_through_tostring(
    state: State, realm: Realm, values: tuple[Value, ...], ends_at_zero: bool = False
) -> Resumable:
    tostring = first((yield INDEX, realm.globals_of(state.thread), "tostring"))
    return _print_each(state, tostring, values, 0, ends_at_zero)


@restartable("print")
def _print_each(
    state: State, tostring: Value, values: tuple[Value, ...], index: Count, ends_at_zero: bool
) -> Resumable:
    while index < len(values):
        text = to_string(first((yield tostring, values[index])), state.dialect)
        if text is None:
            raise LibraryError("'tostring' must return a string to 'print'")
        write_value(state, c_string(text) if ends_at_zero else text, index)
        index += 1
    return end_line(state)


def write_value(state: State, text: str, index: int) -> None:
    """Each value is written before the next is converted, which shows if a conversion prints or fails."""
    state.charge(len(text) // BYTES_PER_STEP)
    _write(state, "\t" + text if index else text, ends_line=False)


def end_line(state: State) -> Results:
    _write(state, "", ends_line=True)
    return ()


def _write(state: State, text: str, ends_line: bool) -> None:
    stdout = state.library_data["io"].stdout
    try:
        if ends_line:
            stdout.write_line(text)
        else:
            stdout.write(text)
    except OSError as error:
        pass_on_interruption(error)  # `print` has no way to report failure.


def open_library(state: State, realm: Realm) -> None:
    raw_set(realm.globals, "print", library.functions["print"])
