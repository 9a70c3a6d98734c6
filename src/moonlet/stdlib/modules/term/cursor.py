"""`term.cursor`: moving the cursor of a terminal."""

from __future__ import annotations

from moonlet.stdlib.modules.term.sequences import sequence_writers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

_MOVES = {
    "goto": "%d;%dH",
    "goup": "%d;A",
    "godown": "%d;B",
    "goright": "%d;C",
    "goleft": "%d;D",
    "save": "s",
    "restore": "u",
}


def open_library(state: State) -> Table:
    moves = sequence_writers(_MOVES)
    return state.new_record({**moves, "jump": moves["goto"]})
