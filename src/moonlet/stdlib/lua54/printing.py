"""Lua 5.4's `print`, which does not use the global `tostring`, and `warn`."""

from __future__ import annotations

from functools import partial

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.values import Realm, Results, Value
from moonlet.stdlib import printing as common
from moonlet.stdlib.buffer import charge_string
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.system import c_string
from moonlet.stdlib.requests import set_new_fields
from moonlet.stdlib.restarting import Count, restartable
from moonlet.stdlib.text import stringify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

library = Library(common.library.name)


@library.function
def print_(state: State, *values: Value) -> Results | Resumable:
    return () if common.print_plain(state, values) else _print_each(state, values, 0)


@restartable("print (5.4)")
def _print_each(state: State, values: tuple[Value, ...], index: Count) -> Resumable:
    while index < len(values):
        common.write_value(state, (yield from stringify(state, values[index])), index)
        index += 1
    return common.end_line(state)


@library.function
def warn(state: State, realm: Realm, message: str, *rest: str) -> None:
    if not rest and message.startswith("@"):
        if (control := c_string(message[:5])) in ("@on", "@off"):
            realm.library_data["warnings"] = control == "@on"
    else:
        _write_warning(state, realm, message, *rest)


def _write_warning(state: State, realm: Realm, *pieces: str) -> None:
    state.charge(len(pieces))
    if not realm.library_data.get("warnings"):
        return
    charge_string(state, sum(map(len, pieces)))
    stderr = files_of(state).stderr
    try:
        stderr.write_line("Lua warning: " + "".join(map(c_string, pieces)))
        stderr.flush()
    except OSError as error:
        pass_on_interruption(error)  # There is nowhere left to report it.


def open_library(state: State, realm: Realm) -> None:
    if realm.is_main:
        state.collector.finalizers.warn = partial(_write_warning, state, realm)
    set_new_fields(realm.globals, library.functions)
