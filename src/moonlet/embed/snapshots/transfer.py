"""What the writer and the reader have in common."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from moonlet.embed.host import Host
    from moonlet.embed.lua import Lua
    from moonlet.embed.snapshots.graph import Schema
    from moonlet.embed.snapshots.names import Names
    from moonlet.runtime.state import State


class Transfer:
    """Between the state of `lua` and a graph. Without `names` it is for a fork."""

    def __init__(self, schema: Schema, lua: Lua, names: Names | None) -> None:
        self._schema = schema
        self.lua = lua
        self.host: Host = lua._host
        self.state: State = lua._host.state
        self.names = names
        self.is_fork = names is None
        # What a kind remembers for itself, under a name of its own.
        self.memos: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
