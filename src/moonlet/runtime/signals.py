"""Everything that travels up the Python stack on purpose.

Only `GuardFailed` is an `Exception`. The rest pass untouched through any `except Exception`, the host's included.
"""

from __future__ import annotations

from moonlet.interruptions import is_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class GuardFailed(Exception):
    """Compiled code, or a helper that it called, met a case that it does not hold. The code deoptimises."""


class ScriptError(BaseException):
    """A Lua error, which `pcall` can catch.

    The subclasses hold only half a message. Whoever catches one has the frames at hand, and calls
    `messages.complete` to add the position and names; so raising never has to look at the stack.
    """

    is_complete = False
    # Set while the error is on its way to a driver, which has all the records and not only those that it has left.
    needs_driver = False
    # The top record of each coroutine and each call from Python that the error has ended, innermost first.
    origins: tuple[object, ...] = ()

    def __init__(self, value: Any) -> None:
        self.value = value


class FinalError(ScriptError):
    """An error that skips message handlers: memory ran out, or a handler or finalizer failed."""


class OperationError(ScriptError):
    """An operation failed. The message gets a position if a Lua function ran the operation."""


class OperandError(OperationError):
    """The message names the variable that held an operand, between `before` and `after`.

    `operand` counts the instruction's inputs from 0. None stands for the function that the instruction calls.
    """

    def __init__(self, before: str, operand: int | None, after: str = "") -> None:
        self.value = before
        self.operand = operand
        self.after = after


class WrongOperand(OperandError):
    """An `action`, such as "index", does not apply to a value of this type. Dialects word that differently."""

    after = ""

    def __init__(self, action: str, type_name: str, operand: int | None) -> None:
        self.value = f"attempt to {action} a {type_name} value"
        self.action = action
        self.type_name = type_name
        self.operand = operand


class LibraryError(ScriptError):
    """A native function failed. The message gets the position of the function `level` calls down."""

    def __init__(self, message: str, level: int = 1) -> None:
        self.value = message
        self.level = level


class ArgumentError(LibraryError):
    """Becomes "bad argument #position to 'name' (problem)". `name` is for when Lua has none for the function."""

    def __init__(self, position: int, problem: str, name: str = "?") -> None:
        self.name = name
        self.value = problem
        self.level = 1
        self.position = position


class Abort(BaseException):
    """Ends the call from the host. No script can catch it."""

    origins: tuple[object, ...] = ()


class LimitReached(Abort):
    """`limit` is "steps", "seconds" or "memory"."""

    def __init__(self, limit: str) -> None:
        self.limit = limit


class Cancelled(Abort):
    """Another thread asked for the call to end."""


class Exit(Abort):
    """`os.exit`."""

    def __init__(self, status: int, close: bool) -> None:
        self.status = status
        self.close = close


class Foreign(Abort):
    """Carries an exception that is none of these, such as KeyboardInterrupt, out to the host unchanged."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


def pass_on_interruption(error: Exception) -> None:
    """If `error` came out of a signal handler, send it on to the host, past every `pcall`."""
    if is_interruption(error):
        raise Foreign(error) from None


class Unwind(BaseException):
    """Turns the running thread's Python frames into records, for a driver to carry on from.

    Each subclass says what the driver does next. `args` holds the details, since an `__init__` written in
    Python would double the cost of raising one.
    """


class Call(Unwind):
    """`Call(function, arguments)`: make this call for the top record. Its step is already paid."""


class Retry(Unwind):
    """The top record is a Lua frame whose current instruction has not begun. Run it."""


class Turn(Unwind):
    """Long library work has seen `meter.wants_turn`. Give the top record no results, after any turn. Takes no step."""


class Yield(Unwind):
    """`Yield(results)`: suspend the running coroutine."""


class Switch(Unwind):
    """`Switch(thread, results)`: resume a coroutine, when the Python stack has no room for its own driver."""


class Launch(Unwind):
    """`Launch(record)`: run this suspendable compiled code on top of the records."""


class DeoptimiseAll(Unwind):
    """Make records of every running frame, the resumers' too, then give the top record no results.

    `DeoptimiseAll(thread)` does the same for the frames of a suspended coroutine.
    """


class Await(Unwind):
    """`Await(awaitable)`: leave for the host's event loop, which later gives the top record its results."""


class Ask(Unwind):
    """`Ask(request)`: have the running task wait, until the host gives the top record its results."""


class Sleep(Unwind):
    """`Sleep(seconds)`: wait in the host's event loop, if there is one. Otherwise the top record goes on at once."""


class Overlap(Unwind):
    """`Overlap(group)`: have the host's event loop run what it can of a group of functions, if there is such a loop.

    The top record then gets no results, or the error of one of the functions.
    """
