"""JSON text as Lua values.

The parser here defines what is accepted, and gives the messages. It hands what it can to `json` (see stretches.py).
"""

from __future__ import annotations

from moonlet.runtime.calls.arguments import check_string
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, NUMBER_SIZE, SLOT_SIZE
from moonlet.runtime.signals import LibraryError, Turn
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, Value
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.modules.cjson import stretches
from moonlet.stdlib.modules.cjson.tokens import read_string, read_token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.calls.resumable import Resumable
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Results
    from moonlet.stdlib.modules.cjson.settings import Settings

# What the parser can expect, in the words of its messages.
_VALUE = "value"
_KEY = "object key string"
_COLON = "colon"
_MORE_OF_ARRAY = "comma or array end"
_MORE_OF_OBJECT = "comma or object end"
_END = "the end"

_SCALARS = ("T_STRING", "T_NUMBER", "T_BOOLEAN", "T_NULL")


def decode(state: State, settings: Settings, argument: Value) -> Results | Resumable:
    text = argument if type(argument) is str else check_string(argument, 1, state.dialect)
    state.meter.charge(len(text) // BYTES_PER_STEP)
    if "\0" in text:
        if len(text) > 1 and "\0" in text[:2]:
            raise LibraryError("JSON parser does not support UTF-16 or UTF-32")
        text = paid(state, text[: text.index("\0")])  # For C, it ends there.
    array_metatable = settings.array_metatable if settings.decode_array_with_array_mt is TRUE else None
    # A stretch must not reach the limit on depth. With a hash seed there are none: tables must grow a key at a time.
    stretch_depth = settings.decode_max_depth - stretches.DEEPEST if state.strings is None else -1
    if stretch_depth >= 0 and stretches.is_one_stretch(text):
        values, _ = stretches.read_stretch(state, f"[{text}]", array_metatable)
        if len(values) == 1:
            return values[0]
    return _Parser(state, settings, text, array_metatable, stretch_depth).parse()


class _Numbers:
    """Those read so far. The collector would take them for a library function's copies, which cost nothing."""

    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0

    def size_in_bytes(self) -> int:
        return NUMBER_SIZE * self.count


class _Container:
    """An array or an object that has not been closed. `key` is that of its latest member."""

    __slots__ = ("after_member", "closer", "is_object", "key", "member_start", "table")

    def __init__(self, table: Table, is_object: bool) -> None:
        self.table = table
        self.is_object = is_object
        self.key: Value = 0
        self.member_start = _KEY if is_object else _VALUE
        self.after_member = _MORE_OF_OBJECT if is_object else _MORE_OF_ARRAY
        self.closer = "T_OBJ_END" if is_object else "T_ARR_END"


class _Parser:
    """It looks for stretches where no more than `stretch_depth` containers are open."""

    def __init__(
        self, state: State, settings: Settings, text: str, array_metatable: Table | None, stretch_depth: int
    ) -> None:
        self._state = state
        self._settings = settings
        self._text = text
        self._array_metatable = array_metatable
        self._stretch_depth = stretch_depth
        self._open: list[_Container] = []
        self._expected = _VALUE
        self._position = 0
        self._refused_up_to = 0  # The end of the last stretch that `json` could not read.
        self._numbers = _Numbers()
        self._result: Value = None

    def parse(self) -> Resumable:
        state, text = self._state, self._text
        allows_invalid_numbers = self._settings.decode_invalid_numbers is TRUE
        previous = ""
        while True:
            state.meter.charge(1)
            if state.meter.wants_turn:
                yield Turn()
            kind, value, start, self._position = read_token(state, text, self._position, allows_invalid_numbers)
            if kind == "T_STRING":
                kind, value, start, self._position = yield from read_string(state, text, start)
            if kind == "T_END" and self._expected is _END:
                return self._result
            self._take(kind, value, start, follows_opener=previous in ("T_ARR_BEGIN", "T_OBJ_BEGIN"))
            previous = kind

    def _take(self, kind: str, value: Value, start: int, follows_opener: bool) -> None:
        expected = self._expected
        follows_member = expected is _MORE_OF_ARRAY or expected is _MORE_OF_OBJECT
        if expected is _VALUE and kind in _SCALARS:
            self._numbers.count += kind == "T_NUMBER"
            self._store(value)
            self._end_value()
        elif expected is _VALUE and kind in ("T_ARR_BEGIN", "T_OBJ_BEGIN"):
            self._begin_container(kind == "T_OBJ_BEGIN")
            self._begin_member()
        elif expected is _KEY and kind == "T_STRING":
            self._open[-1].key = value
            self._expected = _COLON
        elif expected is _COLON and kind == "T_COLON":
            self._expected = _VALUE
        elif follows_member and kind == "T_COMMA":
            self._begin_member()
        elif (follows_member or follows_opener) and kind == self._open[-1].closer:
            self._open.pop()
            self._end_value()
        else:
            raise LibraryError(f"Expected {expected} but found {kind} at character {start + 1}")

    def _store(self, value: Value) -> None:
        if not self._open:
            self._result = value
            return
        container = self._open[-1]
        if not container.is_object:
            container.key += 1
        self._state.allocate(SLOT_SIZE)
        raw_set(container.table, container.key, value)

    def _end_value(self) -> None:
        self._expected = self._open[-1].after_member if self._open else _END

    def _begin_container(self, is_object: bool) -> None:
        depth = len(self._open) + 1
        if depth > self._settings.decode_max_depth:
            raise LibraryError(f"Found too many nested data structures ({depth}) at character {self._position}")
        table = self._state.new_table()
        if not is_object:
            table.meta = self._array_metatable
        self._store(table)
        self._open.append(_Container(table, is_object))

    def _begin_member(self) -> None:
        container = self._open[-1]
        self._expected = container.member_start
        if len(self._open) <= self._stretch_depth and self._position >= self._refused_up_to:
            self._take_stretch(container)

    def _take_stretch(self, container: _Container) -> None:
        """As many members as `json` can read at once, which may be none."""
        start = self._position
        end = stretches.end_of_stretch(self._text, start)
        if end == start:
            return
        opener, closer = ("{", "}") if container.is_object else ("[", "]")
        stretch = opener + self._text[start:end] + closer
        members, numbers = stretches.read_stretch(self._state, stretch, self._array_metatable)
        if not members:
            self._refused_up_to = end
            return
        if container.is_object:
            container.table.hash.update(members)
        else:
            container.table.array += members
            container.key += len(members)
        self._numbers.count += numbers
        self._position, self._expected = end, container.after_member
