"""Lua 5.1, 5.3 and 5.4, written in Python. `Lua` is the way in; docs/embedding.md is the guide."""

__version__ = "0.1.0"

__all__ = [
    "Cancelled",
    "Chunk",
    "Coroutine",
    "Function",
    "LightUserdata",
    "LimitExceeded",
    "Limits",
    "Lua",
    "LuaError",
    "LuaSyntaxError",
    "Table",
    "set_cache_size",
]
# `compile` is public too, but `import *` must not hide the built-in of that name.
_PUBLIC = [*__all__, "compile"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.embed.chunks import Chunk, set_cache_size
    from moonlet.embed.chunks import compile as compile
    from moonlet.embed.errors import Cancelled, LimitExceeded, LuaError, LuaSyntaxError
    from moonlet.embed.handles import Coroutine, Function, LightUserdata, Table
    from moonlet.embed.limits import Limits
    from moonlet.embed.lua import Lua
else:

    def __getattr__(name: str) -> object:
        """The API is imported when it is first asked for, so that the command line does not pay for it."""
        if name not in _PUBLIC:
            raise AttributeError(f"module 'moonlet' has no attribute {name!r}")
        from moonlet.embed import chunks, errors, handles, limits, lua

        modules = errors, limits, chunks, handles, lua
        found = next(getattr(module, name) for module in modules if hasattr(module, name))
        globals()[name] = found
        return found

    def __dir__() -> list[str]:
        return [*_PUBLIC, "__version__"]
