"""`term.core`, the part of lua-term that is written in C."""

from __future__ import annotations

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.values import Userdata
from moonlet.stdlib.io.files import check_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("term", {"Userdata": check_file})


def open_library(state: State) -> Table:
    return state.new_record(library.functions)


@library.function
def isatty(file: Userdata) -> bool:
    return not file.payload.is_closed and file.payload.is_terminal()
