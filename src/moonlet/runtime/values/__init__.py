"""Lua values. The Python class is the tag.

nil        None                  string     str, one character per byte
boolean    TRUE, FALSE           table      Table (in tables/)
number     int, float            function   Closure, Native
thread     Thread                userdata   Userdata, LightUserdata
"""

from __future__ import annotations

from moonlet.runtime.values.booleans import FALSE, TRUE, Boolean, boolean, is_true
from moonlet.runtime.values.closures import Closure, Routine
from moonlet.runtime.values.kinds import TYPE_NAMES, is_function, raw_equal, type_name
from moonlet.runtime.values.natives import MANY, Builtin, Entry, Intrinsic, Native
from moonlet.runtime.values.realms import Realm
from moonlet.runtime.values.results import Results, Value, first, spread
from moonlet.runtime.values.shared import SharedRoutine
from moonlet.runtime.values.threads import DEAD, NORMAL, RUNNING, SUSPENDED, Frame, Hook, Thread
from moonlet.runtime.values.upvalues import Upvalue, closed_upvalue
from moonlet.runtime.values.userdata import LightUserdata, Userdata, has_equality

__all__ = [
    "DEAD",
    "FALSE",
    "MANY",
    "NORMAL",
    "RUNNING",
    "SUSPENDED",
    "TRUE",
    "TYPE_NAMES",
    "Boolean",
    "Builtin",
    "Closure",
    "Entry",
    "Frame",
    "Hook",
    "Intrinsic",
    "LightUserdata",
    "Native",
    "Realm",
    "Results",
    "Routine",
    "SharedRoutine",
    "Thread",
    "Upvalue",
    "Userdata",
    "Value",
    "boolean",
    "closed_upvalue",
    "first",
    "has_equality",
    "is_function",
    "is_true",
    "raw_equal",
    "spread",
    "type_name",
]
