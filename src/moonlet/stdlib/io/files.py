"""Lua's file handles: userdata whose payload is a stream."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import wrong_type
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import USERDATA_SIZE
from moonlet.runtime.signals import DeoptimiseAll, LibraryError, ScriptError, pass_on_interruption
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Results, Userdata, Value
from moonlet.stdlib.io.streams import BUFFER_SIZE, DescriptorStream, FileStream, Stream, flush_quietly
from moonlet.stdlib.io.system import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table

# As the annotation of a library function's parameter, it asks for a file that is open.
OpenFile: TypeAlias = Userdata


class Complaints:
    """The errors that a dialect words in its own way."""

    @staticmethod
    def closed_default(direction: str) -> ScriptError:
        return LibraryError(f"standard {direction} file is closed")

    @staticmethod
    def huge_count() -> ScriptError:
        return LibraryError("not enough memory for buffer allocation")


class Files:
    """A state's streams, kept in `library_data["io"]`. A sandbox has only the standard ones, and no handles."""

    __slots__ = ("complaints", "defaults", "metatable", "opened", "stderr", "stdin", "stdout", "stdout_handle")
    complaints: type[Complaints]
    metatable: Table
    stdout_handle: Userdata

    def __init__(self, stdout: Stream, stderr: Stream) -> None:
        self.stdin = DescriptorStream(0, "r")
        self.stdout = stdout
        self.stderr = stderr
        self.stdin.prompt_streams = (stdout, stderr)
        # Those that scripts opened and have not closed, oldest first.
        self.opened: dict[Stream, None] = {}
        # The handles for "input" and "output".
        self.defaults: dict[str, Userdata] = {}

    def flush_all(self) -> None:
        """What C does on exit, and before it starts a command with a pipe."""
        flush_quietly(*reversed(self.opened), self.stderr, self.stdout)

    def close_all(self) -> None:
        """The end of the state. As when a file's own finalizer fails, a failure is not reported."""
        for end in (*(stream.close for stream in self.opened), self.stdout.finish, self.stderr.finish):
            try:
                end()
            except OSError as error:
                pass_on_interruption(error)
            except LibraryError:
                pass


def files_of(state: State) -> Files:
    files: Files = state.library_data["io"]
    return files


def is_file(value: Value) -> bool:
    return type(value) is Userdata and isinstance(value.payload, Stream)


def check_file(value: Value, position: int, dialect: Dialect) -> Value:
    if not is_file(value):
        raise wrong_type(value, position, "FILE*", dialect)
    return value


def check_open_file(value: Value, position: int, dialect: Dialect) -> Value:
    if check_file(value, position, dialect).payload.is_closed:
        raise LibraryError("attempt to use a closed file")
    return value


def new_file(state: State, stream: FileStream) -> Resumable:
    """A handle that closes `stream` when it is collected."""
    # Paying for the buffer too brings collections on before the process runs out of descriptors.
    state.charge(1, USERDATA_SIZE + BUFFER_SIZE)
    files = files_of(state)
    files.opened[stream] = None
    stream.prompt_streams = files.stdin.prompt_streams
    return (yield from new_handle(state, stream, files.metatable, is_input=not stream.is_writable))


def new_handle(state: State, payload: object, metatable: Table, is_input: bool = False) -> Resumable:
    """Userdata with a finalizer. It `is_input` if that only gives back a descriptor."""
    handle = Userdata(payload)
    handle.metatable = metatable
    if state.collector.notice_metatable(handle, metatable, is_input):
        yield DeoptimiseAll()
    return handle


def close_file(state: State, file: Userdata) -> Results:
    stream, files = file.payload, files_of(state)
    if stream not in files.opened:
        return None, "cannot close standard file"
    del files.opened[stream]
    if file.metatable is files.metatable:
        state.collector.forget(file)
    try:
        return stream.close()
    except OSError as error:
        return failure(error)


def default_file(state: State, direction: str) -> Userdata:
    file: Userdata = state.library_data["io"].defaults[direction]
    if file.payload.is_closed:
        raise files_of(state).complaints.closed_default(direction)
    return file


def set_default_file(state: State, direction: str, file: Userdata) -> None:
    files_of(state).defaults[direction] = file
    raw_set(state.registry, f"_IO_{direction}", file)  # Where the collector sees it.
