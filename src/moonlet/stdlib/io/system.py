"""Between Lua and the operating system: names going out, and failures and exit statuses coming back."""

from __future__ import annotations

import os

from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.values import TRUE, Results
from moonlet.stdlib.buffer import paid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State


def c_string(text: str) -> str:
    """What C sees of a Lua string."""
    return text.partition("\0")[0]


def to_system(text: str) -> str:
    """A Lua string as a path, a command or the name of a variable."""
    return os.fsdecode(c_string(text).encode("latin-1"))


def from_system(text: str) -> str:
    return os.fsencode(text).decode("latin-1")


def environment_variable(name: str) -> str | None:
    value = os.environ.get(to_system(name))
    return None if value is None else from_system(value)


def system_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def reason(error: OSError) -> str:
    """What to tell a script. This does not return if `error` is not the system's."""
    pass_on_interruption(error)
    return from_system(error.strerror or str(error))


def failure(error: OSError) -> Results:
    """The three results of a function that the system refused."""
    return None, reason(error), error.errno or 0


def named_failure(state: State, error: OSError, filename: str) -> Results:
    return None, paid(state, f"{c_string(filename)}: {reason(error)}"), error.errno or 0


def process_results(code: int) -> Results:
    """The results for a finished command. A negative `code` is the signal that ended it."""
    if code < 0:
        return None, "signal", -code
    return None if code else TRUE, "exit", code
