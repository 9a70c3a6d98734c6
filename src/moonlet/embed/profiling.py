"""What `Lua.profile` gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from moonlet.profiler import speedscope
from moonlet.profiler.sampler import Sampler
from moonlet.profiler.table import table_of

if TYPE_CHECKING:
    from collections.abc import Callable
    from os import PathLike

    from moonlet.embed.host import Host
    from moonlet.profiler.tally import FunctionTime, LineTime


class Profile:
    """Where a state's scripts spend their time during a `with` statement. Each further one adds to it."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._sampler = Sampler(host.state, host.converter.describe)

    def __enter__(self) -> Self:
        self._switch(self._sampler.start)
        return self

    def __exit__(self, *_: object) -> None:
        self._switch(self._sampler.stop)

    def _switch(self, action: Callable[[bool], None]) -> None:
        """Another thread may be running the very script that is to be profiled, so this does not wait for the lock."""
        has_lock = self._host.lock.acquire(blocking=False)
        try:
            action(has_lock and not self._host.is_busy)
        finally:
            if has_lock:
                self._host.lock.release()

    @property
    def functions(self) -> list[FunctionTime]:
        """By self time, greatest first."""
        return self._sampler.tally.functions()

    @property
    def lines(self) -> list[LineTime]:
        """By self time, greatest first."""
        return self._sampler.tally.lines()

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that speedscope opens."""
        speedscope.save(self._sampler.tally, path)

    def __str__(self) -> str:
        return table_of(self._sampler.tally)
