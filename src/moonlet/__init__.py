"""Lua 5.1, 5.3 and 5.4, written in Python. `Lua` is the way in; docs/embedding.md is the guide."""

__version__ = "0.1.0"

# Each public name, with the module that has it.
_PUBLIC = {
    "Cancelled": "embed.errors",
    "Chunk": "embed.chunks",
    "Coroutine": "embed.handles",
    "Function": "embed.handles",
    "LightUserdata": "embed.handles",
    "LimitExceeded": "embed.errors",
    "Limits": "embed.limits",
    "Lua": "embed.lua",
    "LuaError": "embed.errors",
    "LuaSyntaxError": "embed.errors",
    "Profile": "embed.profiling",
    "Table": "embed.handles",
    "Task": "embed.tasks",
    "Wait": "embed.errors",
    "compile": "embed.chunks",
    "dumps": "datafiles.writing",
    "exact": "embed.wrappers",
    "loads": "datafiles.reading",
    "set_cache_size": "embed.chunks",
    "shared": "embed.wrappers",
    "typed": "embed.typed",
}
# `import *` must not hide the built-in `compile`, nor what a program has of its own under the later names.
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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.datafiles.reading import loads as loads
    from moonlet.datafiles.writing import dumps as dumps
    from moonlet.embed.chunks import Chunk, set_cache_size
    from moonlet.embed.chunks import compile as compile
    from moonlet.embed.errors import Cancelled, LimitExceeded, LuaError, LuaSyntaxError
    from moonlet.embed.errors import Wait as Wait
    from moonlet.embed.handles import Coroutine, Function, LightUserdata, Table
    from moonlet.embed.limits import Limits
    from moonlet.embed.lua import Lua
    from moonlet.embed.profiling import Profile as Profile
    from moonlet.embed.tasks import Task as Task
    from moonlet.embed.typed import typed as typed
    from moonlet.embed.wrappers import exact as exact
    from moonlet.embed.wrappers import shared as shared
else:

    def __getattr__(name: str) -> object:
        """The API is imported when it is first asked for, so that the command line does not pay for it."""
        if name not in _PUBLIC:
            raise AttributeError(f"module 'moonlet' has no attribute {name!r}")
        from importlib import import_module

        found = globals()[name] = getattr(import_module(f"moonlet.{_PUBLIC[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return [*_PUBLIC, "__version__"]
