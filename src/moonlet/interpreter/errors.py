"""What a driver makes of the exceptions that reach it."""

from __future__ import annotations

from moonlet.interpreter.headroom import require_python_frames
from moonlet.runtime.signals import (
    Abort,
    FinalError,
    Foreign,
    OperationError,
    ScriptError,
    Unwind,
    pass_on_interruption,
)
from moonlet.runtime.stack.walking import unwound_chains

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.values import Frame

_FRAMES_TO_REPORT_AN_ERROR = 20


def chains_left_by(caught: BaseException) -> list[Frame]:
    try:
        return unwound_chains(caught.__traceback__)
    except (LookupError, AttributeError, TypeError) as error:
        pass_on_interruption(error)
        if isinstance(caught, (Unwind, ScriptError, Abort)):
            raise
        # A signal handler can strike where a frame cannot be read. Its exception matters more than its traceback.
        return []


def as_signal(caught: BaseException) -> Unwind | ScriptError | Abort:
    if isinstance(caught, (Unwind, ScriptError, Abort)):
        return caught.with_traceback(None)
    if isinstance(caught, MemoryError):
        return FinalError("not enough memory")
    if isinstance(caught, RecursionError):
        # If even reporting it would overflow, leave it to a driver further out.
        require_python_frames(_FRAMES_TO_REPORT_AN_ERROR)
        return OperationError("C stack overflow")
    return Foreign(caught)


def passed_on(error: ScriptError, origin: Frame | None) -> ScriptError:
    """The error that a coroutine died of, as its resumer gets it."""
    passed = ScriptError(error.value)
    passed.is_complete = True
    passed.origins = (*error.origins, origin)
    passed.__cause__ = error.__cause__
    return passed
