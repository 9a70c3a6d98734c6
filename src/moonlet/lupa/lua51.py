"""The API of `lupa.lua51`."""

from moonlet.lupa import *  # noqa: F403
from moonlet.lupa import __all__ as __all__
from moonlet.lupa import runtime

LUA_VERSION = (5, 1)


class LuaRuntime(runtime.LuaRuntime):  # type: ignore[no-redef]
    """A state of Lua 5.1, with lupa's options."""

    _version = LUA_VERSION
