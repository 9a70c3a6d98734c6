"""The line that follows an error if another version of Lua has what the script wanted."""

from __future__ import annotations

from moonlet.dialects import Dialect
from moonlet.embed.hints import Hint


def hint_line(hint: Hint, dialect: Dialect) -> str:
    module = f" -l {hint.subject}" if hint.is_optional_module else ""
    return hint.worded(dialect, f"--lua-version {hint.versions[0]}{module}")
