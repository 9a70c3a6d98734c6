"""The line that follows an error if there is a hint about it."""

from __future__ import annotations

from moonlet.dialects import Dialect
from moonlet.embed.hints import Hint


def hint_line(hint: Hint, dialect: Dialect) -> str:
    def options(hint: Hint) -> str:
        version = [f"--lua-version {hint.versions[0]}"] if hint.needs_version(dialect) else []
        return " ".join([*version, f"-l {hint.subject}"] if hint.is_optional_module else version)

    return f"hint: {hint.worded(dialect, options)}"
