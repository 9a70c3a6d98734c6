"""`load`, `loadfile` and `dofile`. A chunk passes through `package.decoder`, if there is one, on its way in."""

from __future__ import annotations

from functools import partial
from types import GeneratorType

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler.descent import without_breaks
from moonlet.compiler.loader import strip_file_prefix
from moonlet.interpreter import loading
from moonlet.runtime.calls.arguments import ABSENT, check_function, check_string
from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.natives import Library, hidden_native
from moonlet.runtime.calls.resumable import Resumable, run_resumable
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE
from moonlet.runtime.signals import LibraryError, ScriptError
from moonlet.runtime.stack.frames import Continuation
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import FALSE, TRUE, Closure, Realm, Results, Value, first, spread, type_name
from moonlet.stdlib import base
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.io.reading import read_all
from moonlet.stdlib.io.streams import open_stream
from moonlet.stdlib.io.system import c_string, reason
from moonlet.stdlib.pausing import with_turns
from moonlet.stdlib.restarting import replayed, restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.compiler.descent import Stages
    from moonlet.runtime.stack.depth import Depth as AnyDepth
    from moonlet.runtime.state import Depth, State

library = Library(base.library.name)


class Settings:
    __slots__ = ("allows_binary", "keys")

    def __init__(self, allows_binary: bool, keys: ChunkKeys | None) -> None:
        self.allows_binary = allows_binary
        self.keys = keys


def compile_chunk(state: State, content: str, name: str, mode: str = "bt", environment: Value = ABSENT) -> Results:
    """A chunk as a function, or nil and a message. The decoder has no part in this."""
    return without_breaks(_compile(state, state.realm, content, name, mode, environment))


def _compile(
    state: State, realm: Realm, content: str, name: str, mode: str, environment: Value = ABSENT
) -> Stages[Results]:
    settings: Settings = realm.library_data["load"]
    state.charge((len(name) + len(mode)) // BYTES_PER_STEP)
    if not settings.allows_binary:
        mode = mode.replace("b", "")
    try:
        function = yield from loading.load(
            state, content, c_string(name), mode, settings.keys, is_from_script=True, realm=realm
        )
    except ChunkError as error:
        return None, paid(state, error.args[0])
    if environment is not ABSENT and function.upvalues:
        function.upvalues[0].value = environment
    return function


def _decoder_of(realm: Realm) -> Value:
    return realm.library_data["package"].hash.get("decoder")


def _ask_decoder(realm: Realm, content: str, name: str) -> Results | Resumable:
    decoder = _decoder_of(realm)
    return (TRUE, content) if decoder is None else _call_protected(decoder, content, name)


@restartable("load: protected call")
def _call_protected(function: Value, *arguments: Value) -> Resumable:
    return (yield PROTECTED_CALL, function, *arguments)


def _decode(realm: Realm, content: str, name: str) -> Resumable:
    """The real content and nil, or nil and why there is none."""
    succeeded, result, complaint, *_ = *spread((yield partial(_ask_decoder, realm, content, name))), None, None
    if succeeded is FALSE:
        return None, result
    if type(result) is str:
        return result, None
    if result is None and complaint is not None:
        return None, complaint
    return None, f"'package.decoder' must return a string (got {type_name(result)})"


def _drain_reader(state: State, reader: Value) -> Resumable:
    return _read_pieces(state, reader, [])


@restartable("load: read")
def _read_pieces(state: State, reader: Value, pieces: list[str]) -> Resumable:
    while (result := first((yield (reader,)))) is not None and result != "":
        piece = to_string(result, state.dialect)
        if piece is None:
            raise LibraryError("reader function must return a string")
        state.charge(len(piece) // BYTES_PER_STEP, SLOT_SIZE + len(piece))
        pieces.append(piece)
    state.charge(0, STRING_SIZE + sum(map(len, pieces)))
    return "".join(pieces)


DRAIN_READER = hidden_native(_drain_reader)
PROTECTED_CALL = hidden_native(base.pcall)


@library.function
def load(
    state: State, realm: Realm, chunk: Value = ABSENT, name: Value = None, mode: str = "bt", environment: Value = ABSENT
) -> Results | Resumable:
    content = to_string(chunk, state.dialect)
    if name is None:
        name = "=(load)" if content is None else content
    name = check_string(name, 2, state.dialect)
    if content is not None and _decoder_of(realm) is None:
        return with_turns(state, _compile(state, realm, content, name, mode, environment))
    chunk = check_function(chunk, 1, state.dialect) if content is None else content
    return _load_with_callbacks(state, realm, chunk, name, mode, *_if_present(environment))


def _if_present(value: Value) -> tuple[Value, ...]:
    return () if value is ABSENT else (value,)


@replayed("load")
def _load_with_callbacks(
    state: State, realm: Realm, chunk: Value, name: str, mode: str, *environment: Value
) -> Resumable:
    if type(chunk) is not str:
        succeeded, chunk = yield PROTECTED_CALL, DRAIN_READER, chunk
        if succeeded is FALSE:
            return None, chunk
    content, problem = yield from _decode(realm, chunk, name)
    if content is None:
        return None, problem
    return with_turns(state, _compile(state, realm, content, name, mode, *environment))


@library.function
def loadfile(
    state: State, filename: str | None = None, mode: str = "bt", environment: Value = ABSENT
) -> Results | Resumable:
    shown = "stdin" if filename is None else c_string(filename)
    name = "=stdin" if filename is None else "@" + shown
    try:
        stream = state.library_data["io"].stdin if filename is None else open_stream(filename, "r")
    except OSError as error:
        return None, paid(state, f"cannot open {shown}: {reason(error)}")
    try:
        stored = read_all(state, stream)
    except OSError as error:
        return None, f"cannot read {shown}: {reason(error)}"
    finally:
        if filename is not None:
            stream.close()
    return load_file_content(state, state.realm, stored, name, mode, *_if_present(environment))


@replayed("load: file")
def load_file_content(state: State, realm: Realm, stored: str, name: str, mode: str, *environment: Value) -> Resumable:
    """As a function, or nil and a message."""
    content, problem = yield from _decode(realm, stored, name)
    if content is None:
        return None, problem
    content = strip_file_prefix(content.encode("latin-1"), state.dialect).decode("latin-1")
    return with_turns(state, _compile(state, realm, content, name, mode, *environment))


@library.function
def dofile(depth: Depth, filename: str | None = None) -> Results:
    return _run_loaded(depth, _load_before_running(depth, filename))


class LoadingForDofile(Continuation):
    """`dofile` is not one resumable native, because its chunk may yield."""

    __slots__ = ()

    def resume(self, depth: AnyDepth, results: Results) -> Results:
        return _run_loaded(depth, results)


@recorded_as(lambda: LoadingForDofile())
def _load_before_running(depth: Depth, filename: str | None) -> Results:
    loaded = loadfile(depth.state, filename)
    return run_resumable(depth, loaded) if type(loaded) is GeneratorType else loaded


def _run_loaded(depth: AnyDepth, loaded: Results) -> Results:
    if type(loaded) is not Closure:
        raise ScriptError(first(spread(loaded)[1:]))
    return call(depth, loaded)


def open_library(realm: Realm, trusted: bool, keys: ChunkKeys | None) -> None:
    realm.library_data["load"] = Settings(trusted, keys)
    for name in ("load", "loadfile", "dofile") if trusted else ("load",):
        raw_set(realm.globals, name, library.functions[name])
