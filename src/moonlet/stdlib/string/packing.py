"""`string.pack`, `packsize` and `unpack`. `struct` does the usual cases, and layouts.py the rest and all errors."""

from __future__ import annotations

from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE
from moonlet.runtime.signals import ArgumentError, pass_on_interruption
from moonlet.runtime.values import Results, Value
from moonlet.stdlib.string.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.stdlib.string.layouts import Layout

# A string up to this long is copied first and paid for after.
_LONGEST_STRING = 1 << 10


def _layout_class() -> type[Layout]:
    from moonlet.stdlib.string.layouts import Layout

    return Layout


LAYOUTS = Cache(_layout_class)


def make_packsize(layouts: Cache) -> Callable[..., Results]:
    cached = layouts.get

    def packsize(state: State, text: str) -> int:
        layout: Layout = cached(text) or layouts.load(state, text)
        return layout.packed_size(state)

    return packsize


def make_pack(layouts: Cache) -> Callable[..., Results]:
    cached = layouts.get

    def pack(state: State, text: str, *values: Value) -> str:
        layout: Layout = cached(text) or layouts.load(state, text)
        if not layout.runs:
            return layout.pack(state, values)
        packed = ""
        try:
            for numbers, first, last, has_string in layout.runs:
                if not has_string:
                    packed += numbers.pack(*values[first:last]).decode("latin-1")
                elif last < len(values) and type(string := values[last]) is str and len(string) <= _LONGEST_STRING:
                    packed += numbers.pack(*values[first:last], len(string)).decode("latin-1") + string
                else:
                    break
            else:
                if state.meter.is_counting or state.memory.is_counting:
                    state.charge(layout.steps + len(packed) // BYTES_PER_STEP, STRING_SIZE + len(packed))
                return packed
        except layout.REFUSALS as error:
            pass_on_interruption(error)
        return layout.pack(state, values)

    return pack


def make_unpack(layouts: Cache, clamps_start: bool = False) -> Callable[..., Results]:
    """If it `clamps_start`, a position before the start of the data is its start."""
    cached = layouts.get

    def unpack(state: State, text: str, data: str, init: int = 1) -> Results:
        start = offset = init - 1 if init >= 0 else len(data) + init
        if not 0 <= offset <= len(data):
            if offset > 0 or not clamps_start:
                raise ArgumentError(3, "initial position out of string")
            start = offset = 0
        layout: Layout = cached(text) or layouts.load(state, text)
        if not layout.runs:
            return layout.unpack(state, data, start)
        values: tuple[Value, ...] = ()
        for numbers, _, _, has_string in layout.runs:
            end = offset + numbers.size
            if end > len(data):
                return layout.unpack(state, data, start)
            values += numbers.unpack(data[offset:end].encode("latin-1"))
            offset = end
            if has_string:
                offset += values[-1]
                if not end <= offset <= len(data) or offset - end > _LONGEST_STRING:
                    return layout.unpack(state, data, start)
                values = values[:-1] + (data[end:offset],)  # noqa: RUF005
        if state.meter.is_counting or state.memory.is_counting:
            state.charge(layout.steps + (offset - start) // BYTES_PER_STEP, SLOT_SIZE * len(values) + offset - start)
        return values + (offset + 1,)  # noqa: RUF005

    return unpack
