"""Lua 5.3, written in Python. `Lua` is the way in; docs/embedding.md is the guide."""

__version__ = "0.1.0"

__all__ = [
    "Cancelled",
    "Coroutine",
    "Function",
    "LightUserdata",
    "LimitExceeded",
    "Limits",
    "Lua",
    "LuaError",
    "LuaSyntaxError",
    "Table",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.embed.errors import Cancelled, LimitExceeded, LuaError, LuaSyntaxError
    from moonlet.embed.handles import Coroutine, Function, LightUserdata, Table
    from moonlet.embed.limits import Limits
    from moonlet.embed.lua import Lua
else:

    def __getattr__(name: str) -> object:
        """The API is imported when it is first asked for, so that the command line does not pay for it."""
        if name not in __all__:
            raise AttributeError(f"module 'moonlet' has no attribute {name!r}")
        from moonlet.embed import errors, handles, limits, lua

        found = next(getattr(module, name) for module in (errors, limits, handles, lua) if hasattr(module, name))
        globals()[name] = found
        return found

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
