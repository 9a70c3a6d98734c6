"""The exceptions of callbacks, remembered so that the host gets the very one back if a script raises it again."""

from __future__ import annotations

import gc
import re
import sys
from types import FunctionType, ModuleType, TracebackType
from typing import NamedTuple

from moonlet.embed.tracebacks import set_traceback
from moonlet.runtime.values import Value

_MOST_REMEMBERED = 32
_LONGEST_OLD_MESSAGE = 4096
_LARGEST_OLD_EXCEPTION = 1 << 16
_OBJECTS_MEASURED = 64

_END_OF_POSITION = re.compile(r":\d+: \Z")
_LONGEST_END_OF_POSITION = 16


class Failure(NamedTuple):
    """A callback's exception, and the error value that stands for it in Lua."""

    value: Value
    error: Exception
    traceback: TracebackType | None

    def is_behind(self, value: Value) -> bool:
        """Whether `value` is this one, but for the positions that `error` and `coroutine.wrap` put in front."""
        if type(value) is not str or type(self.value) is not str:
            return value is self.value
        end = len(value) - len(self.value)
        return value.endswith(self.value) and (
            not end or _END_OF_POSITION.search(value, max(end - _LONGEST_END_OF_POSITION, 0), end) is not None
        )


def remember(failures: list[Failure], latest: Failure) -> None:
    """Frames and large exceptions hold data that the memory limit does not see, so only the latest keeps them."""
    if failures:
        value, error, _ = failures.pop()
        if type(value) is str and len(value) <= _LONGEST_OLD_MESSAGE and not _is_large(set_traceback(error, None)):
            failures.append(Failure(value, error, None))
    failures.append(latest)
    del failures[:-_MOST_REMEMBERED]


def _is_large(error: BaseException) -> bool:
    """Going by the objects nearest to it. One that `json` raises holds the whole document, whatever its message."""
    nearest: list[object] = [error]
    for held in nearest:
        if not isinstance(held, (type, ModuleType, FunctionType)):
            nearest += gc.get_referents(held)[: _OBJECTS_MEASURED - len(nearest)]
    return (
        sum(sys.getsizeof(held) for held in nearest if type(held) in (str, bytes, bytearray, list, dict))
        > _LARGEST_OLD_EXCEPTION
    )
