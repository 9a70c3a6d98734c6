"""Frames as data. A thread's stack is a chain of these records, linked from the top by `caller`."""

from __future__ import annotations

from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, FRAME_SIZE
from moonlet.runtime.signals import FinalError
from moonlet.runtime.values import FALSE, TRUE, Frame, Results, Value, first, spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.runtime.signals import ScriptError
    from moonlet.runtime.stack.depth import Depth
    from moonlet.runtime.values import Closure, Native, Upvalue

# lua5.3's limits: stack slots of one thread, and nested calls through native code.
MAX_HEIGHT = 1_000_000
MAX_NATIVE_DEPTH = 197


class LuaFrame(Frame):
    """`pc` is the current instruction: the one about to run, or the one waiting for a callee.

    Between an instruction with open results and the one that takes them, a register holds *results*.
    `tail_calls` counts the calls that it has replaced. Unless the dialect needs their number, it may be too low.
    """

    __slots__ = ("function", "may_yield", "open_upvalues", "pc", "registers", "tail_calls", "varargs")
    # Set, where yields are restricted, once its callers have been found to allow one.
    may_yield: bool

    def __init__(self, function: Closure, registers: list[Value], varargs: tuple[Value, ...], pc: int = 0) -> None:
        """The dispatch loop fills these slots itself."""
        self.caller = None
        self.height = 0
        self.function = function
        self.registers = registers
        self.varargs = varargs
        self.pc = pc
        self.tail_calls = 0
        self.open_upvalues: dict[int, Upvalue] | None = None

    def size(self) -> int:
        return FRAME_SIZE + ARRAY_SLOT_SIZE * (len(self.registers) + len(self.varargs))

    def close_upvalues(self, first_register: int = 0) -> None:
        if self.open_upvalues:
            for register in [*self.open_upvalues]:
                if register >= first_register:
                    self.open_upvalues.pop(register).registers = None


class TailCalls(Frame):
    """In 5.1, the levels that `count` tail calls have left. Walking a stack gives these, but no stack holds one."""

    __slots__ = ("count",)
    function: Value = None

    def __init__(self, count: int) -> None:
        self.caller = None
        self.count = count


class NativeFrame(Frame):
    """A running native function. Results pass through; what it still has to do is in a `Continuation`."""

    __slots__ = ("arguments", "function")

    def __init__(self, function: Native, arguments: Iterable[Value]) -> None:
        self.caller = None
        self.function = function
        self.arguments = list(arguments)

    def roots(self) -> Iterable[Value]:
        return self.function, self.arguments


class Continuation(Frame):
    """The rest of some Python code that called into Lua. Scripts do not see these."""

    __slots__ = ()
    allows_yield = True
    catches_errors = False

    def __init__(self) -> None:
        self.caller = None

    def resume(self, depth: Depth, results: Results) -> Results:
        """Finish, given the callee's results. The record is off the stack by now."""
        return results

    def recover(self, depth: Depth, error: ScriptError) -> Results:
        """Finish after an error, if `catches_errors`."""
        raise error


class Protected(Continuation):
    """`pcall`, `xpcall` and `coroutine.resume`."""

    __slots__ = ("handler",)
    catches_errors = True

    def __init__(self, handler: Value = None) -> None:
        self.caller = None
        self.handler = handler

    def resume(self, depth: Depth, results: Results) -> Results:
        return TRUE, *spread(results)

    def recover(self, depth: Depth, error: ScriptError) -> Results:
        return FALSE, error.value

    def roots(self) -> Iterable[Value]:
        return (self.handler,)


class HandlingError(Continuation):
    """Under a running message handler, whose result becomes the error."""

    __slots__ = ()
    allows_yield = False

    def resume(self, depth: Depth, results: Results) -> Results:
        raise FinalError(first(results))


HOST, HOOK, FINALIZER = "host", "hook", "finalizer"


class Barrier(Continuation):
    """The bottom of a call from Python code that cannot be unwound: the host, a hook or a finalizer."""

    __slots__ = ("reason",)
    allows_yield = False

    def __init__(self, reason: str) -> None:
        self.caller = None
        self.height = 0
        self.reason = reason


class CoroutineBase(Frame):
    """The bottom of a coroutine. It holds the body until the first resume."""

    __slots__ = ("body", "closes_on_error")

    def __init__(self, body: Value) -> None:
        self.closes_on_error = False  # Otherwise an error leaves the variables for `coroutine.close`.
        self.caller = None
        self.height = 0
        self.body = body

    def roots(self) -> Iterable[Value]:
        return (self.body,)
