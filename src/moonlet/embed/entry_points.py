"""Finds the Lua modules that installed Python packages declare. It is quick to import, for a `require` that fails."""

from __future__ import annotations

import os
import sys

from moonlet.runtime.signals import pass_on_interruption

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
            if any(map(_may_declare_modules, sys.path)):
                from importlib.metadata import entry_points

                # Of two with one name, the first on `sys.path` wins.
                _found.update({entry.name: entry for entry in reversed([*entry_points(group=GROUP)])})
            self._has_searched = True
        return _found.get(name)


def _may_declare_modules(place: str) -> bool:
    """Many libraries try optional modules, and importing `importlib.metadata` takes as long as starting Moonlet."""
    try:
        for name in os.listdir(place or os.curdir):
            if name.lower().endswith("-info") and os.path.isfile(path := os.path.join(place, name, "entry_points.txt")):
                with open(path, "rb") as file:
                    if GROUP.encode() in file.read():
                        return True
    except OSError as error:
        pass_on_interruption(error)
        return os.path.exists(place)  # Such as an archive.
    return False
