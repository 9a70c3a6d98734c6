"""What the collector knows of the host's functions, and compiled code, which calls them without an entry."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Protocol

    from moonlet.runtime.signals import Ask, ScriptError
    from moonlet.runtime.values import Results, Value

    class HostFunction(Protocol):
        """The payload of a native whose builtin `calls_host`. Compiled code converts the simplest values itself."""

        target: Callable[..., Any]
        # Its `to_python` converts an argument. Its `plain_text` is `str` if ASCII strings need no converting.
        converter: Any

        def finish(self, returned: Any) -> Results:
            """Convert what `target` returned. This must be called while the budget `is_alert`."""

        def size_of_copies(self, arguments: Iterable[Value]) -> int:
            """The bytes that `target` holds while it runs, having been given these."""

        def failure(self, error: Exception) -> ScriptError | Ask: ...
