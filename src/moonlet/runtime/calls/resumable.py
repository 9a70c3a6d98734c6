"""Native functions that call Lua code.

Such a function is a generator, which yields the calls that it wants made. So it can wait in a record while its callee
yields, awaits or is unwound. It is sent the results of each *request*, which is one of these:

- `function, *arguments`: a call of a Lua value.
- Another such generator, which is run to its end. One that is returned takes the place of the one that returns it.
- A `partial`, which is called. If that gives such a generator, it is run.
- An `Unwind`, which is raised.

stdlib/restarting.py says how they are saved.
"""

from __future__ import annotations

from functools import partial
from types import GeneratorType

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

    Resumable: TypeAlias = Generator[Any, Results, Results]
else:
    Resumable = object


class Resuming(Continuation):
    """A resumable native, waiting for a call that it asked for. The `outer` ones wait for it, the last one directly."""

    __slots__ = ("generator", "outer")
    allows_yield = False

    def __init__(self, generator: Resumable, outer: tuple[Resumable, ...]) -> None:
        self.caller = None
        self.generator = generator
        self.outer = outer

    def resume(self, depth: Depth, results: Results) -> Results:
        return run_resumable(depth, self.generator, results, self.outer)

    def roots(self) -> Iterable[Value]:
        return self.generator, *self.outer


@recorded_as(lambda generator, outer: Resuming(generator, outer))
def run_resumable(
    depth: Depth, generator: Resumable, results: Results = None, outer: tuple[Resumable, ...] = ()
) -> Results:
    """Carry out the requests of `generator`, until it returns."""
    meter, inner = depth.state.meter, depth.inner
    while True:
        try:
            request = generator.send(results)
        except StopIteration as finished:
            results = finished.value
            if type(results) is GeneratorType:
                generator, results = results, None
            elif outer:
                generator, outer = outer[-1], outer[:-1]
            else:
                return results
            continue
        if type(request) is not tuple:
            if isinstance(request, Unwind):
                raise request
            results = request() if type(request) is partial else request
            if type(results) is GeneratorType:
                generator, outer, results = results, (*outer, generator), None
            continue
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
