"""The exceptions that a host sees."""

from __future__ import annotations

from typing import Any, NamedTuple, Self


class Frame(NamedTuple):
    """A Lua function that was running. `function` is its name as a traceback gives it, such as "main chunk"."""

    chunk: str
    line: int | None
    function: str


class LuaError(Exception):
    """A script failed. `value` is what it gave to `error`, and `traceback` is Lua's own stack traceback.

    `chunk` and `line` say where it failed, `frames` how it got there, innermost first, and `hint` what may be wrong.
    A callback may raise one, to fail with exactly that value.
    """

    __module__ = "moonlet"
    # On the class, for a subclass that skips `__init__` and for a pickle from a release without them.
    chunk: str | None = None
    line: int | None = None
    frames: tuple[Frame, ...] = ()
    hint: str | None = None

    def __init__(self, value: Any = None) -> None:
        super().__init__(value)
        self.value = value
        self.traceback = ""

    def __reduce__(self) -> tuple[Any, ...]:
        """A subclass needs no method of its own, because no `__init__` is called."""
        from moonlet.embed.pickling import Portable

        return _blank, (type(self),), Portable(_attributes_of(self))

    def __setstate__(self, attributes: dict[str, Any] | None) -> None:
        for name, value in (attributes or {}).items():
            object.__setattr__(self, name, value)

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy stays in this process and keeps a live table."""
        copy: Self = _blank(type(self))
        copy.__setstate__(_attributes_of(self))
        return copy


def _blank(kind: type[LuaError]) -> Any:
    base: Any = kind
    while base.__module__ != "builtins":
        base = base.__base__
    return base.__new__(kind)


def _attributes_of(error: LuaError) -> dict[str, Any]:
    state = object.__getstate__(error)
    slots = state[1] if isinstance(state, tuple) else {}
    return {**vars(error), **slots, "args": error.args}


class Misuse(LuaError):
    """Moonlet's own callbacks raise this at a script's mistake. The message gets the script's position."""


class LuaSyntaxError(LuaError):
    """A chunk did not load. `column` counts the characters of its line, from 1."""

    __module__ = "moonlet"
    column: int | None = None


class LimitExceeded(LuaError):
    """A call was stopped. `limit` is "steps", "seconds" or "memory"."""

    __module__ = "moonlet"

    def __init__(self, limit: str) -> None:
        super().__init__(f"limit exceeded: {limit}")
        self.limit = limit


class Cancelled(LuaError):
    """A call was stopped by `Lua.cancel` or `Lua.close`."""

    __module__ = "moonlet"


class Wait(Exception):
    """A callback raises this to have its task wait for an answer. The task's `request` says for what."""

    __module__ = "moonlet"

    def __init__(self, request: Any = None) -> None:
        super().__init__(request)
        self.request = request
