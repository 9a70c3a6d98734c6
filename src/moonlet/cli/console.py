"""The command's own messages, as Lua strings. They go straight to the descriptors, as a script's output does."""

from __future__ import annotations

from moonlet.stdlib.io.streams import DescriptorStream


def show(text: str) -> None:
    _write_line(1, text)


def complain(text: str) -> None:
    _write_line(2, text)


def _write_line(descriptor: int, text: str) -> None:
    try:
        DescriptorStream(descriptor, "w").write_line(text)
    except OSError:
        pass  # There is nowhere left to say so.
