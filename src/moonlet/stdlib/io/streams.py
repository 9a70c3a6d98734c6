"""What a Lua file reads from and writes to. Text here is Lua's, one character per byte, and failure is OSError.

Python's own buffered files will not do for descriptors: scripts can see when C's are flushed, can change the
buffering of an open file, and are told C's error numbers.
"""

from __future__ import annotations

import errno
import os
import sys

from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.values import TRUE, Results
from moonlet.stdlib.io.system import system_error, to_system

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

BUFFER_SIZE = 4096

_CREATION_FLAGS = {"r": 0, "w": os.O_CREAT | os.O_TRUNC, "a": os.O_CREAT | os.O_APPEND}
_BINARY = getattr(os, "O_BINARY", 0)


class Stream:
    """Refuses everything. A subclass overrides what it can do."""

    __slots__ = ("is_closed",)

    def __init__(self) -> None:
        self.is_closed = False

    def peek(self) -> str:
        """The next character, left unread. Like the other reads, it gives "" at the end of the file."""
        raise system_error(errno.EBADF)

    def read_some(self, limit: int) -> str:
        """At least one character, and at most `limit`."""
        raise system_error(errno.EBADF)

    def read_part_of_line(self) -> str:
        """Up to and including the next newline, or less."""
        raise system_error(errno.EBADF)

    def read_match(self, regex: re.Pattern[str]) -> re.Match[str] | None:
        """Take what `regex` matches, if it does within what has been read ahead."""
        return None

    def write(self, text: str) -> None:
        raise system_error(errno.EBADF)

    def write_line(self, text: str) -> None:
        """Write as `print` does."""
        self.write(text + "\n")

    def flush(self) -> None:
        pass

    def finish(self) -> None:
        """No more will be written. Send on what even `flush` holds back."""

    def seek(self, offset: int, whence: int) -> int:
        raise system_error(errno.ESPIPE)

    def set_buffering(self, mode: str) -> None:
        """`mode` is "no", "line" or "full"."""

    def fileno(self) -> int:
        raise system_error(errno.EBADF)

    def is_terminal(self) -> bool:
        return False

    def close(self) -> Results:
        """Returns the results of Lua's `close`. The stream is closed even if this raises."""
        self.is_closed = True
        return TRUE


class NullStream(Stream):
    """Drops what is written to it."""

    __slots__ = ()

    def write(self, text: str) -> None:
        pass


class DescriptorStream(Stream):
    """A file descriptor, buffered as by C's stdio."""

    __slots__ = (
        "_buffering",
        "_input",
        "_output",
        "_position",
        "_readable",
        "_threshold",
        "descriptor",
        "is_writable",
        "prompt_streams",
    )

    def __init__(self, descriptor: int, mode: str, buffering: str | None = None) -> None:
        super().__init__()
        self.descriptor = descriptor
        self._readable = mode[0] == "r" or "+" in mode
        self.is_writable = mode[0] != "r" or "+" in mode
        # None until the first write, which asks whether this is a terminal.
        self._buffering = buffering
        # What was read ahead, and how much of that the script has had.
        self._input = ""
        self._position = 0
        self._output = bytearray()
        # A write that fills `_output` this far calls `_drain`. It is 0 whenever every write needs a look.
        self._threshold = 0
        # They are flushed before this stream waits for someone to type.
        self.prompt_streams: tuple[Stream, ...] = ()

    def peek(self) -> str:
        if self._position == len(self._input):
            self._fill(BUFFER_SIZE)
        return self._input[self._position : self._position + 1]

    def read_some(self, limit: int) -> str:
        if self._position == len(self._input):
            self._fill(max(limit, BUFFER_SIZE))
        text = self._input[self._position : self._position + limit]
        self._position += len(text)
        return text

    def read_part_of_line(self) -> str:
        if self._position == len(self._input):
            self._fill(BUFFER_SIZE)
        start = self._position
        self._position = end = self._input.find("\n", start) + 1 or len(self._input)
        return self._input[start:end]

    def read_match(self, regex: re.Pattern[str]) -> re.Match[str] | None:
        found = regex.match(self._input, self._position)
        if found is not None:
            self._position = found.end()
        return found

    def _fill(self, size: int) -> None:
        if not self._readable:
            raise system_error(errno.EBADF)
        if self._output:
            self.flush()
        if self._buffering in ("no", "line") or self.is_terminal():
            flush_quietly(*self.prompt_streams)
        self._threshold = 0
        self._input = os.read(self.descriptor, 1 if self._buffering == "no" else size).decode("latin-1")
        self._position = 0

    def _return_read_ahead(self) -> None:
        """Move the descriptor back to where the script has read to. A pipe cannot, and keeps its buffer."""
        try:
            if self._position < len(self._input):
                os.lseek(self.descriptor, self._position - len(self._input), os.SEEK_CUR)
        except OSError as error:
            pass_on_interruption(error)
            return
        self._input, self._position = "", 0

    def write(self, text: str) -> None:
        self._output += text.encode("latin-1")
        if len(self._output) >= self._threshold:
            self._drain()

    def write_line(self, text: str) -> None:
        self._output += (text + "\n").encode("latin-1")
        self._send(len(self._output))

    def _drain(self) -> None:
        size = len(self._output)
        if not self.is_writable:
            self._output.clear()
            if size:
                raise system_error(errno.EBADF)
            return
        if self._input:
            self._return_read_ahead()
        if self._buffering is None:
            self._buffering = "line" if self.is_terminal() else "full"
        if self._buffering == "full":
            self._threshold = BUFFER_SIZE
            self._send(size - size % BUFFER_SIZE)
        elif self._buffering == "line" and size < BUFFER_SIZE:
            self._send(self._output.rfind(b"\n") + 1)
        else:
            self._send(size)

    def _send(self, size: int) -> None:
        # Taken out first, so that neither a failure nor Ctrl-C leaves it to be written twice.
        data = self._output[:size]
        del self._output[:size]
        while data:
            del data[: os.write(self.descriptor, data)]

    def flush(self) -> None:
        self._send(len(self._output))

    def seek(self, offset: int, whence: int) -> int:
        self.flush()
        self._return_read_ahead()
        return os.lseek(self.descriptor, offset, whence)

    def set_buffering(self, mode: str) -> None:
        self.flush()
        self._buffering, self._threshold = mode, 0

    def fileno(self) -> int:
        return self.descriptor

    def is_terminal(self) -> bool:
        return os.isatty(self.descriptor)


class OutputStream(DescriptorStream):
    """It is flushed, but left open, when Python frees it.

    Every state has a standard input, which must have no `__del__`: a signal handler's exception is lost in one.
    """

    __slots__ = ()

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w")

    def __del__(self) -> None:
        try:
            self.flush()
        except OSError:
            pass


class FileStream(DescriptorStream):
    """A stream that owns its descriptor."""

    __slots__ = ()

    def close(self) -> Results:
        self.is_closed = True
        try:
            self.flush()
        finally:
            os.close(self.descriptor)
        return TRUE

    def __del__(self) -> None:
        """Lua's collector closes files. This is for a state that its host drops without closing."""
        try:
            if not self.is_closed:
                self.close()
        except OSError:
            pass


def flush_quietly(*streams: Stream) -> None:
    """For where there is nobody to tell of a failure."""
    for stream in streams:
        try:
            stream.flush()
        except OSError as error:
            pass_on_interruption(error)


def _inheritable(descriptor: int, mode: str) -> FileStream:
    """Commands inherit the files that C opens, but not those that Python does."""
    stream = FileStream(descriptor, mode)
    if sys.platform != "emscripten":
        os.set_inheritable(descriptor, True)
    return stream


def open_stream(filename: str, mode: str) -> FileStream:
    """`mode` is a valid one for C's `fopen`."""
    access = os.O_RDWR if "+" in mode else os.O_RDONLY if mode[0] == "r" else os.O_WRONLY
    creation = _CREATION_FLAGS[mode[0]] | (os.O_EXCL if "x" in mode and mode[0] != "r" else 0)
    stream = _inheritable(os.open(to_system(filename), access | creation | _BINARY, 0o666), mode)
    if mode[0] == "a" and "+" not in mode:
        try:
            stream.seek(0, os.SEEK_END)
        except OSError as error:
            pass_on_interruption(error)  # Pipes and terminals can be appended to as well.
    return stream


def open_temporary_stream() -> FileStream:
    import tempfile

    with tempfile.TemporaryFile(buffering=0) as file:
        return _inheritable(os.dup(file.fileno()), "w+")
