"""What a hint says. Each API adds its own way to choose a version or to open a module."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from moonlet.stdlib.modules import HARMLESS

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.dialects import Dialect

# What the versions that lack a function have in its place. A script's author cannot always choose the version.
_REPLACEMENTS = {
    "unpack": "table.unpack",
    "table.unpack and string.unpack": "unpack",
    "loadstring": "load",
    "a load that takes a string": "loadstring",
    "math.atan2": "math.atan(y, x)",
    "math.log10": "math.log(x, 10)",
    "math.mod": "math.fmod",
    "math.pow": "x ^ y",
    "string.gfind": "string.gmatch",
    "table.getn": "#t",
}


class Hint(NamedTuple):
    """`subject` is what `versions` have, such as "setfenv", "cjson" or "this syntax". The oldest version is first.

    With no versions it is advice on the script itself, and whole.
    """

    subject: str
    versions: tuple[str, ...] = ()

    @property
    def is_optional_module(self) -> bool:
        return self.subject in HARMLESS

    def worded(self, dialect: Dialect, way_to_get: Callable[[Hint], str]) -> str:
        if not self.versions:
            return self.subject
        if dialect.version in self.versions:
            return f"the module {self.subject} is not open; use {way_to_get(self)}"
        owners = f"Lua {' and '.join(self.versions)} {'has' if len(self.versions) == 1 else 'have'}"
        rewrite = f", or write '{_REPLACEMENTS[self.subject]}'" if self.subject in _REPLACEMENTS else ""
        return f"this is Lua {dialect.version}, but {owners} {self.subject}; use {way_to_get(self)}{rewrite}"

    def needs_version(self, dialect: Dialect) -> bool:
        """Whether the way to get it names a version. It need not for a module that all of them have."""
        return len(self.versions) == 1 or dialect.version not in self.versions
