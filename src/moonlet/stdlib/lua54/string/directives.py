"""Lua 5.4's `string.format`, which refuses the modifiers that mean nothing to a directive, and has `%p`."""

from __future__ import annotations

import math
import re

from moonlet.bytecode.prototype import MAX_SHORT_STRING
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Boolean, LightUserdata, Value
from moonlet.stdlib.string.directives import Directive, Format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State

_MODIFIERS = re.compile(r"([-+ #0]*+)([0-9]{0,2})(?:\.([0-9]{0,2}))?")
_LONGEST_MODIFIERS = 20
_ALLOWED_FLAGS = {
    **dict.fromkeys("aAeEfgG", "-+ #0"),
    **dict.fromkeys("di", "-+ 0"),
    **dict.fromkeys("oxX", "-#0"),
    **dict.fromkeys("cps", "-"),
    "u": "-0",
}
# The others check their argument before their modifiers.
_CHECK_MODIFIERS_FIRST = "aAc"
_ADDRESS_BYTES = 6


class _Directive(Directive):
    """`fault` is an error whatever the argument. `_misuse` is one only after the argument has been accepted."""

    __slots__ = ("_misuse", "_modifiers")

    def __init__(self, preceding: str, modifiers: str, letter: str) -> None:
        parts = _MODIFIERS.fullmatch(modifiers[:_LONGEST_MODIFIERS])
        flags, width, precision = parts.groups() if parts else ("", "", None)
        is_valid = (
            parts and not flags.strip(_ALLOWED_FLAGS.get(letter, "")) and (precision is None or letter not in "cp")
        )
        self._modifiers = modifiers
        self._misuse = None if is_valid else f"invalid conversion specification: '%{modifiers}{letter}'"
        super().__init__(preceding, flags, width, precision, letter)
        self.is_modified = self.minds_zeros = bool(modifiers)

    def suits_python(self) -> bool:
        return not self._misuse and super().suits_python()

    def fit_text(self, text: str, position: int) -> str:
        return self._unless_misused(super().fit_text(text, position))

    def convert(self, state: State, value: Value, position: int) -> str:
        if self.letter == "p" and not self.fault:
            address = _address(value)
            return self._unless_misused(self._pad("", f"{address:#x}" if address else "(null)"))
        return self._unless_misused(super().convert(state, value, position))

    def _unless_misused(self, piece: str) -> str:
        if self._misuse:
            raise LibraryError(self._misuse)
        return piece

    def _find_fault(self) -> str | None:
        if len(self._modifiers) > _LONGEST_MODIFIERS:
            return "invalid format (too long)"
        if self.letter == "q":
            return "specifier '%q' cannot have modifiers" if self._modifiers else None
        if self.letter not in _ALLOWED_FLAGS:
            shown = self._modifiers + self.letter.strip("\0")
            return f"invalid conversion '%{shown}' to 'format'"
        return self._misuse if self.letter in _CHECK_MODIFIERS_FIRST else None

    def _literal(self, state: State, value: Value, position: int) -> str:
        if type(value) is float and not math.isfinite(value):
            return "1e9999" if value > 0 else "-1e9999" if value < 0 else "(0/0)"
        return super()._literal(state, value, position)


def _address(value: Value) -> int:
    """Zero for a value that has none."""
    if value is None or type(value) in (Boolean, int, float):
        return 0
    if type(value) is str and len(value) <= MAX_SHORT_STRING:
        # Python may hold several copies. Its own hash would tell a script how to make keys collide.
        from hashlib import blake2s

        return int.from_bytes(blake2s(value.encode("latin-1"), digest_size=_ADDRESS_BYTES).digest())
    return value.address if type(value) is LightUserdata else id(value)


class Format54(Format):
    __slots__ = ()

    syntax = re.compile(r"%([-+ #.0-9]*)(.?)", re.DOTALL)
    directive_class = _Directive
