"""A folder from which `require` may read Lua source, and out of which no name and no link leads."""

from __future__ import annotations

import errno
import os
import stat
from typing import TYPE_CHECKING

from moonlet.runtime.limits.sizes import BYTES_PER_STEP, STRING_SIZE
from moonlet.runtime.signals import pass_on_interruption
from moonlet.stdlib.io.system import to_system

if TYPE_CHECKING:
    from moonlet.runtime.state import State

_LONGEST_NAME = 1024
# Following links asks the system about each part of a path.
_STEPS_PER_PART = 20
# In case the file has just been replaced by a named pipe or a link. Windows has only the last of these.
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY"))


def files_for(module_name: str) -> list[str]:
    """Where in a folder a module may be. Every dot is a separator, so no part is "..". Both are Lua strings."""
    if len(module_name) > _LONGEST_NAME:
        return []
    parts = module_name.replace(".", "/").split("/")
    return ["/".join(parts) + ending for ending in (".lua", "/init.lua")] if all(parts) else []


class Folder:
    """`name` is as the host wrote it. The folder stays the same if a link to it or the working directory changes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fsdecode(path)
        if not stat.S_ISDIR(os.stat(self.name).st_mode):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), self.name)
        self._root = os.path.join(os.path.realpath(self.name), "")

    def read(self, state: State, file: str) -> str | None:
        """The content of one of `files_for`, as a Lua string. OSError means that it is there, but cannot be read."""
        state.charge(_STEPS_PER_PART * (1 + file.count("/")))
        try:
            path = os.path.realpath(self._root + to_system(file), strict=True)
        except OSError as error:
            pass_on_interruption(error)
            return None
        # What is outside counts as missing, so that a script learns nothing of it.
        if not path.startswith(self._root) or not os.path.isfile(path):
            return None
        with open(path, "rb", opener=lambda path, _: os.open(path, _OPEN_FLAGS)) as opened:
            size = os.fstat(opened.fileno()).st_size
            state.charge(size // BYTES_PER_STEP, STRING_SIZE + size)
            return opened.read(size).decode("latin-1")
