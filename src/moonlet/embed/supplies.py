"""What the host lets `require` find: modules, and folders of them. Each realm loads a copy of its own."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from moonlet.embed.chunks import Chunk
from moonlet.embed.entry_points import EntryPoints
from moonlet.embed.errors import LuaError, Misuse
from moonlet.embed.folders import Folder, files_for
from moonlet.embed.handles import Function
from moonlet.embed.host import Handle
from moonlet.interpreter.loading import in_realm
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.limits.sizes import FUNCTION_SIZE
from moonlet.runtime.signals import pass_on_interruption
from moonlet.runtime.tables.access import raw_get, raw_length, raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TRUE, Closure, Native, Realm, Results, Value, first
from moonlet.stdlib import package
from moonlet.stdlib.io.system import c_string, from_system, reason
from moonlet.stdlib.loading import load_file_content
from moonlet.stdlib.modules import harmless_modules, modules_of
from moonlet.stdlib.restarting import replayed

if TYPE_CHECKING:
    from collections.abc import Set

    from moonlet.dialects import Dialect
    from moonlet.embed.host import Host
    from moonlet.embed.sources import Sources
    from moonlet.runtime.state import State


def choose_modules(names: Set[str], dialect: Dialect, is_trusted: bool) -> tuple[list[str], dict[str, Any]]:
    """Those that are Moonlet's own, and by name those that Python packages supply."""
    own, extensions = [], {}
    for name in sorted(names):
        offered = [*modules_of(dialect)] if is_trusted else harmless_modules(dialect)
        if name in offered:
            own.append(name)
        elif name in modules_of(dialect):
            raise ValueError(f"the module {name!r} reaches outside the state, so only a trusted state can have it")
        elif (entry := EntryPoints().find(name)) is not None:
            extensions[name] = entry.load()
        else:
            raise ValueError(f"unknown module {name!r}: Lua {dialect.version} offers {', '.join(map(repr, offered))}")
    return own, extensions


class PythonModule:
    """The loader of a module that is Python data, or a function that makes that."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def __call__(self, *_: Any) -> Any:
        return self.module() if callable(self.module) else (self.module,)


class RestoredModule(PythonModule):
    """Its data is a snapshot's, so the host is not to blame if Lua cannot hold that."""

    def __init__(self, host: Host, module: Any) -> None:
        super().__init__(module)
        self._host = host

    def __call__(self, *_: Any) -> Any:
        if callable(self.module):
            return self.module()
        try:
            return Handle(self._host, self._host.converter.to_lua(self.module))
        except (OverflowError, ValueError) as error:
            pass_on_interruption(error)
            raise Misuse(f"cannot load a module that was restored: {error}") from error


class Loader:
    """Holds the function that loads a module."""

    def __init__(self, host: Host, function: Value, is_source: bool) -> None:
        self._state = host.state
        self.function = Function(host, function)
        self.is_source = is_source

    @classmethod
    def of(cls, host: Host, sources: Sources, name: str, module: Any) -> Loader:
        """For a job. `module` is anything that `Lua.add_module` takes."""
        if isinstance(module, (str, bytes, Chunk)):
            chunk_name = (isinstance(module, Chunk) and module.name) or f"={name}"
            return cls(host, sources.compile(module, chunk_name), is_source=True)
        function = module if isinstance(module, Function) else PythonModule(module)
        return cls(host, host.converter.to_lua(function), is_source=False)

    def for_realm(self, realm: Realm) -> Value:
        if realm.is_main or not self.is_source:
            return self.function._value
        self._state.allocate(FUNCTION_SIZE)
        return in_realm(self._state, self.function._value, realm)


class Supplies:
    """Those for every realm of a state. Its methods are for jobs, and a `realm` of None stands for all."""

    def __init__(self, host: Host, sources: Sources) -> None:
        self._host = host
        self._sources = sources
        self.loaders: dict[str, Loader] = {}
        self.folders: list[Folder] = []
        host.state.library_data["supplies"] = self

    def add_module(self, name: str, module: Any, realm: Realm | None) -> None:
        host = self._host
        loader, key = Loader.of(host, self._sources, name, module), host.converter.to_lua(name)
        if realm is None:
            self.loaders[key], realm = loader, host.state.realm
        host.store(package.preloaded(realm), key, loader.for_realm(realm))

    def open_module(self, name: str, realm: Realm) -> None:
        """Load one that is for all, and make it a global like the standard libraries."""
        key = self._host.converter.to_lua(name)
        module = first(self._host.enter(self.loaders[key].for_realm(realm), key))
        raw_set(realm.loaded, key, TRUE if module is None else module)
        if "." not in name:
            raw_set(realm.globals, key, module)

    def add_folder(self, folder: Folder, realm: Realm | None) -> None:
        self.connect(realm or self._host.state.realm)
        (self.folders if realm is None else realm.library_data["folders"]).append(folder)

    def connect(self, realm: Realm) -> None:
        """Give the realm a searcher for all this, after that for `package.preload`."""
        if "folders" in realm.library_data:
            return
        field = self._host.state.dialect.searchers_field
        searchers = raw_get(realm.library_data["package"], field)
        if not isinstance(searchers, Table):
            raise LuaError(f"'package.{field}' must be a table")
        count = raw_length(searchers)
        self._host.state.charge(count)
        for position in range(count, 1, -1):
            raw_set(searchers, position + 1, raw_get(searchers, position))
        raw_set(searchers, min(count + 1, 2), Native(SEARCH, payload=realm))
        realm.library_data["folders"] = []

    def search(self, realm: Realm, name: str) -> Results | Resumable:
        state = self._host.state
        package.charge_text(state, len(name))
        # The main realm has these in `package.preload`, from which a script can take them.
        if not realm.is_main and name in self.loaders:
            return self.loaders[name].for_realm(realm), ":preload:"
        folders, files = [*realm.library_data.get("folders", ()), *self.folders], files_for(name)
        for folder in folders:
            for file in files:
                if (loading := self._load_file(realm, name, folder, file)) is not None:
                    return loading
        return package.complaint(state, [f"no file '{file}'" for file in files]) if folders and files else ()

    def _load_file(self, realm: Realm, name: str, folder: Folder, file: str) -> Resumable | None:
        """None if there is no such file."""
        state = self._host.state
        path = os.path.join(from_system(folder.name), file)
        try:
            stored = folder.read(state, file)
        except OSError as error:
            raise package.unloadable(name, path, reason(error), state.dialect) from None
        if stored is None:
            return None
        self._host.reporter.vouch_for("@" + path)
        return _compile_file(state, realm, name, path, stored)


@replayed("require: file of the host's")
def _compile_file(state: State, realm: Realm, name: str, path: str, stored: str) -> Resumable:
    loaded = yield load_file_content(state, realm, stored, "@" + path, "t")
    if type(loaded) is not Closure:
        raise package.unloadable(name, path, loaded[1], state.dialect)
    return loaded, path


def _search(state: State, realm: Realm, name: str) -> Results | Resumable:
    supplies: Supplies = state.library_data["supplies"]
    return supplies.search(realm, c_string(name))


SEARCH = package.library.builtin(_search)
