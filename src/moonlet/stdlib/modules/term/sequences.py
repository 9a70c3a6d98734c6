"""The control sequences of terminals, and functions that write them."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import ABSENT, check_integer
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.values import Native, Value, first
from moonlet.stdlib.io.files import files_of, is_file
from moonlet.stdlib.requests import INDEX
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from moonlet.runtime.state import State

INTRODUCER = "\x1b["


@replayed("term: write", needs_trust=True)
def _write_sequence(state: State, function: Native, *arguments: Value) -> Resumable:
    """It takes a file, which may be left out, and then an integer for each `%d` in its payload."""
    start = 1 if arguments and is_file(arguments[0]) else 0
    file = arguments[0] if start else files_of(state).stdout_handle
    numbers = tuple(
        check_integer(arguments[index] if index < len(arguments) else ABSENT, index + 1, state.dialect)
        for index in range(start, start + function.payload.count("%d"))
    )
    write = first((yield INDEX, file, "write"))
    return (yield write, file, INTRODUCER + function.payload % numbers)


_WRITE_SEQUENCE = Library("term").builtin(_write_sequence)


def sequence_writers(layouts: Mapping[str, str]) -> dict[str, Native]:
    return {name: Native(_WRITE_SEQUENCE, payload=layout) for name, layout in layouts.items()}
