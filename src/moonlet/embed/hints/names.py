"""Why a name had no value: a sandbox withholds it, its module is not open, it is another language's, or misspelt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.dialects import VERSIONS
from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.spelling import closest, initials_for, is_plain_name
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import type_name
from moonlet.stdlib.modules import HARMLESS, modules_of

if TYPE_CHECKING:
    from moonlet.embed.hints.messages import Missing
    from moonlet.embed.hints.scopes import Scope
    from moonlet.runtime.values import Value

_WITHHELD_LIBRARIES = ("io", "debug")
WITHHELD = frozenset([
    *_WITHHELD_LIBRARIES, "dofile", "loadfile",
    "os.execute", "os.exit", "os.getenv", "os.remove", "os.rename", "os.setlocale", "os.tmpname",
    "package.cpath", "package.loadlib", "package.path", "package.searchpath",
])  # fmt: skip
_LIBRARIES = ("string", "table", "math", "os", "coroutine", "utf8", "io", "package")
_FOREIGN_NAMES = {
    "null None NULL undefined": "nil",
    "True TRUE": "true",
    "False FALSE": "false",
    "len table.length table.len table.size string.length": "#x",
    "str string.tostring": "tostring(x)",
    "int float parseInt parseFloat": "tonumber(x)",
    "range": "for i = first, last do",
    "enumerate": "ipairs(t)",
    "typeof isinstance": "type(x)",
    "println": "print(x)",
    "table.append table.push": "table.insert(t, x)",
    "table.join string.join": "table.concat(t, separator)",
    "string.split": 'string.gmatch(s, "[^,]+")',
    "string.trim string.strip": 'string.match(s, "^%s*(.-)%s*$")',
    "string.replace": "string.gsub(s, pattern, replacement)",
    "string.substring string.substr": "string.sub(s, first, last)",
    "math.round round": "math.floor(x + 0.5)",
}
_IN_LUA = {name: lua for names, lua in _FOREIGN_NAMES.items() for name in names.split()}
_CONSTANTS = ("nil", "true", "false")


def name_hint(missing: Missing, scope: Scope) -> Hint | None:
    if missing.kind == "module":
        return _module_hint(missing.name, scope)
    if missing.kind == "global":
        return _global_hint(missing, scope)
    if missing.kind in ("field", "method"):
        return _field_hint(missing, scope)
    # As in `local io = io`. A variable called `debug` is more often the script's own.
    is_copy = missing.name != "debug" and scope.globals is not None and scope.get(scope.globals, missing.name) is None
    return _withheld(missing.name) if is_copy and missing.name in WITHHELD else None


def _module_hint(name: str, scope: Scope) -> Hint | None:
    root = name.partition(".")[0]
    if name not in modules_of(scope.state.dialect) and name not in _WITHHELD_LIBRARIES:
        return None
    if root not in HARMLESS:
        return _withheld(name)
    return Hint(root, tuple(VERSIONS)) if scope.get(scope.realm.loaded, root) is None else None


def _global_hint(missing: Missing, scope: Scope) -> Hint | None:
    name, initials = missing.name, initials_for(missing.name)
    variables = [
        (variable, is_in_scope) for variable, is_in_scope in scope.variables() if variable.startswith(initials)
    ]
    if (name, False) in variables:
        return Hint(f"the local '{name}' is not in scope here; declare it earlier, or in an outer block")
    if name == "self":
        return Hint("only a function that is declared with ':' has 'self'; write 'function object:name()'")
    if name in WITHHELD and (name not in _WITHHELD_LIBRARIES or missing.action == "index"):
        return _withheld(name)
    if name in (*HARMLESS, "lfs") and missing.action == "index":
        return _unrequired_module_hint(name, scope)
    if name.lower() == "json" and missing.action == "index" and scope.get(scope.globals, "cjson") is not None:
        return Hint("did you mean 'cjson'?")
    # `str` and `len` are as likely to be variables that were never set.
    if name in _IN_LUA and (missing.action == "call" or _IN_LUA[name] in _CONSTANTS):
        return _foreign(name)
    visible = [variable for variable, is_in_scope in variables if is_in_scope]
    meant = closest(name, visible + _fitting_fields(missing, scope.globals, scope))
    return None if meant is None else Hint(f"did you mean '{meant}'?")


def _unrequired_module_hint(name: str, scope: Scope) -> Hint | None:
    """Only a state that has `io` can require any module."""
    if any(scope.get(scope.realm.loaded, module) is not None for module in (name, "io")):
        return Hint(f'load the module first: local {name} = require("{name}")')
    return _module_hint(name, scope)


def _field_hint(missing: Missing, scope: Scope) -> Hint | None:
    owner, value = _guess_library(missing, scope) if scope.frame is None else scope.owner_of(missing.name, missing.use)
    if value is None:
        return None
    name = f"{'string' if type(value) is str else owner}.{missing.name}"
    if name in WITHHELD:
        return _withheld(name)
    if name in _IN_LUA:
        return _foreign(name)
    if (meant := closest(missing.name, _fitting_fields(missing, value, scope))) is None:
        return None
    return Hint(
        f"did you mean '{owner}.{meant}'?"
        if missing.kind == "field" and is_plain_name(owner)
        else f"did you mean '{meant}'?"
    )


def _guess_library(missing: Missing, scope: Scope) -> tuple[str, Value]:
    """A message does not say whose field was called. Take a library only if it has those very letters."""
    if (missing.kind, missing.action) == ("field", "call"):
        for name in _LIBRARIES:
            library = scope.get(scope.globals, name)
            if isinstance(library, Table) and scope.get(library, missing.name) is None:
                spellings = map(sorted, _fitting_fields(missing, library, scope))
                if f"{name}.{missing.name}" in WITHHELD or sorted(missing.name) in spellings:
                    return name, library
    return "", None


def _fitting_fields(missing: Missing, value: Value, scope: Scope) -> list[str]:
    return [key for key, field in scope.fields(value, initials_for(missing.name)) if _allows(missing.action, field)]


def _allows(action: str, value: Value) -> bool:
    """Whether the operation might have worked on this value."""
    kind = type_name(value)
    if action == "pass" or kind == "userdata" or (isinstance(value, Table) and value.meta is not None):
        return True
    if action == "call":
        return kind == "function"
    return kind in (("table", "string") if action in ("index", "get length of") else ("number", "string"))


def _withheld(name: str) -> Hint:
    return Hint(f"'{name}' is not available in this sandbox")


def _foreign(name: str) -> Hint:
    return Hint(f"Lua has no '{name}'; write '{_IN_LUA[name]}'")
