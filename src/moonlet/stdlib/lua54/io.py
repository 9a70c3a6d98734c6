"""Lua 5.4's `io`, whose files can be to-be-closed variables."""

from __future__ import annotations

from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import FinalError, LibraryError, ScriptError
from moonlet.runtime.values import Native, Value
from moonlet.stdlib import io as common
from moonlet.stdlib.io import methods
from moonlet.stdlib.io.files import Complaints

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = common.library.variant()

_METAMETHODS = {**methods.METAMETHODS, "__name": "FILE*", "__close": methods.METAMETHODS["__gc"]}


class _Complaints(Complaints):
    @staticmethod
    def closed_default(direction: str) -> ScriptError:
        return LibraryError(f"default {direction} file is closed")

    @staticmethod
    def huge_count() -> ScriptError:
        return FinalError("not enough memory")


@library.function
def lines(state: State, filename: Value = None, *formats: Value) -> Resumable:
    """A file that it opens is its fourth result, which a `for` loop closes."""
    iterator: Native = yield from common.lines(state, filename, *formats)
    assert iterator.upvalues is not None
    return iterator if filename is None else (iterator, None, None, iterator.upvalues[0])


def open_library(state: State) -> Table:
    metatable = state.new_record({**_METAMETHODS, "__index": state.new_record(methods.library.functions)})
    return common.new_io(state, library, metatable, _Complaints)
