"""Coroutines. The kinds of record on their stacks are in stack/frames.py."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.values.results import Value

SUSPENDED, RUNNING, NORMAL, DEAD = "suspended", "running", "normal", "dead"


class Frame:
    """A record on a thread's stack. `height` is the number of slots that lua5.3 would have in use below it."""

    __slots__ = ("caller", "height")
    caller: Frame | None
    height: int

    def roots(self) -> Iterable[Value]:
        """What the collector marks from here. Things that are not Lua values are allowed."""
        return ()


class Hook:
    """What `debug.sethook` set on a thread."""

    __slots__ = ("count", "countdown", "function", "last_frame", "last_pc", "mask")

    def __init__(self, function: Value, mask: str, count: int) -> None:
        self.function = function
        self.mask = mask
        self.count = self.countdown = count
        self.last_frame: Frame | None = None
        self.last_pc = 0


class Thread:
    """A coroutine, or the stack of a call from the host.

    `top_frame` holds its records while no driver does. `resumer` is set while it is running or normal.
    """

    __slots__ = (
        "error",
        "globals",
        "handlers",
        "height",
        "hook",
        "hooks_paused",
        "native_depth",
        "phase",
        "resume_depth",
        "resumer",
        "top_frame",
        "unyieldable",
    )

    def __init__(self, top_frame: Frame | None, phase: str = SUSPENDED) -> None:
        self.top_frame = top_frame
        self.phase = phase
        self.globals: Value = None  # In 5.1 a thread can have its own. Otherwise it has those of the state.
        self.error: Value = None  # What it has died of, if it is dead and still has its records.
        self.resumer: Thread | None = None
        self.hook: Hook | None = None
        self.hooks_paused = False
        self.resume_depth = 0
        self.height = 0  # Of its top record, when the limits were last checked.
        # Among its records: the continuations, those that refuse a yield, and those of message handlers.
        self.native_depth = self.unyieldable = self.handlers = 0
