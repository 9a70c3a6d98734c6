"""The one record that is not plain data: compiled frames that wait in a Python generator."""

from __future__ import annotations

from types import GeneratorType

from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, FRAME_SIZE, GENERATOR_SIZE
from moonlet.runtime.stack.readers import READER
from moonlet.runtime.values import Entry, Frame, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

    from moonlet.runtime.stack.depth import Depth

# Generators leave this much of their room unused, so that they can be resumed from a little deeper.
_SPARE_ROOM = 12


class LazyFrames(Frame):
    """Stands for frames that are read when they are asked for."""

    __slots__ = ()

    def frames(self) -> Iterator[Frame]:
        """Innermost first."""
        raise NotImplementedError


class Suspendable(LazyFrames):
    """Compiled frames that stay in a generator across yields. `room` is the Python stack they count on."""

    __slots__ = ("generator", "room")
    is_loop = False  # Then it runs part of the record below it.

    def __init__(self, entry: Entry, subject: object, depth: Depth, *arguments: Value) -> None:
        self.caller = None
        self.room = max(depth.room - _SPARE_ROOM, 0)
        self.generator: GeneratorType[Results, Results, Results] = entry(
            subject, depth.state.stack.depths[self.room], *arguments
        )

    def python_frames(self) -> Iterator[FrameType]:
        """Outermost first, while it is suspended."""
        generator: object = self.generator
        while type(generator) is GeneratorType and not generator.gi_running and generator.gi_frame:
            yield generator.gi_frame
            generator = generator.gi_yieldfrom

    def size(self) -> int:
        """What the generators take, besides the records that they can be read as."""
        codes = [python_frame.f_code for python_frame in self.python_frames()]
        return sum(
            GENERATOR_SIZE - FRAME_SIZE + ARRAY_SLOT_SIZE * (code.co_nlocals + code.co_stacksize) for code in codes
        )

    def chains(self) -> list[Frame]:
        chains = (
            python_frame.f_globals[READER](python_frame, python_frame.f_lasti) for python_frame in self.python_frames()
        )
        return [chain for chain in chains if chain is not None]

    def frames(self) -> Iterator[Frame]:
        for chain in reversed(self.chains()):
            yield from chain_frames(chain)

    def finish(self, results: Results) -> tuple[Frame | None, Results]:
        """The record to go on with when the generator has returned `results`, and what to give it.

        That is `Retry` if the record is not waiting for results.
        """
        return self.caller, results


def below_running_generator(top: Frame | None) -> Frame | None:
    """`top`, unless it is a generator whose frames are on the Python stack now."""
    return top.caller if isinstance(top, Suspendable) and top.generator.gi_running else top


def chain_frames(frame: Frame | None) -> Iterator[Frame]:
    while frame is not None:
        if isinstance(frame, LazyFrames):
            yield from frame.frames()
        else:
            yield frame
        frame = frame.caller
