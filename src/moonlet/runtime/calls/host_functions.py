"""What compiled code knows of the host's functions, which it calls without an entry."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    from moonlet.runtime.signals import ScriptError
    from moonlet.runtime.values import Results

    class HostFunction(Protocol):
        """The payload of a native whose builtin `calls_host`. Compiled code converts the simplest values itself."""

        target: Callable[..., Any]
        # Its `to_python` converts an argument. Its `plain_text` is `str` if ASCII strings need no converting.
        converter: Any

        def finish(self, returned: Any) -> Results:
            """Convert what `target` returned. This must be called while the budget `is_alert`."""

        def failure(self, error: Exception) -> ScriptError: ...
