"""`term.colors`. A colour can be printed, joined to text, or called with text to put between itself and a reset."""

from __future__ import annotations

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Native, Value, first
from moonlet.stdlib.buffer import charge_string
from moonlet.stdlib.modules.term.sequences import INTRODUCER
from moonlet.stdlib.restarting import replayed
from moonlet.stdlib.text import stringify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_STYLES = {"bright": 1, "dim": 2, "underscore": 4, "blink": 5, "reverse": 7, "hidden": 8}
_CODES = {
    **dict.fromkeys(("reset", "clear", "default"), 0),
    **_STYLES,
    **{hue: code for code, hue in enumerate(_HUES, 30)},
    **{f"on{hue}": code for code, hue in enumerate(_HUES, 40)},
}
_SEQUENCES = {name: f"{INTRODUCER}{code}m" for name, code in _CODES.items()}


def open_library(state: State) -> Table:
    metatable = state.new_record(_METAMETHODS)
    colors = {name: state.new_record({"value": sequence}) for name, sequence in _SEQUENCES.items()}
    for color in colors.values():
        state.set_metatable(color, metatable)
    return state.new_record(colors)


def _describe(color: Table) -> Value:
    return color.hash.get("value")


@replayed("term.colors: join", needs_trust=True)
def _join(state: State, left: Value, right: Value) -> Resumable:
    start = yield from stringify(state, left)
    end = yield from stringify(state, right)
    charge_string(state, len(start) + len(end))
    return start + end


@replayed("term.colors: paint", needs_trust=True)
def _paint(state: State, color: Value, text: Value = None) -> Resumable:
    started = first((yield _join(state, color, text)))
    return _join(state, started, _SEQUENCES["reset"])


_library = Library("term.colors")
_METAMETHODS = {
    "__tostring": Native(_library.builtin(_describe)),
    "__concat": Native(_library.builtin(_join)),
    "__call": Native(_library.builtin(_paint)),
}
