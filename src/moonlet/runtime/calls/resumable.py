"""Native functions that call Lua code.

Such a function is a generator, which yields the calls that it wants made. So it can wait in a record while its callee
yields, awaits or is unwound.
"""

from __future__ import annotations

from moonlet.runtime.calls.calling import call
from moonlet.runtime.signals import Call, Unwind
from moonlet.runtime.stack.frames import Continuation
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.values import Closure, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable
    from typing import Any, TypeAlias

    from moonlet.runtime.stack.depth import Depth

    # Yields `(function, *arguments)` and is sent the results; or yields an `Unwind`, which is raised for it.
    Resumable: TypeAlias = Generator[Any, Results, Results]
else:
    Resumable = object


class Resuming(Continuation):
    """A resumable native, waiting for a call that it asked for."""

    __slots__ = ("generator",)
    allows_yield = False

    def __init__(self, generator: Resumable) -> None:
        self.caller = None
        self.generator = generator

    def resume(self, depth: Depth, results: Results) -> Results:
        return run_resumable(depth, self.generator, results)

    def roots(self) -> Iterable[Value]:
        return (self.generator,)


@recorded_as(lambda generator: Resuming(generator))
def run_resumable(depth: Depth, generator: Resumable, results: Results = None) -> Results:
    """Make the calls that `generator` asks for, until it returns."""
    meter, inner, send = depth.state.meter, depth.inner, generator.send
    while True:
        try:
            request = send(results)
        except StopIteration as finished:
            return finished.value
        if type(request) is not tuple:
            assert isinstance(request, Unwind)
            raise request
        function = request[0]
        if type(function) is not Closure or not 2 <= len(request) <= 3 or not depth.room:
            results = call(inner, *request) if inner.room else call(depth, *request)
        elif next(meter.ticks) and meter.finish_batch():
            raise Call(function, request[1:])
        elif len(request) == 2:
            # The function of `gsub`, called for each match.
            results = function.entries[1](function, inner, request[1])
        else:
            # A comparator, called n log n times.
            results = function.entries[2](function, inner, request[1], request[2])
