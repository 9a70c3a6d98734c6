"""The options of `Lua` that are a choice among names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from moonlet.embed.entry_points import EntryPoints
from moonlet.stdlib.modules import harmless_modules, modules_of

if TYPE_CHECKING:
    from collections.abc import Set

    from moonlet.dialects import Dialect

Version = Literal["5.1", "5.3", "5.4"]
JitMode = Literal["off", "auto", "always"]


def choose_modules(names: Set[str], dialect: Dialect, is_trusted: bool) -> tuple[list[str], dict[str, Any]]:
    """Those that are Moonlet's own, and by name those that Python packages supply."""
    own, extensions = [], {}
    for name in sorted(names):
        offered = [*modules_of(dialect)] if is_trusted else harmless_modules(dialect)
        if name in offered:
            own.append(name)
        elif name in modules_of(dialect):
            raise ValueError(f"the module {name!r} reaches outside the state, so only a trusted state can have it")
        elif (entry := EntryPoints().find(name)) is not None:
            extensions[name] = entry.load()
        else:
            raise ValueError(f"unknown module {name!r}: Lua {dialect.version} offers {', '.join(map(repr, offered))}")
    return own, extensions
