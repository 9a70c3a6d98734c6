"""`lfs.dir` and its directory objects."""

from __future__ import annotations

import os
from itertools import chain

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import USERDATA_SIZE
from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption
from moonlet.runtime.values import Native, Results, Userdata
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.files import new_handle
from moonlet.stdlib.io.streams import BUFFER_SIZE
from moonlet.stdlib.io.system import c_string, from_system, reason, to_system
from moonlet.stdlib.modules.lfs.handles import handle_check, new_maker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from moonlet.runtime.state import State

_TYPE_NAME = "directory metatable"


class _Listing:
    """The names in a directory, read as they are wanted."""

    __slots__ = ("_entries", "_names", "is_closed")

    def __init__(self, path: str) -> None:
        self.is_closed = True  # For `__del__`, if there is no such directory.
        self._entries = os.scandir(path)
        self._names = chain((os.curdir, os.pardir), (entry.name for entry in self._entries))
        self.is_closed = False

    def read(self) -> str | None:
        """None at the end. A failure counts as the end too."""
        try:
            return next(self._names, None)
        except OSError as error:
            pass_on_interruption(error)
            return None

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._entries.close()

    # Lua's collector closes directories. This is for a state that its host drops without closing.
    __del__ = close


Directory: TypeAlias = Userdata

_methods = Library("lfs", {"Directory": handle_check(_Listing, _TYPE_NAME)})


@_methods.function
def next_(state: State, directory: Directory) -> Results:
    if directory.payload.is_closed:
        raise ArgumentError(1, "closed directory")
    name = directory.payload.read()
    if name is None:
        close(state, directory)
        return ()
    return paid(state, from_system(name))


@_methods.function
def close(state: State, directory: Directory) -> None:
    directory.payload.close()
    if state.metafield(directory, "__gc") is _methods.functions["close"]:
        state.collector.forget(directory)


def dir_(state: State, function: Native, path: str) -> Resumable:
    """In a dialect that closes variables, the directory is also the closing value of a `for` loop."""
    # As for a file, paying for a buffer brings collections on before the process runs out of descriptors.
    state.charge(1, USERDATA_SIZE + BUFFER_SIZE)
    try:
        listing = _Listing(to_system(path))
    except OSError as error:
        raise LibraryError(f"cannot open {c_string(path)}: {reason(error)}") from None
    directory = yield from new_handle(state, listing, function.payload, is_input=True)
    iteration = _methods.functions["next"], directory
    return (*iteration, None, directory) if state.dialect.has_closable_variables else iteration


_DIR = _methods.builtin(dir_)


def new_dir_function(state: State) -> Native:
    events = ("__gc", "__close") if state.dialect.has_closable_variables else ("__gc",)
    return new_maker(state, _DIR, _TYPE_NAME, _methods.functions, dict.fromkeys(events, _methods.functions["close"]))
