"""The versions of Lua that Moonlet speaks. Each but 5.3 is imported when it is first asked for."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from moonlet.dialects.dialect import Dialect

__all__ = ["LUA_53", "VERSIONS", "Dialect", "dialect_of"]

VERSIONS = ("5.1", "5.3", "5.4")
LUA_53 = Dialect()


def dialect_of(version: str) -> Dialect:
    """There is one object for each version, so dialects compare by identity."""
    if version == LUA_53.version:
        return LUA_53
    if version not in VERSIONS:
        kind = ValueError if isinstance(version, str) else TypeError
        raise kind(f"version must be one of {', '.join(map(repr, VERSIONS))}, not {version!r}")
    return _import_dialect(version)


@cache
def _import_dialect(version: str) -> Dialect:
    dialect: Dialect = import_module(f"{__name__}.lua{version.replace('.', '')}").DIALECT
    return dialect
