"""The exceptions that a host sees."""

from __future__ import annotations

from typing import Any


class LuaError(Exception):
    """A script failed. `value` is what it gave to `error`, and `traceback` is Lua's own stack traceback.

    A callback may raise one, to fail with exactly that value.
    """

    __module__ = "moonlet"

    def __init__(self, value: Any = None) -> None:
        super().__init__(value)
        self.value = value
        self.traceback = ""


class LuaSyntaxError(LuaError):
    """A chunk did not load."""

    __module__ = "moonlet"


class LimitExceeded(LuaError):
    """A call was stopped. `limit` is "steps", "seconds" or "memory"."""

    __module__ = "moonlet"

    def __init__(self, limit: str) -> None:
        super().__init__(f"limit exceeded: {limit}")
        self.limit = limit

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.limit,), self.__dict__


class Cancelled(LuaError):
    """A call was stopped by `Lua.cancel` or `Lua.close`."""

    __module__ = "moonlet"
