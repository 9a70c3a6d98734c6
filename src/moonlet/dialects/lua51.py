"""Lua 5.1.5."""

from __future__ import annotations

from moonlet.dialects.dialect import Dialect
from moonlet.numeric import doubles


class Lua51(Dialect):
    __slots__ = ()

    version = "5.1"
    folder = "lua51"

    numbers = doubles.RULES
    has_integers = False

    has_function_environments = True
    environment_name = "(environment)"
    reuses_closures = False

    has_type_names = False

    finalizes_tables = False
    has_ephemerons = False
    finalizer_errors = "raised"


DIALECT = Lua51()
