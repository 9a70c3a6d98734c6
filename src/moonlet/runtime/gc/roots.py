"""Where marking starts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Protocol

    from moonlet.runtime.stack.depth import StateView
    from moonlet.runtime.tables.string_table import StringTable
    from moonlet.runtime.tables.table import Table
    from moonlet.runtime.values import Thread, Value

    class Heap(StateView, Protocol):
        """What the collector needs of a state."""

        main_thread: Thread
        thread: Thread
        type_metatables: dict[str, Table | None]
        strings: StringTable | None

        def call_finalizer(self, finalizer: Value, value: Value) -> None: ...

        def deoptimise_coroutine(self, thread: Thread) -> None: ...

        def discard_compiled_code(self, is_dead: Callable[[object], bool] | None = None) -> bool: ...


def with_resumers(thread: Thread | None) -> Iterator[Thread]:
    while thread is not None:
        yield thread
        thread = thread.resumer


def roots_of(heap: Heap) -> list[object]:
    """All but the frames that are on Python's stack, and what the host holds."""
    return [*with_resumers(heap.thread), heap.realm, heap.main_thread, *heap.type_metatables.values()]
