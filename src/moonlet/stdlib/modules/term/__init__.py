"""The `term` module, with the interface of lua-term 0.07. It is the table of `term.core`, with more in it."""

from __future__ import annotations

from moonlet.runtime.tables.access import raw_set
from moonlet.stdlib.modules import loaded_module
from moonlet.stdlib.modules.term.sequences import sequence_writers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table


def open_library(state: State) -> Table:
    term = loaded_module(state, "term.core")
    submodules = {name: loaded_module(state, f"term.{name}") for name in ("colors", "cursor")}
    for name, value in {**submodules, **sequence_writers({"clear": "2J", "cleareol": "K"})}.items():
        raw_set(term, name, value)
    return term
