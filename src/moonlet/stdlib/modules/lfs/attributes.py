"""What `lfs` tells of a file."""

from __future__ import annotations

import os
import stat
from operator import attrgetter, itemgetter

from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.limits.sizes import SLOT_SIZE
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Results, Value
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.system import c_string, from_system, named_failure, to_system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State

library = Library("lfs")

_MODES = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFSOCK: "socket",
    stat.S_IFIFO: "named pipe",
    stat.S_IFCHR: "char device",
    stat.S_IFBLK: "block device",
}
_ATTRIBUTES: dict[str, Callable[[os.stat_result], int | str]] = {
    "mode": lambda status: _MODES.get(stat.S_IFMT(status.st_mode), "other"),
    "dev": attrgetter("st_dev"),
    "ino": attrgetter("st_ino"),
    "nlink": attrgetter("st_nlink"),
    "uid": attrgetter("st_uid"),
    "gid": attrgetter("st_gid"),
    # Windows has none of the three that get a default.
    "rdev": lambda status: getattr(status, "st_rdev", status.st_dev),
    # By index, times are in whole seconds.
    "access": itemgetter(stat.ST_ATIME),
    "modification": itemgetter(stat.ST_MTIME),
    "change": itemgetter(stat.ST_CTIME),
    "size": attrgetter("st_size"),
    "permissions": lambda status: stat.filemode(status.st_mode & 0o777)[1:],
    "blocks": lambda status: getattr(status, "st_blocks", 0),
    "blksize": lambda status: getattr(status, "st_blksize", 0),
}


@library.function
def attributes(state: State, path: str, request: Value = None) -> Results:
    return _describe(state, os.stat, path, request)


@library.function
def symlinkattributes(state: State, path: str, request: Value = None) -> Results:
    if type(request) is str and c_string(request) == "target":
        return _link_target(state, path)
    results = _describe(state, os.lstat, path, request)
    if isinstance(results, Table) and type(target := _link_target(state, path)) is str:
        state.charge(1, SLOT_SIZE)
        raw_set(results, "target", target)
    return results


def _describe(state: State, examine: Callable[[str], os.stat_result], path: str, request: Value) -> Results:
    """`request` is the name of one attribute, or a table for all of them. Anything else asks for a new table."""
    try:
        status = examine(to_system(path))
    except OSError as error:
        return named_failure(state, error, f"cannot obtain information from file '{c_string(path)}'")
    if (name := to_string(request, state.dialect)) is not None:
        return _attribute(state, status, c_string(name))
    state.charge(len(_ATTRIBUTES), SLOT_SIZE * len(_ATTRIBUTES))
    table = request if isinstance(request, Table) else state.new_table()
    for name in _ATTRIBUTES:
        raw_set(table, name, _attribute(state, status, name))
    return table


def _attribute(state: State, status: os.stat_result, name: str) -> Value:
    if name not in _ATTRIBUTES:
        raise LibraryError(f"invalid attribute name '{name}'")
    value = _ATTRIBUTES[name](status)
    return state.dialect.numbers.fit(value) if type(value) is int else value


def _link_target(state: State, path: str) -> Results:
    try:
        return paid(state, from_system(os.readlink(to_system(path))))
    except OSError as error:
        return named_failure(state, error, "could not obtain link target")
