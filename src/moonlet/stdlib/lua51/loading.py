"""Lua 5.1's `loadstring`, `load`, `loadfile` and `dofile`, which take neither a mode nor an environment."""

from __future__ import annotations

from functools import partial

from moonlet.runtime.calls.arguments import ABSENT, check_function
from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Closure, Realm, Results, Value
from moonlet.stdlib import loading as common
from moonlet.stdlib.restarting import replayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.runtime.state import State

library = Library(common.library.name)


@library.function
def loadstring(state: State, realm: Realm, content: str, name: str | None = None) -> Results | Resumable:
    return common.load(state, realm, content, name)


@library.function
def load(state: State, realm: Realm, reader: Value = ABSENT, name: str = "=(load)") -> Results | Resumable:
    return common.load(state, realm, check_function(reader, 1, state.dialect), name)


@library.function
def loadfile(state: State, filename: str | None = None) -> Results | Resumable:
    return common.loadfile(state, filename)


@library.function
@replayed("dofile (5.1)", needs_trust=True)
def dofile(state: State, filename: str | None = None) -> Resumable:
    """Its chunk may not yield."""
    loaded = yield partial(common.loadfile, state, filename)
    if type(loaded) is not Closure:
        raise ScriptError(loaded[1])
    return (yield (loaded,))


def open_library(realm: Realm, trusted: bool, keys: ChunkKeys | None) -> None:
    realm.library_data["load"] = common.Settings(trusted, keys)
    for name in library.functions if trusted else ("loadstring", "load"):
        raw_set(realm.globals, name, library.functions[name])
