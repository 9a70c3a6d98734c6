"""The ways into native code, out of it, and from one native function to another.

Compiled Lua is `function(segment, caller's frame, height, closure, arguments)`. It returns its results, which it does
not own, or null with an exception set. By then the segment's frames have been saved, so its callers only return null.
"""

from __future__ import annotations

from moonlet.jit.native import callbacks, layouts, stack_limits
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import CONTENT, LIST_ITEMS, POSITION, TUPLE_ITEMS, WORD
from moonlet.jit.native.low import (
    ADDRESS,
    FLAG,
    FLOAT,
    FREES,
    INTEGER,
    MOVES_SLOTS,
    OBJECT,
    REUSES_BOXES,
    Builder,
    Field,
    Value,
)
from moonlet.jit.native.subroutines import Address, Flag, Integer, Object, c_library, subroutine
from moonlet.jit.native.subroutines.closures import tuple_of
from moonlet.jit.native.subroutines.numbers import integer_in, store_count
from moonlet.jit.native.subroutines.references import (
    close_pool,
    is_a,
    keep,
    open_pool,
    pool_size,
    reach_safe_point,
    retain,
    site_of,
    spilled,
    store_object,
    without_collections,
)
from moonlet.runtime.limits.meter import MAX_BATCH
from moonlet.runtime.stack.frames import MAX_HEIGHT
from moonlet.runtime.values import Closure

# A pool of this many bytes is worth a safe point, so that its garbage is reused while it is in the cache.
_FULL_POOL = 64 * WORD
# The `self` of an entry is a tuple, which the cycle collector never empties: the code's header, and its owner.
_HEADER_BUFFER = Field(TUPLE_ITEMS, OBJECT)


_HAS_DONE_SLOW_WORK = bytearray(1)


def _slow_work(b: Builder) -> Value:
    return layouts.address_in(b, _HAS_DONE_SLOW_WORK)


def note_slow_work(b: Builder) -> None:
    """Have the clock be read at the end of this batch, since its steps may not be as quick as native ones are."""
    _slow_work(b)[layouts.BYTE] = 1


@subroutine(FREES | REUSES_BOXES, quick=True)
def enter(b: Builder, entry: Object, arguments: Address, count: Integer) -> Object:
    """The builtin that Python calls, with a closure or a record, a depth, and the arguments."""
    header = entry[_HEADER_BUFFER][layouts.BYTEARRAY_START]
    depth = arguments[Field(WORD, OBJECT)][s.DEPTH_INNER]
    with b.when(depth[s.DEPTH_ROOM].equals(b.refer_to(0)) | header[s.HEADER_ENTRY].equals(0), expected=False):
        b.give(c_library.vectorcall(header[s.HEADER_FALLBACK], arguments, count, 0))
    segment = b.reserve(s.SEGMENT_SIZE)
    open_pool(segment)
    segment[s.SEGMENT_HEADER], segment[s.SEGMENT_DEPTH], segment[s.SEGMENT_HANDLE] = header, depth, 0
    segment[s.SEGMENT_STACK_FLOOR], segment[s.SEGMENT_HEIGHT_LEFT] = -1, 0  # The first call looks these up.
    results = _run(segment, 0, 0, arguments[CONTENT], arguments + 2 * WORD, count - 2, header)
    handle = segment[s.SEGMENT_HANDLE]
    with b.when(results.differs(0), expected=True):
        retain(results)
    with b.when(handle.differs(0)):
        with b.when(is_a(handle[s.HANDLE_FRAMES], int)):
            store_object(segment, handle + s.HANDLE_FRAMES.offset, b.refer_to(None))
        keep(segment, handle)
    close_pool(segment)
    return results


@subroutine(FREES | REUSES_BOXES, inline=True)
def _run(
    b: Builder,
    segment: Address,
    caller: Address,
    height: Integer,
    function: Object,
    arguments: Address,
    count: Integer,
    header: Address,
) -> Object:
    with b.when((count >= header[s.HEADER_PARAMETER_COUNT]) & header[s.HEADER_IS_VARARG].equals(0), expected=True):
        b.give(b.call_address(header[s.HEADER_ENTRY], OBJECT, segment, caller, height, function, arguments))
    return _run_adjusted(segment, caller, height, function, arguments, count, header)


@subroutine(FREES | REUSES_BOXES)
def _run_adjusted(
    b: Builder,
    segment: Address,
    caller: Address,
    height: Integer,
    function: Object,
    arguments: Address,
    count: Integer,
    header: Address,
) -> Object:
    """With nil for each argument that is missing, and a tuple of any that `...` takes."""
    wanted = header[s.HEADER_PARAMETER_COUNT]
    adjusted = b.emit("reserve_words", ADDRESS, wanted + 1)
    for index in b.count_to(wanted):
        (adjusted + index * WORD)[CONTENT] = b.refer_to(None)
        with b.when(index < count):
            (adjusted + index * WORD)[CONTENT] = (arguments + index * WORD)[CONTENT]
    extra = (count > wanted).choose(count - wanted, 0)
    with b.when(header[s.HEADER_IS_VARARG].differs(0)):
        rest = tuple_of(segment, arguments + wanted * WORD, extra)
        with b.when(rest.equals(0), expected=False):
            b.give(b.call(c_library.no_memory))
        (adjusted + wanted * WORD)[CONTENT] = rest
    return b.call_address(header[s.HEADER_ENTRY], OBJECT, segment, caller, height + extra, function, adjusted)


@subroutine(FREES | REUSES_BOXES, quick=True)
def invoke(b: Builder, segment: Address, frame: Address, count: Integer) -> Object:
    """Take a step, and call the site's first argument with the `count` others."""
    ticks, function = segment[s.SEGMENT_HEADER][s.HEADER_TICKS], frame[Field(s.FRAME_ARGUMENTS, OBJECT)]
    position = ticks[POSITION]
    with b.when(position >= MAX_BATCH, expected=False):
        b.give(_end_batch_and_invoke(segment, frame, count))
    ticks[POSITION] = position + 1
    with b.when(is_a(function, Closure), expected=True):
        builtin = function[s.CLOSURE_ENTRIES][LIST_ITEMS][CONTENT]
        with b.when(is_a(builtin, type(len)), expected=True):  # No other builtin is ever an entry.
            header = builtin[layouts.BUILTIN_SELF][_HEADER_BUFFER][layouts.BYTEARRAY_START]
            height = frame[s.FRAME_HEIGHT] + frame[s.FRAME_SITE][s.SITE_HEIGHT]
            has_room = segment[s.SEGMENT_STACK_FLOOR].is_below(frame) & (height < segment[s.SEGMENT_HEIGHT_LEFT])
            with b.when(has_room & header[s.HEADER_ENTRY].differs(0), expected=True):
                b.give(_run(segment, frame, height, function, frame + (s.FRAME_ARGUMENTS + WORD), count, header))
            b.give(_find_room_and_invoke(segment, frame, count))
    return call_out(segment, frame)


def _invoke_again(segment: Value, frame: Value, count: Value) -> Value:
    """The frame is unpinned first, since `invoke` reads its site as it is."""
    frame[s.FRAME_SITE] = site_of(frame)
    return invoke(segment, frame, count)


@subroutine(FREES | REUSES_BOXES)
def _end_batch_and_invoke(b: Builder, segment: Address, frame: Address, count: Integer) -> Object:
    with b.when(~_renew_batch(segment, frame)):
        _move_ticks(segment, 1)
        with b.when(_call_python(segment, frame, b.refer_to(callbacks.end_batch_before_call)).equals(0)):
            b.give(b.constant(0, OBJECT))
        _slow_work(b)[layouts.BYTE] = 0
        _move_ticks(segment, -1)  # `invoke` takes the step again.
    return _invoke_again(segment, frame, count)


def _move_ticks(segment: Value, steps: int) -> None:
    ticks = segment[s.SEGMENT_HEADER][s.HEADER_TICKS]
    ticks[POSITION] = ticks[POSITION] + steps


@subroutine(FREES | REUSES_BOXES)
def _find_room_and_invoke(b: Builder, segment: Address, frame: Address, count: Integer) -> Object:
    with b.when(segment[s.SEGMENT_STACK_FLOOR].differs(-1)):
        b.give(_call_python(segment, frame, b.refer_to(callbacks.unwind_for_call)))
    is_new_thread = c_library.thread_value(b.constant(stack_limits.KEY)).equals(0)
    with b.when(is_new_thread), b.when(_call_python(segment, frame, b.refer_to(callbacks.find_stack_floor)).equals(0)):
        b.give(b.constant(0, OBJECT))
    segment[s.SEGMENT_STACK_FLOOR] = c_library.thread_value(b.constant(stack_limits.KEY))
    in_use = integer_in(segment[s.SEGMENT_HEADER][s.HEADER_STACK][s.STACK_CHECKED_HEIGHT])
    segment[s.SEGMENT_HEIGHT_LEFT] = b.constant(MAX_HEIGHT) - in_use
    _move_ticks(segment, -1)
    return _invoke_again(segment, frame, count)


@subroutine(FREES)
def _renew_batch(b: Builder, segment: Address, frame: Address) -> Flag:
    """Move steps to the meter's ticks from those that `Meter.lengthen_batch` has added, if there are any."""
    header = segment[s.SEGMENT_HEADER]
    ticks, meter = header[s.HEADER_TICKS], header[s.HEADER_METER]
    spare, used = integer_in(meter[s.METER_LIBRARY_STEPS]), ticks[POSITION]
    is_in_debt = integer_in(header[s.HEADER_MEMORY][s.MEMORY_CREDIT]) < 0
    with b.when((spare <= used + MAX_BATCH) | is_in_debt | _slow_work(b)[layouts.BYTE].differs(0)):
        b.give(b.constant(0, FLAG))
    with b.when(~store_count(segment, meter + s.METER_LIBRARY_STEPS.offset, spare - used), expected=False):
        b.give(b.constant(0, FLAG))
    ticks[POSITION] = 0
    with b.when(pool_size(segment) > _FULL_POOL):
        reach_safe_point(segment, frame)
    return b.constant(1, FLAG)


@subroutine(FREES)
def end_batch(b: Builder, segment: Address, frame: Address) -> Object:
    """For a step that has been taken near the end of the ticks. The site's stub is called unless there are more."""
    with b.when(_renew_batch(segment, frame), expected=True):
        b.give(b.refer_to(None))
    outcome = call_out(segment, frame)
    _slow_work(b)[layouts.BYTE] = 0
    return outcome


@subroutine(FREES)
def call_out(b: Builder, segment: Address, frame: Address) -> Object:
    """Call the site's stub with its arguments."""
    return _call_python(segment, frame, site_of(frame)[s.SITE_STUB])


@subroutine(FREES)
def _call_python(b: Builder, segment: Address, frame: Address, stub: Object) -> Object:
    reach_safe_point(segment, frame)
    note_slow_work(b)
    with b.when(segment[s.SEGMENT_HANDLE].equals(0)), b.when(~_make_handle(segment)):
        b.give(b.constant(0, OBJECT))
    handle = frame[s.FRAME_HANDLE] = segment[s.SEGMENT_HANDLE]
    frame[s.FRAME_DEPTH] = segment[s.SEGMENT_DEPTH]
    results = c_library.vectorcall(stub, frame + s.FRAME_HANDLE.offset, site_of(frame)[s.SITE_ARGUMENT_COUNT] + 2, 0)
    with b.when(results.differs(0), expected=True):
        keep(segment, results)
        b.give(results)
    frames = _list_frames(segment, -1)
    with b.when(frames.differs(0), expected=True):
        store_object(segment, handle + s.HANDLE_FRAMES.offset, frames)
        keep(segment, frames)
    return results


@subroutine(FREES)
def _make_handle(b: Builder, segment: Address) -> Flag:
    address = c_library.new_integer(segment.to(INTEGER))
    with b.when(address.differs(0), expected=True):
        handle = c_library.new_instance(b.refer_to(s.Handle, ADDRESS), 0)
        with b.when(handle.differs(0), expected=True):
            handle[s.HANDLE_FRAMES], segment[s.SEGMENT_HANDLE] = address, handle
            b.give(b.constant(1, FLAG))
        c_library.release_new(address)
    return b.constant(0, FLAG)


@subroutine(MOVES_SLOTS)
def read_frames(b: Builder, _: Object, arguments: Address, count: Integer) -> Object:
    """A builtin: given a handle and a count, `_list_frames`. Nothing can end the segment between the test and that."""
    frames = arguments[CONTENT][s.HANDLE_FRAMES]
    with b.when(~is_a(frames, int)):
        b.give(retain(frames))
    return _list_frames(integer_in(frames), integer_in(arguments[Field(WORD, OBJECT)]))


@subroutine(MOVES_SLOTS)
def _list_frames(b: Builder, segment: Address, most: Integer) -> Object:
    """For each of the innermost frames, its site and then its values. A new reference, or null.

    Below the first two, a frame that only waits for a tail call is left out, and a run of those is given as a count.
    """
    listed = without_collections(b, lambda: c_library.new_list(b.constant(0)))
    frame, dropped = b.variable(segment[s.SEGMENT_TOP_FRAME]), b.variable(b.constant(0))
    count, is_whole = b.variable(b.constant(0)), b.variable(listed.differs(0).to(INTEGER))

    def add(made: Value) -> None:
        is_whole.set(is_whole.get() & _add_to(listed, made).to(INTEGER))

    with b.repeat() as done:
        each = frame.get()
        is_at_end = each.equals(0) | count.get().equals(most) | is_whole.get().equals(0)
        is_dropped = b.variable(b.constant(0))
        with b.when(~is_at_end & (count.get() >= 2)):
            is_dropped.set(site_of(each)[s.SITE_TAIL_CALLERS])
            dropped.set(dropped.get() + is_dropped.get())
        with b.when(is_dropped.get().equals(0)):
            with b.when(dropped.get().differs(0)):
                add(c_library.new_integer(dropped.get()))
                dropped.set(0)
            with b.when(is_at_end):
                b.jump(done)
            site = site_of(each)
            add(retain(site[s.SITE_OBJECT]))
            for root in spilled(each, site, 0, site[s.SITE_OBJECTS_END], OBJECT):
                add(retain(root))
            for integer in spilled(each, site, site[s.SITE_OBJECTS_END], site[s.SITE_INTEGERS_END], INTEGER):
                add(c_library.new_integer(integer))
            for number in spilled(each, site, site[s.SITE_INTEGERS_END], site[s.SITE_FLOATS_END], FLOAT):
                add(c_library.new_float(number))
            count.set(count.get() + 1)
        frame.set(each[s.FRAME_CALLER])
    with b.when(is_whole.get().equals(0), expected=False):
        c_library.release_new(listed)
        b.give(b.constant(0, OBJECT))
    return listed


@subroutine(MOVES_SLOTS)
def _add_to(b: Builder, listed: Object, made: Object) -> Flag:
    """Takes over the reference to `made`, which may be null."""
    with b.when(made.equals(0), expected=False):
        b.give(b.constant(0, FLAG))
    status = c_library.append(listed, made)
    c_library.release_new(made)
    return ~c_library.has_failed(status)


@subroutine(quick=True)
def pay(b: Builder, segment: Address, size: Integer) -> Flag:
    """Take from the memory's credit. False, with nothing taken, if there is too little."""
    memory = segment[s.SEGMENT_HEADER][s.HEADER_MEMORY]
    left = integer_in(memory[s.MEMORY_CREDIT]) - size
    with b.when(left < 0, expected=False):
        b.give(b.constant(0, FLAG))
    return store_count(segment, memory + s.MEMORY_CREDIT.offset, left)
