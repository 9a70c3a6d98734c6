"""Realms: one state can have several parties, each with its own globals, libraries and loaded modules.

Every function belongs to one. A Lua function's is that of its routine, which is the realm that loaded its chunk. A
library function that needs one has it as its payload, and the light function stands for that of the main realm.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.values.results import Value
    from moonlet.runtime.values.threads import Thread


class Realm:
    """The main realm is the state's own. Its functions may reach into other realms, but not the reverse."""

    __slots__ = ("__weakref__", "globals", "is_main", "library_data", "loaded", "registry", "string_metatable")

    def __init__(self, is_main: bool = False) -> None:
        self.is_main = is_main
        # The state makes these tables.
        self.globals: Value = None
        self.loaded: Value = None
        self.registry: Value = None
        self.string_metatable: Value = None
        # Python objects that a library keeps per realm, under the library's name.
        self.library_data: dict[str, Any] = {}

    def globals_of(self, thread: Thread) -> Value:
        """In 5.1, a script of the main realm may have given a thread its own."""
        return (self.is_main and thread.globals) or self.globals

    def tables(self) -> tuple[Value, ...]:
        return self.globals, self.loaded, self.registry, self.string_metatable
