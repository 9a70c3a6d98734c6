"""The names of the library's functions, and which states may have each.

They come in *groups*: "base" for a sandbox's, "trusted" for the rest of the standard libraries, and one for each
optional module. A function's name is its path in a group that has just been opened, such as "string.rep". Those that
are on no path are listed here. Stored snapshots use these names, so none may change or go.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias

from moonlet.embed import late_binding, slices, supplies
from moonlet.embed.assembly import new_state
from moonlet.runtime.calls.protected import PCALL
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import LightUserdata, Native, Realm, Thread, Value
from moonlet.stdlib import coroutine, library_module, loading, open_libraries, package, requests
from moonlet.stdlib.modules import markers, modules_of, open_module

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.dialects import Dialect

# A function that has upvalues or a payload stands for all with the same code.
Entry: TypeAlias = Native | LightUserdata

BASE, TRUSTED = "base", "trusted"

_UNLISTED: dict[str, Entry] = {
    "(index)": requests.INDEX,
    "(store)": requests.STORE,
    "(length)": requests.LENGTH,
    "(less)": requests.LESS,
    "(start)": slices.START,
    "(protected call)": PCALL,
    "(protected load)": loading.PROTECTED_CALL,
    "(read chunk)": loading.DRAIN_READER,
    "(wrapped coroutine)": Native(coroutine.WRAPPED, [None], Thread(None)),
    "(searcher of the host)": Native(supplies.SEARCH, None, Realm()),
    "(not exposed)": late_binding.NOT_EXPOSED,
    "(null)": markers.NULL,
    "(empty array)": markers.EMPTY_ARRAY,
}
# Each with its module in `stdlib`, and its name there.
_UNLISTED_BY_VERSION = {
    "5.1": {
        "(ipairs iterator)": "lua51.base NEXT_INDEX",
        "(pairs iterator)": "lua51.base NEXT",
        "(no handler)": "lua51.base FAIL_TO_HANDLE",
        "(loading)": "lua51.package LOADING",
    },
    "5.3": {"(ipairs iterator)": "base NEXT_INDEX", "(utf8 iterator)": "utf8 NEXT_CODE"},
    "5.4": {
        "(ipairs iterator)": "base NEXT_INDEX",
        "(utf8 iterator)": "lua54.utf8 NEXT_STRICT",
        "(lax utf8 iterator)": "lua54.utf8 NEXT_LAX",
    },
}


def groups_of(dialect: Dialect) -> list[str]:
    return [BASE, TRUSTED, *dict.fromkeys(map(group_of_module, modules_of(dialect)))]


def group_of_module(name: str) -> str:
    return name.partition(".")[0]


def name_of(dialect: Dialect, value: Entry) -> tuple[str, str] | None:
    """The group and the name. A group is opened, and so imported, only if those before it do not have the value."""
    for group in groups_of(dialect) if type(value) is Native else (BASE,):
        if (name := _names_in(dialect, group).get(_identity(value))) is not None:
            return group, name
    return None


def _identity(value: Entry) -> object:
    return (value.routine, type(value.payload) is str and value.payload) if type(value) is Native else value


@cache
def _names_in(dialect: Dialect, group: str) -> dict[object, str]:
    return {_identity(entry): name for name, entry in reversed(entries_of(dialect, group).items())}


@cache
def entries_of(dialect: Dialect, group: str) -> dict[str, Entry]:
    state = new_state(jit="off", dialect=dialect)
    open_libraries(state, trusted=group != BASE, use_environment=False)
    if group == BASE:
        roots = {"": state.globals, "(string)": state.realm.string_metatable}
        return dict(_functions_under(roots)) | _UNLISTED | dict(_unlisted_of(dialect))
    if group == TRUSTED:
        found = dict(_functions_under({"": state.globals, "(file)": state.registry.hash["FILE*"]}))
        found["(lines iterator)"] = Native(library_module(dialect, "io").methods.NEXT_LINE, [None], False)
        return {name: entry for name, entry in found.items() if _identity(entry) not in _names_in(dialect, BASE)}
    modules = [name for name in modules_of(dialect) if group_of_module(name) == group]
    loaders: dict[str, Entry] = {f"(loader of {name})": package.module_loader(name) for name in modules}
    return dict(_functions_under({name: open_module(state, name) for name in modules})) | loaders


def _unlisted_of(dialect: Dialect) -> Iterator[tuple[str, Entry]]:
    for name, place in _UNLISTED_BY_VERSION[dialect.version].items():
        module, attribute = place.split()
        yield name, getattr(import_module(f"moonlet.stdlib.{module}"), attribute)


def _functions_under(roots: dict[str, Table]) -> Iterator[tuple[str, Entry]]:
    """A table goes by the shortest of its paths."""
    waiting: list[tuple[str, Value]] = [*roots.items()]
    seen: set[int] = set()
    for path, value in waiting:
        if type(value) is Native:
            yield path, value
            waiting += [(f"{path}(upvalue)", upvalue) for upvalue in value.upvalues or ()]
        elif type(value) is Table and id(value) not in seen:
            seen.add(id(value))
            members = [(f"{path}.{key}".removeprefix("."), member) for key, member in raw_items(value)]
            waiting += [*sorted(members, key=lambda member: member[0]), (f"{path}(metatable)", value.meta)]
