"""Shell commands. As C's do, they inherit every inheritable descriptor, and die of a broken pipe."""

from __future__ import annotations

import os
import sys

from moonlet.runtime.values import Results
from moonlet.stdlib.io.streams import FileStream
from moonlet.stdlib.io.system import failure, process_results, to_system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen


class ProcessStream(FileStream):
    """One end of a pipe to a shell command."""

    __slots__ = ("_process",)

    def __init__(self, descriptor: int, mode: str, process: Popen[bytes]) -> None:
        super().__init__(descriptor, mode)
        self._process = process

    def close(self) -> Results:
        try:
            super().close()
        finally:
            code = _wait_for(self._process)
        return process_results(code)


def _start(command: str, stdin: int | None = None, stdout: int | None = None) -> Popen[bytes]:
    from subprocess import Popen

    return Popen(to_system(command), shell=True, stdin=stdin, stdout=stdout, close_fds=False)


def _wait_for(process: Popen[bytes]) -> int:
    try:
        return process.wait()
    except BaseException:
        process.kill()  # The wait was interrupted, and there will be no other.
        process.wait()
        raise


def open_process_stream(command: str, mode: str) -> ProcessStream:
    ours, theirs = os.pipe() if mode == "r" else reversed(os.pipe())
    try:
        process = _start(command, stdout=theirs) if mode == "r" else _start(command, stdin=theirs)
    except BaseException:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    return ProcessStream(ours, mode, process)


def run_command(command: str) -> Results:
    import signal

    if os.name != "posix":
        return process_results(os.system(to_system(command)))
    if sys.platform != "emscripten" and signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN:
        # Python ignores SIGPIPE, and C's `system` would hand that on to the command.
        try:
            return process_results(_wait_for(_start(command)))
        except OSError as error:
            return failure(error)
    # As in lua5.3, Ctrl-C now ends the command and not the script.
    status = os.system(to_system(command))
    return (None, "cannot start a shell", 0) if status == -1 else process_results(os.waitstatus_to_exitcode(status))
