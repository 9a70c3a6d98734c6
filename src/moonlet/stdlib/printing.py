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
from moonlet.stdlib.text import plain_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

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


def print_through_tostring(
    state: State, realm: Realm, values: tuple[Value, ...], ends_at_zero: bool = False
) -> Resumable:
    tostring = yield INDEX, realm.globals_of(state.thread), "tostring"

    def convert(state: State, value: Value) -> Resumable:
        text = to_string(first((yield tostring, value)), state.dialect)
        if text is None:
            raise LibraryError("'tostring' must return a string to 'print'")
        return c_string(text) if ends_at_zero else text

    return (yield from print_each(state, values, convert))


def print_each(state: State, values: tuple[Value, ...], convert: Callable[[State, Value], Resumable]) -> Resumable:
    """Each value is written before the next is converted, which shows if a conversion prints or fails."""
    separator = ""
    for value in values:
        text = yield from convert(state, value)
        state.charge(len(text) // BYTES_PER_STEP)
        _write(state, separator + text, ends_line=False)
        separator = "\t"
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
