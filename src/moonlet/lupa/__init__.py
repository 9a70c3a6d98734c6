"""The API of lupa, on Moonlet, with Lua 5.3. Its defaults are as permissive as lupa's; see docs/from-lupa.md."""

from functools import partial

from moonlet.embed.errors import LuaError, LuaSyntaxError
from moonlet.lupa.errors import LuaMemoryError
from moonlet.lupa.importing import allow_lua_module_loading, import_on_use, install
from moonlet.lupa.keywords import unpacks_lua_table, unpacks_lua_table_method
from moonlet.lupa.proxies import lua_type
from moonlet.lupa.references import as_attrgetter, as_itemgetter
from moonlet.lupa.runtime import LUA_VERSION, LuaRuntime
from moonlet.numeric.arithmetic import MAX_INTEGER as LUA_MAXINTEGER
from moonlet.numeric.arithmetic import MIN_INTEGER as LUA_MININTEGER

# The release of lupa whose API this is.
__version__ = "2.8"

__getattr__ = partial(import_on_use, __name__)

__all__ = [
    "LUA_MAXINTEGER",
    "LUA_MININTEGER",
    "LUA_VERSION",
    "LuaError",
    "LuaMemoryError",
    "LuaRuntime",
    "LuaSyntaxError",
    "allow_lua_module_loading",
    "as_attrgetter",
    "as_itemgetter",
    "install",
    "lua_type",
    "unpacks_lua_table",
    "unpacks_lua_table_method",
]
