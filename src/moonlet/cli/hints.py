"""The line that follows an error if another version of Lua has what the script wanted."""

from __future__ import annotations

from moonlet.dialects import Dialect
from moonlet.embed.hints import function_hint, syntax_hint


def hint_for(message: str, source: str | None, dialect: Dialect) -> str | None:
    """`source` is the chunk that `message` is about, if it is about one that did not compile."""
    hint = function_hint(message, dialect) if source is None else syntax_hint(source, dialect)
    return hint and hint.worded(dialect, f"--lua-version {hint.versions[0]}")
