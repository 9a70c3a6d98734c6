"""The `lfs` module, with the interface of LuaFileSystem 1.8.0."""

from __future__ import annotations

import os

from moonlet.numeric.doubles import truncate
from moonlet.runtime.calls.arguments import ABSENT, check_float, check_integer, check_string
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.values import TRUE, Results, Value
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.system import c_string, failure, from_system, named_failure, reason, to_system
from moonlet.stdlib.modules.lfs import attributes, directories, locks
from moonlet.stdlib.modules.lfs.handles import check_unclosed_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

library = Library("lfs")

# Scripts read these to learn which interface they have.
_ABOUT = {
    "_COPYRIGHT": "Copyright (C) 2003-2017 Kepler Project",
    "_DESCRIPTION": "LuaFileSystem is a Lua library developed to complement the set of functions "
    "related to file systems offered by the standard Lua distribution",
    "_VERSION": "LuaFileSystem 1.8.0",
}
_DIRECTORY_PERMISSIONS = 0o775


def open_library(state: State) -> Table:
    return state.new_record(
        {
            **library.functions,
            **attributes.library.functions,
            **locks.library.functions,
            "dir": directories.new_dir_function(state),
            "lock_dir": locks.new_lock_dir_function(state),
            **_ABOUT,
        }
    )


def _attempt(operation: Callable[..., None], *arguments: Any, **options: Any) -> Results:
    try:
        operation(*arguments, **options)
    except OSError as error:
        return failure(error)
    return TRUE


@library.function
def chdir(state: State, path: str) -> Results:
    try:
        os.chdir(to_system(path))
    except OSError as error:
        return None, paid(state, f"Unable to change working directory to '{c_string(path)}'\n{reason(error)}\n")
    return TRUE


@library.function
def currentdir(state: State) -> Results:
    try:
        return paid(state, from_system(os.getcwd()))
    except OSError as error:
        return named_failure(state, error, "get_dir getcwd() failed")


@library.function
def link(target: str, name: str, is_symbolic: bool = False) -> Results:
    if is_symbolic:
        return _attempt(os.symlink, to_system(target), to_system(name))
    return _attempt(os.link, to_system(target), to_system(name), follow_symlinks=False)


@library.function
def mkdir(path: str) -> Results:
    return _attempt(os.mkdir, to_system(path), _DIRECTORY_PERMISSIONS)


@library.function
def rmdir(path: str) -> Results:
    return _attempt(os.rmdir, to_system(path))


@library.function
def setmode(dialect: Dialect, file: Value = ABSENT, mode: Value = ABSENT) -> Results:
    """Every file is binary, and stays so."""
    check_unclosed_file(file, "setmode", dialect)
    option = c_string(check_string(mode, 2, dialect))
    if option not in ("binary", "text"):
        raise ArgumentError(2, f"invalid option '{option}'")
    return TRUE, "binary"


@library.function
def touch(dialect: Dialect, path: str, access: Value = ABSENT, modification: Value = None) -> Results:
    """Only a missing time means the present. One that is nil means 0."""
    if access is ABSENT:
        return _attempt(os.utime, to_system(path))
    accessed = 0 if access is None else truncate(check_float(access, 2, dialect))
    modified = accessed if modification is None else check_integer(modification, 3, dialect)
    return _attempt(os.utime, to_system(path), (accessed, modified))
