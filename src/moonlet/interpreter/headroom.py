"""Whether Python's own stack has space left."""

from __future__ import annotations

# Python frames that the library, the JIT and a host's callback may need beyond the room of a depth.
_HEADROOM = 70


def require_python_frames(count: int) -> None:
    """Raise RecursionError unless so many are left. Counting frames would miss the calls made through C."""
    if count:
        require_python_frames(count - 1)


def python_stack_is_full(room: int = 0) -> bool:
    """Whether too little of Python's stack is left to run Lua code with `room`."""
    try:
        require_python_frames(_HEADROOM + room)
    except RecursionError:
        return True
    return False
