"""Puts the libraries' keys in the nodes where PUC-Rio Lua has them, for a state with a hash seed.

Where a key lands depends on the table's first size and on the keys that came before it. The libraries
declare their functions in whatever order reads best, so their tables are filled again here.
"""

from __future__ import annotations

from importlib import import_module
from typing import NamedTuple

from moonlet.dialects import LUA_53
from moonlet.runtime.tables.access import raw_get, raw_set
from moonlet.runtime.tables.node_table import NodeTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.values import Realm, Value


class RegistrationOrder(NamedTuple):
    """For each table: the number of keys that it is made for, and the order in which they arrive."""

    libraries: dict[str, tuple[int, str]]
    file_metatable: tuple[int, str]
    loaded: tuple[int, str]


_MODULES = "package coroutine table io os string math utf8 debug"

_LIBRARIES = {
    "_G": (
        0,
        "assert collectgarbage dofile error getmetatable ipairs loadfile load next pairs pcall print rawequal rawlen "
        f"rawget rawset select setmetatable tonumber tostring type xpcall _G _VERSION require {_MODULES}",
    ),
    "package": (7, "loadlib searchpath preload cpath path searchers loaded config"),
    "coroutine": (7, "create resume running status wrap yield isyieldable"),
    "table": (7, "concat insert pack unpack remove move sort"),
    "io": (11, "close flush input lines open output popen read tmpfile type write stdin stdout stderr"),
    "os": (11, "clock date difftime execute exit getenv remove rename setlocale time tmpname"),
    "string": (17, "byte char dump find format gmatch gsub len lower match rep reverse sub upper pack packsize unpack"),
    "math": (
        27,
        "abs acos asin atan ceil cos deg exp tointeger floor fmod ult log max min modf rad random randomseed sin "
        "sqrt tan type pi huge maxinteger mininteger",
    ),
    "utf8": (6, "offset codepoint char len codes charpattern"),
    "debug": (
        16,
        "debug getuservalue gethook getinfo getlocal getregistry getmetatable getupvalue upvaluejoin upvalueid "
        "setuservalue sethook setlocal setmetatable setupvalue traceback",
    ),
}
ORDER = RegistrationOrder(
    libraries=_LIBRARIES,
    file_metatable=(2, "__name __index close flush lines read seek setvbuf write __gc __tostring"),
    loaded=(0, f"_G {_MODULES}"),
)


def refill_libraries(realm: Realm, dialect: Dialect) -> None:
    order = ORDER if dialect is LUA_53 else import_module(f"{__package__}.{dialect.folder}.registration_order").ORDER
    for name, (capacity, keys) in order.libraries.items():
        _refill(raw_get(realm.loaded, name), capacity, keys)
    _refill(raw_get(realm.registry, "FILE*"), *order.file_metatable)
    _refill(realm.loaded, *order.loaded)


def _refill(table: Value, capacity: int, order: str) -> None:
    """A sandbox lacks some of the tables and keys. Keys that `order` does not name come last."""
    if isinstance(table, NodeTable):
        entries = dict.fromkeys(order.split()) | dict(table.hash.items())
        table.hash.reset(capacity)
        for key, value in entries.items():
            if value is not None:
                raw_set(table, key, value)
