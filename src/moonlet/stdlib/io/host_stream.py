"""Output to a file of the host's."""

from __future__ import annotations

import codecs
import io
import sys

from moonlet.runtime.signals import LibraryError, pass_on_interruption
from moonlet.stdlib.io.streams import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any


class HostStream(Stream):
    """Output to a Python file or, without one, to whatever `sys` has under `name` at the time."""

    __slots__ = ("_decoder", "_encoding", "_is_binary", "_name", "_sink")

    def __init__(self, sink: IO[Any] | None, name: str, encoding: str) -> None:
        super().__init__()
        self._sink = sink
        self._name = name
        self._encoding = encoding
        # It holds the start of a character until a later write brings the rest.
        self._decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
        self._is_binary = sink is not None and isinstance(sink, (io.RawIOBase, io.BufferedIOBase))

    def _current_sink(self) -> Any:
        return getattr(sys, self._name) if self._sink is None else self._sink

    def write(self, text: str) -> None:
        self._send(text.encode("latin-1"), is_last=False)

    def finish(self) -> None:
        if self._decoder.getstate()[0]:
            self._send(b"", is_last=True)

    def _send(self, data: bytes, is_last: bool) -> None:
        sink = self._current_sink()
        if sink is None:
            return
        try:
            if self._is_binary:
                sink.write(data)
            else:
                self._send_as_text(sink, data, is_last)
        except Exception as error:
            pass_on_interruption(error)
            raise self._refusal(error) from error

    def _send_as_text(self, sink: Any, data: bytes, is_last: bool) -> None:
        text = self._decoder.decode(data, is_last)
        try:
            sink.write(text)
        except TypeError as error:
            # Only trying tells what a wrapper takes: the one from `codecs.open` has the mode "wb" and takes text.
            pass_on_interruption(error)
            self._decoder.reset()
            sink.write(data)
        except UnicodeEncodeError:
            # A strict text file refuses bytes that are not text, but the binary file under it does not.
            if not hasattr(sink, "buffer") or not "a".encode(sink.encoding).endswith(b"a"):
                raise
            sink.flush()
            sink.buffer.write(text.encode(self._encoding, "surrogateescape"))

    def flush(self) -> None:
        sink = self._current_sink()
        try:
            if hasattr(sink, "flush"):
                sink.flush()
        except Exception as error:
            pass_on_interruption(error)
            raise self._refusal(error) from error

    def is_terminal(self) -> bool:
        try:
            return bool(self._current_sink().isatty())
        except Exception as error:
            pass_on_interruption(error)
            return False  # The file is closed, or has little more than `write`.

    def _refusal(self, error: Exception) -> LibraryError:
        return LibraryError(f"cannot write to {self._name}: {error}".encode(errors="replace").decode("latin-1"))
