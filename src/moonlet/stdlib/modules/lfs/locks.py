"""Locks on parts of files, and on directories."""

from __future__ import annotations

import os

from moonlet.runtime.calls.arguments import ABSENT, check_integer, check_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import USERDATA_SIZE
from moonlet.runtime.signals import LibraryError, pass_on_interruption
from moonlet.runtime.values import TRUE, Native, Results, Userdata, Value
from moonlet.stdlib.io.files import new_handle
from moonlet.stdlib.io.system import reason, to_system
from moonlet.stdlib.modules.lfs.handles import check_unclosed_file, handle_check, new_maker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.stdlib.io.streams import Stream

library = Library("lfs")

_TYPE_NAME = "lock metatable"


@library.function
def lock(
    dialect: Dialect, file: Value = ABSENT, mode: Value = ABSENT, start: Value = None, length: Value = None
) -> Results:
    stream = check_unclosed_file(file, "lock", dialect)
    return _set_lock(stream, check_string(mode, 2, dialect), _offset(start, 3, dialect), _offset(length, 4, dialect))


@library.function
def unlock(dialect: Dialect, file: Value = ABSENT, start: Value = None, length: Value = None) -> Results:
    stream = check_unclosed_file(file, "unlock", dialect)
    return _set_lock(stream, "u", _offset(start, 2, dialect), _offset(length, 3, dialect))


def _offset(value: Value, position: int, dialect: Dialect) -> int:
    return 0 if value is None else check_integer(value, position, dialect)


def _set_lock(stream: Stream, mode: str, start: int, length: int) -> Results:
    """It never waits. A `length` of 0 reaches to the end of the file, however that grows."""
    import fcntl  # Here, so that the rest of `lfs` works where Python has none.

    operations = {"r": fcntl.LOCK_SH | fcntl.LOCK_NB, "w": fcntl.LOCK_EX | fcntl.LOCK_NB, "u": fcntl.LOCK_UN}
    if mode[:1] not in operations:
        raise LibraryError("lock: invalid mode")
    try:
        fcntl.lockf(stream.fileno(), operations[mode[0]], length, start)
    except OSError as error:
        return None, reason(error)
    return TRUE


class _LockFile:
    """A symbolic link, because making one is atomic, and fails if it is there already."""

    __slots__ = ("_path",)

    def __init__(self, directory: str) -> None:
        path = f"{directory}/lockfile.lfs"
        os.symlink("lock", path)
        self._path: str | None = path

    def remove(self) -> None:
        """Only once: a later link of that name is someone else's."""
        path, self._path = self._path, None
        try:
            if path is not None:
                os.unlink(path)
        except OSError as error:
            pass_on_interruption(error)


DirectoryLock: TypeAlias = Userdata

_methods = Library("lfs", {"DirectoryLock": handle_check(_LockFile, _TYPE_NAME)})


@_methods.function
def free(lock: DirectoryLock) -> None:
    lock.payload.remove()


def lock_dir(state: State, function: Native, path: str) -> Resumable:
    """A lock never goes stale: on Unix, LuaFileSystem too ignores the age that its manual offers."""
    state.charge(1, USERDATA_SIZE + len(path))
    try:
        lock_file = _LockFile(to_system(path))
    except OSError as error:
        return None, reason(error)
    return (yield from new_handle(state, lock_file, function.payload))


_LOCK_DIR = library.builtin(lock_dir)


def new_lock_dir_function(state: State) -> Native:
    return new_maker(state, _LOCK_DIR, _TYPE_NAME, _methods.functions, {"__gc": _methods.functions["free"]})
