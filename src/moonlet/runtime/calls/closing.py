"""The to-be-closed variables of 5.4.

A scope that ends in the ordinary way closes them by its own CLOSE instructions. For one that an error ends, the driver
finds them in the records that it drops, and leaves them in a `Closing` record. So a handler may yield or await.
"""

from __future__ import annotations

from moonlet.bytecode.effects import variables_to_close
from moonlet.runtime.calls.calling import call
from moonlet.runtime.signals import FinalError, OperationError
from moonlet.runtime.stack.frames import Continuation, LuaFrame, Protected
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.values import FALSE, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.signals import ScriptError
    from moonlet.runtime.stack.depth import Depth, StateView
    from moonlet.runtime.values import Frame, Results, Value


def check_closable(state: StateView, value: Value, prototype: Prototype, pc: int) -> None:
    """For the TBC at `pc`."""
    if not is_true(value):
        return
    if state.metafield(value, "__close") is None:
        from moonlet.dialects.lua54 import CLOSING_VALUE, LOOP_STATE

        names, register = prototype.locals_at(pc), prototype.code[pc] >> 6 & 255
        name = names[register].replace(CLOSING_VALUE, LOOP_STATE) if register < len(names) else "(temporary)"
        raise OperationError(f"variable '{name}' got a non-closable value")
    state.stack.has_closables = True


@recorded_as(lambda: Continuation())
def close(depth: Depth, value: Value) -> None:
    """For a CLOSE."""
    if value is not None and value is not FALSE:
        call(depth, depth.state.metafield(value, "__close"), value, None)


def registers_to_close(frame: Frame) -> int:
    """This needs only an outline."""
    return variables_to_close(frame.function.routine.prototype).get(frame.pc, 0) if type(frame) is LuaFrame else 0


def values_to_close(frames: Iterable[Frame]) -> list[Value]:
    """Those of `frames`, which come innermost first. The last is to be closed first."""
    values = []
    for frame in reversed([*frames]):
        if type(frame) is LuaFrame and (registers := registers_to_close(frame)):
            values += [frame.registers[each] for each in range(registers.bit_length()) if registers >> each & 1]
        elif isinstance(frame, Closing):  # A coroutine can be closed while it waits in a handler after an error.
            values += frame.values
    return [*filter(is_true, values)]


class Closing(Protected):
    """Closes `values`, whose frames are gone, and then passes on `error`. An error on the way takes its place.

    `handler` is the message handler of the call that will catch it.
    """

    __slots__ = ("error", "values")

    def __init__(self, handler: Value = None) -> None:
        super().__init__(handler)
        self.values: list[Value] = []
        self.error: ScriptError | None = None

    def resume(self, depth: Depth, results: Results) -> Results:
        self.caller = None
        _close_all(depth, self)
        if self.error is None:
            return ()
        handled = FinalError(self.error.value)
        handled.origins, handled.__cause__ = self.error.origins, self.error.__cause__
        raise handled

    def recover(self, depth: Depth, error: ScriptError) -> Results:
        self.error = error
        return self.resume(depth, ())

    def roots(self) -> Iterable[Value]:
        return self.handler, self.values, self.error and self.error.value


class ClosingCoroutine(Closing):
    """The same for a coroutine as a whole, which can no longer yield."""

    __slots__ = ()
    allows_yield = False


@recorded_as(lambda closing: closing)
def _close_all(depth: Depth, closing: Closing) -> None:
    while closing.values:
        value = closing.values.pop()
        call(depth, depth.state.metafield(value, "__close"), value, closing.error and closing.error.value)
