"""Where the formats of Lua 5.4's `string.pack` fail differently from 5.3's."""

from __future__ import annotations

from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.stdlib.string.layouts import COUNTED_STRING, TERMINATED_STRING, Layout


class Layout54(Layout):
    def _why_no_size(self, kind: int, total: int) -> str:
        return "variable-length format" if kind in (COUNTED_STRING, TERMINATED_STRING) else "format result too large"

    def _too_many_results(self) -> LibraryError:
        return LibraryError("stack overflow (too many results)")

    def _end_of_unterminated(self, data: str) -> int:
        raise ArgumentError(2, "unfinished string for format 'z'")

    def _shown(self, letter: str) -> str:
        return letter
