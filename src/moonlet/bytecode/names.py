"""Which of a script's strings are interned.

CPython's caches for attributes compare names by identity, so equal field names should be one object. But CPython 3.12
never frees an interned string, and later versions never free a name that has been in a code object. So a process lets
only so many names become permanent. Fields with other names are read by subscript, which is slower.
"""

from __future__ import annotations

import sys

from moonlet.bytecode.prototype import MAX_SHORT_STRING

MOST_PERMANENT_NAMES = 8192

_INTERNING_IS_PERMANENT = sys.version_info[:2] == (3, 12)
_CODE_IS_PERMANENT = sys.version_info >= (3, 12)

_permanent: set[str] = set()


def is_field_name(constant: object) -> bool:
    """Whether a constant key has the fast paths of a field. A long string may take long to compare."""
    return type(constant) is str and len(constant) <= MAX_SHORT_STRING


def shared_string(constant: str) -> str:
    """For the compiler: one object for equal constants in all chunks, if that leaks nothing."""
    return constant if _INTERNING_IS_PERMANENT else sys.intern(constant)


def string_to_run(constant: str) -> str:
    """The same for a function that is about to run, whose names are worth keeping."""
    if _INTERNING_IS_PERMANENT and is_field_name(constant) and constant.isidentifier() and _keep(constant):
        return sys.intern(constant)
    return constant


def may_be_in_code(name: str) -> bool:
    return not _CODE_IS_PERMANENT or _keep(name)


def _keep(name: str) -> bool:
    if len(_permanent) < MOST_PERMANENT_NAMES and name not in _permanent:
        _permanent.add(sys.intern(name))
    return name in _permanent
