"""What library functions and the compiler hold while they work: buffers, parsed patterns, half a chunk.

They do not have to declare any of it. The marker follows their variables into their own objects, and no further:
a host's objects, and the runtime's, are not scratch. An object may say how large it is with `size_in_bytes()`.
"""

from __future__ import annotations

import gc
import sys
from collections import deque
from types import GeneratorType, MethodType

from moonlet.bytecode.prototype import Prototype
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, PROTOTYPE_SIZE
from moonlet.runtime.stack.readers import locals_of, reader_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

_PACKAGES = ("moonlet.stdlib.", "moonlet.compiler", "moonlet.bytecode.")


def contents(item: object) -> tuple[int, Iterable[object]]:
    """The size of `item` and what it refers to, if it is scratch."""
    kind = type(item)
    if isinstance(item, (tuple, list, deque)):
        return ARRAY_SLOT_SIZE * len(item), item
    if type(item) is GeneratorType:
        frame = item.gi_frame
        # Before CPython 3.13, `gi_yieldfrom` of a running generator can be a wild pointer, which crashes the process.
        delegate = None if item.gi_running else item.gi_yieldfrom
        return 0, [*locals_of(frame).values(), delegate] if frame and _is_at_work(frame) else ()
    if type(item) is MethodType:
        return 0, (item.__self__,)
    if type(item) is dict:
        return sys.getsizeof(item), [*item, *item.values()]
    if kind is not set and not kind.__module__.startswith(_PACKAGES):
        return 0, ()
    if (own_size := getattr(kind, "size_in_bytes", None)) is not None:
        return own_size(item), ()
    # A prototype is mostly the heads of its lists, which are not counted above.
    return PROTOTYPE_SIZE if kind is Prototype else sys.getsizeof(item), gc.get_referents(item)


def innermost_variables() -> list[object]:
    """Those of the library code that is running now. What has called back into Lua waits in a `Resuming` record."""
    variables: list[object] = []
    python_frame: FrameType | None = sys._getframe()
    while python_frame is not None and reader_of(python_frame) is None:
        if _is_at_work(python_frame):
            variables += locals_of(python_frame).values()
        python_frame = python_frame.f_back
    return variables


def _is_at_work(python_frame: FrameType) -> bool:
    return str(python_frame.f_globals.get("__name__")).startswith(_PACKAGES)
