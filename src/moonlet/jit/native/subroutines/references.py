"""Counting references, and the pool. ownership.py says why compiled Lua itself counts none.

The pool is a stack of references that a segment owns. From its bottom it has the roots of each frame as of the last
safe point, and then whatever has been made, or has lost its last other reference, since.
"""

from __future__ import annotations

from moonlet.jit.native import layouts
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import CLASS, CONTENT, REFERENCES, WORD
from moonlet.jit.native.low import ADDRESS, FREES, INTEGER, OBJECT, Builder, Field, Value
from moonlet.jit.native.subroutines import Address, Object, Slot, c_library, subroutine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from moonlet.jit.native.low import Callee


def is_a(subject: Value, kind: type) -> Value:
    return subject[CLASS].equals(subject.builder.refer_to(kind, ADDRESS))


def is_nil(subject: Value) -> Value:
    return subject.equals(subject.builder.refer_to(None))


def retain(subject: Value) -> Value:
    subject[REFERENCES] = layouts.changed_count(subject[REFERENCES], 1)
    return subject


def pool_size(segment: Value) -> Value:
    return segment[s.POOL_TOP].to(INTEGER) - segment[s.POOL_BASE].to(INTEGER)


def open_pool(segment: Value) -> None:
    segment[s.POOL_BASE] = segment[s.POOL_TOP] = segment + s.FIRST_POOL
    segment[s.POOL_END] = segment + s.SEGMENT_SIZE


def close_pool(segment: Value) -> None:
    with segment.builder.when(segment[s.POOL_TOP].differs(segment + s.FIRST_POOL)):
        _empty_pool(segment)


def _free_pool(segment: Value) -> None:
    with segment.builder.when(segment[s.POOL_BASE].differs(segment + s.FIRST_POOL)):
        c_library.free(segment[s.POOL_BASE])


@subroutine(FREES)
def _empty_pool(b: Builder, segment: Address) -> None:
    _release_above(segment, segment[s.POOL_BASE])
    _free_pool(segment)


@subroutine(FREES, quick=True)
def _release_above(b: Builder, segment: Address, mark: Address) -> None:
    with b.repeat() as done:
        top = segment[s.POOL_TOP]
        with b.when(top.equals(mark)):
            b.jump(done)
        segment[s.POOL_TOP] = last = top + -WORD
        c_library.release(last[CONTENT])


@subroutine(quick=True)
def keep(b: Builder, segment: Address, subject: Object) -> None:
    """Give the pool a reference. If there is no memory for that, the object leaks, which is safe."""
    top = segment[s.POOL_TOP]
    with b.when(top.equals(segment[s.POOL_END]), expected=False):
        _grow_and_keep(segment, subject)
        b.give()
    top[CONTENT] = subject
    segment[s.POOL_TOP] = top + WORD


@subroutine()
def _grow_and_keep(b: Builder, segment: Address, subject: Object) -> None:
    size = pool_size(segment)
    pool = c_library.allocate(size * 4)
    with b.when(pool.differs(0)):
        c_library.copy_bytes(pool, segment[s.POOL_BASE], size)
        _free_pool(segment)
        segment[s.POOL_BASE], segment[s.POOL_TOP], segment[s.POOL_END] = pool, pool + size, pool + size * 4
        keep(segment, subject)


@subroutine()
def adopt(b: Builder, segment: Address, made: Object) -> Object:
    """For what CPython has been asked to make. Null, with no exception set, if it had no memory."""
    with b.when(made.equals(0), expected=False):
        b.call(c_library.clear_exception)
        b.give(made)
    keep(segment, made)
    return made


def without_collections(b: Builder, make: Callable[[], Value]) -> Value:
    """Run what `make` builds. The cycle collector must not start in it, because it would free what is not pinned."""
    if not layouts.ALLOCATION_COLLECTS:
        return make()
    was_enabled = c_library.is_nonzero(b.call(c_library.disable_collector))
    made = make()
    with b.when(was_enabled):
        b.call(c_library.enable_collector)
    return made


def make_container(segment: Value, maker: Callee, *arguments: Value | int) -> Value:
    """It is in the pool. If there is no memory for it, the subroutine that is being built returns null."""
    b = segment.builder
    made = adopt(segment, without_collections(b, lambda: b.call(maker, *arguments)))
    with b.when(made.equals(0), expected=False):
        b.give(made)
    return made


@subroutine(inline=True)
def store_object(b: Builder, segment: Address, slot: Slot, value: Object) -> None:
    old = slot[CONTENT]
    slot[CONTENT] = retain(value)
    drop(segment, old)


def drop(segment: Value, subject: Value) -> None:
    """The heap has given up a reference. The last one goes to the pool."""
    b, count = segment.builder, subject[REFERENCES]
    with b.when(count.equals(1), expected=False):
        keep(segment, subject)
        b.give()
    subject[REFERENCES] = layouts.changed_count(count, -1)


@subroutine(inline=True)
def hold(b: Builder, segment: Address, subject: Object) -> None:
    """Keep a number's box from being reused. This comes before any guard of `subject`, which so may be null."""
    with b.when(subject.differs(0), expected=True), b.when(is_a(subject, int) | is_a(subject, float)):
        keep(segment, retain(subject))


def spilled(frame: Value, site: Value, start: Value | int, end: Value, kind: str) -> Iterator[Value]:
    """For `for`: some of the values that a frame has at a site."""
    for index in frame.builder.count_to(end - start):
        yield (frame + (site + (index + start) * WORD)[Field(s.SITE_OFFSETS)])[Field(0, kind)]


def site_of(frame: Value) -> Value:
    return (frame[s.FRAME_SITE].to(INTEGER) & ~s.PINNED).to(ADDRESS)


def _roots(frame: Value) -> Iterator[Value]:
    site = site_of(frame)
    yield site[s.SITE_OWNER]
    yield from spilled(frame, site, 0, site[s.SITE_OBJECTS_END], OBJECT)


@subroutine(FREES, quick=True)
def reach_safe_point(b: Builder, segment: Address, top: Address) -> None:
    """Pin the roots of every frame, and release the rest of the pool. After this, any Python code may run.

    A frame that is still pinned has not moved, nor have those below it. So the cost does not grow with the depth.
    """
    segment[s.SEGMENT_TOP_FRAME] = top
    frame, callee, mark = b.variable(top), b.variable(b.constant(0, ADDRESS)), b.variable(b.constant(0))
    with b.repeat() as done:
        each = frame.get()
        with b.when(each.equals(0)):
            b.jump(done)
        with b.when((each[s.FRAME_SITE].to(INTEGER) & s.PINNED).differs(0)):
            mark.set(each[s.FRAME_MARK])
            b.jump(done)
        for root in _roots(each):
            retain(root)
        each[s.FRAME_MARK] = callee.get().to(INTEGER)  # For now, the way back up.
        callee.set(each)
        frame.set(each[s.FRAME_CALLER])
    _release_above(segment, segment[s.POOL_BASE] + mark.get())
    with b.repeat() as done:
        each = callee.get()
        with b.when(each.equals(0)):
            b.jump(done)
        for root in _roots(each):
            keep(segment, root)
        callee.set(each[s.FRAME_MARK].to(ADDRESS))
        each[s.FRAME_MARK] = pool_size(segment)
        each[s.FRAME_SITE] = each[s.FRAME_SITE] + s.PINNED
