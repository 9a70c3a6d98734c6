"""The native tier's own structures in memory, and the slots of the runtime's objects that it reads.

A *segment* is one stay in native code, from a call by Python until it returns. It lives on the C stack, as do its
frames, so nothing here depends on threads or nested calls taking turns in any order.
"""

from __future__ import annotations

from moonlet.jit.native.layouts import WORD, slot_of
from moonlet.jit.native.low import ADDRESS, INTEGER, OBJECT, Field
from moonlet.jit.python.support import Caught
from moonlet.runtime.limits.memory import Memory
from moonlet.runtime.limits.meter import Meter
from moonlet.runtime.stack.depth import Depth, PythonStack
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.tables.table import Notes, Table
from moonlet.runtime.values import Closure, Native, Realm, Routine, Upvalue, Userdata


class Handle:
    """What Python knows a segment by. `frames` is its address; then its frames if an exception ends it, or None."""

    __slots__ = ("frames",)
    frames: int | list[object] | None


class _Structure:
    """Hands out one word after another."""

    def __init__(self) -> None:
        self.size = 0

    def word(self, kind: str = INTEGER) -> Field:
        self.size += WORD
        return Field(self.size - WORD, kind)


_segment = _Structure()
POOL_TOP, POOL_END, POOL_BASE = (_segment.word(ADDRESS) for _ in range(3))
SEGMENT_HEADER = _segment.word(ADDRESS)  # That of the code that was entered, for the parts of the state.
SEGMENT_DEPTH = _segment.word(OBJECT)
SEGMENT_HANDLE = _segment.word(OBJECT)  # Null until it is needed.
SEGMENT_TOP_FRAME = _segment.word(ADDRESS)  # At the last safe point.
SEGMENT_STACK_FLOOR = _segment.word(ADDRESS)
SEGMENT_HEIGHT_LEFT = _segment.word()  # In Lua's stack slots.
FIRST_POOL, FIRST_POOL_SIZE = _segment.size, 32 * WORD
SEGMENT_SIZE = FIRST_POOL + FIRST_POOL_SIZE

_frame = _Structure()
FRAME_CALLER = _frame.word(ADDRESS)
FRAME_HEIGHT = _frame.word()
FRAME_SITE = _frame.word(ADDRESS)  # Plus PINNED, if its roots have been in the pool since it came to that site.
FRAME_MARK = _frame.word()  # Then, the size of the pool with them.
# These two and the site's arguments, which follow, are what a stub is called with.
FRAME_HANDLE, FRAME_DEPTH = _frame.word(OBJECT), _frame.word(OBJECT)
FRAME_ARGUMENTS = _frame.size
PINNED = 1

_site = _Structure()
SITE_OBJECT = _site.word(OBJECT)  # The `NativeSite`.
SITE_OWNER = _site.word(OBJECT)  # What keeps the code in memory.
SITE_STUB = _site.word(OBJECT)
SITE_ARGUMENT_COUNT = _site.word()
SITE_HEIGHT = _site.word()  # What a call from here adds to Lua's stack.
SITE_TAIL_CALLERS = _site.word()  # How many records it has, if all would be dropped under a Lua callee.
# Then follows the offset in the frame of each value: first the objects, then the integers, then the floats.
SITE_OBJECTS_END, SITE_INTEGERS_END, SITE_FLOATS_END = (_site.word() for _ in range(3))
SITE_OFFSETS = _site.size

_header = _Structure()
HEADER_ENTRY = _header.word(ADDRESS)  # Null once the code has been freed.
HEADER_PARAMETER_COUNT = _header.word()
HEADER_IS_VARARG = _header.word()
HEADER_FALLBACK = _header.word(OBJECT)  # The entry to call when the code cannot be run.
HEADER_TICKS, HEADER_METER, HEADER_MEMORY, HEADER_STACK = (_header.word(OBJECT) for _ in range(4))

HANDLE_FRAMES = slot_of(Handle, "frames")

TABLE_ARRAY, TABLE_HASH, TABLE_META, TABLE_NOTES = (
    slot_of(Table, name) for name in ("array", "hash", "meta", "side_notes")
)
NOTES_CLEARED = slot_of(Notes, "cleared")
CLOSURE_ENTRIES, CLOSURE_ROUTINE, CLOSURE_UPVALUES = (
    slot_of(Closure, name) for name in ("entries", "routine", "upvalues")
)
ROUTINE_REALM, ROUTINE_ENTRIES, ROUTINE_LAST_CLOSURE, ROUTINE_CLOSURE_COUNT = (
    slot_of(Routine, name) for name in ("realm", "entries", "last_closure", "closure_count")
)
NATIVE_ROUTINE, NATIVE_PAYLOAD = slot_of(Native, "routine"), slot_of(Native, "payload")
REALM_LIBRARY_DATA, REALM_STRING_METATABLE = slot_of(Realm, "library_data"), slot_of(Realm, "string_metatable")
USERDATA_METATABLE = slot_of(Userdata, "metatable")
UPVALUE_VALUE, UPVALUE_REGISTERS, UPVALUE_INDEX = (slot_of(Upvalue, name) for name in ("value", "registers", "index"))
RECORD_FUNCTION, RECORD_REGISTERS, RECORD_VARARGS = (
    slot_of(LuaFrame, name) for name in ("function", "registers", "varargs")
)
CAUGHT_VALUE = slot_of(Caught, "value")
DEPTH_INNER, DEPTH_ROOM = slot_of(Depth, "inner"), slot_of(Depth, "room")
MEMORY_CREDIT = slot_of(Memory, "credit")
METER_LIBRARY_STEPS = slot_of(Meter, "library_steps")
STACK_CHECKED_HEIGHT = slot_of(PythonStack, "checked_height")
