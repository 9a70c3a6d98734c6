"""Finds the Lua modules that installed Python packages declare. It is quick to import, for a `require` that fails."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "moonlet.modules"

# The process remembers what it has found, since a search reads a file of every installed package.
_found: dict[str, EntryPoint] = {}


class EntryPoints:
    """One state's view. It searches at most once, so a script's failing `require`s stay quick."""

    def __init__(self) -> None:
        self._has_searched = False

    def find(self, name: str) -> EntryPoint | None:
        if name not in _found and not self._has_searched:
            from importlib.metadata import entry_points

            # Of two with one name, the first on `sys.path` wins.
            _found.update({entry.name: entry for entry in reversed([*entry_points(group=GROUP)])})
            self._has_searched = True
        return _found.get(name)
