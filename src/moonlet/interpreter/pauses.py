"""How a driver stops for the host: for its event loop, or at the end of a task's slice."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.signals import Unwind


class Pause:
    """What `Driver.run` returns in place of results. `signal` is what the driver was about to act on."""

    __slots__ = ("signal",)

    def __init__(self, signal: Unwind) -> None:
        self.signal = signal


def abandon(awaitable: object) -> None:
    """Python warns of a coroutine that is dropped without being awaited or closed."""
    # Imported here, so that the command line does not pay for them.
    from collections.abc import Coroutine, Generator
    from inspect import isawaitable

    if isinstance(awaitable, (Coroutine, Generator)) and isawaitable(awaitable):
        awaitable.close()
