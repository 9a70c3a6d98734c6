"""Why a name had no value: a sandbox withholds it, its module is not open, it is another language's, or misspelt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.dialects import VERSIONS
from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.spelling import closest, may_be_confused
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import type_name
from moonlet.stdlib.modules import HARMLESS, modules_of

if TYPE_CHECKING:
    from collections.abc import Iterable

    from moonlet.embed.hints.messages import Missing
    from moonlet.embed.hints.scopes import Scope
    from moonlet.runtime.values import Value

WITHHELD = frozenset(
    [
        "io",
        "debug",
        "dofile",
        "loadfile",
        "package.loadlib",
        "package.searchpath",
        "package.path",
        "package.cpath",
        "os.execute",
        "os.exit",
        "os.getenv",
        "os.remove",
        "os.rename",
        "os.setlocale",
        "os.tmpname",
    ]
)
_LIBRARIES = ("string", "table", "math", "os", "coroutine", "utf8", "io")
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
    "console println": "print(x)",
    "table.append table.push": "table.insert(t, x)",
    "table.join string.join": "table.concat(t, separator)",
    "string.split": 'string.gmatch(s, "[^,]+")',
    "string.trim string.strip": 'string.match(s, "^%s*(.-)%s*$")',
    "string.replace": "string.gsub(s, pattern, replacement)",
    "string.substring string.substr": "string.sub(s, first, last)",
    "math.round round": "math.floor(x + 0.5)",
}
_IN_LUA = {name: lua for names, lua in _FOREIGN_NAMES.items() for name in names.split()}
_STEPS_PER_COMPARISON = 8
_MOST_COMPARISONS = 256


def name_hint(missing: Missing, scope: Scope) -> Hint | None:
    if missing.kind == "module":
        return _module_hint(missing.name, scope)
    if missing.kind == "global":
        return _global_hint(missing, scope)
    if missing.kind in ("field", "method"):
        return _field_hint(missing, scope)
    # As in `local io = io`.
    is_copy = missing.name in WITHHELD and scope.globals is not None and scope.get(scope.globals, missing.name) is None
    return _withheld(missing.name) if is_copy and missing.name != "debug" else None


def _module_hint(name: str, scope: Scope) -> Hint | None:
    root = name.partition(".")[0]
    is_optional = name in modules_of(scope.state.dialect)
    if is_optional and root in HARMLESS and scope.get(scope.state.loaded, root) is None:
        return Hint(root, tuple(VERSIONS))
    return _withheld(name) if is_optional or name in ("io", "debug") else None


def _global_hint(missing: Missing, scope: Scope) -> Hint | None:
    name = missing.name
    variables = [each for each in scope.variables() if may_be_confused(name, each[0])]
    if (name, False) in variables:
        return Hint(f"the local '{name}' is not in scope here; declare it earlier, or in an outer block")
    if name in WITHHELD:
        return _withheld(name)
    if name in HARMLESS and scope.get(scope.state.loaded, name) is None:
        return _module_hint(name, scope)
    if name in _IN_LUA:
        return _foreign(name)
    visible = [variable for variable, is_in_scope in variables if is_in_scope]
    meant = _closest(name, visible + _fitting_fields(missing, scope.globals, scope), scope)
    return None if meant is None else Hint(f"did you mean '{meant}'?")


def _field_hint(missing: Missing, scope: Scope) -> Hint | None:
    owner, value = scope.owner_of(missing.name) or _library_with(missing, scope)
    if value is None or not owner.isascii() or not may_be_confused(owner, owner):
        return None
    name = f"{owner}.{missing.name}"
    if name in WITHHELD:
        return _withheld(name)
    if name in _IN_LUA:
        return _foreign(name)
    meant = _closest(missing.name, _fitting_fields(missing, value, scope), scope)
    if meant is None:
        return None
    return Hint(f"did you mean '{meant}'?" if missing.kind == "method" else f"did you mean '{owner}.{meant}'?")


def _library_with(missing: Missing, scope: Scope) -> tuple[str, Value]:
    """A message does not say whose field it was. With no more to go by, a called one may be a library's."""
    if scope.frame is None and missing.kind == "field" and missing.action == "call":
        for name in _LIBRARIES:
            library = scope.get(scope.globals, name)
            if isinstance(library, Table) and scope.get(library, missing.name) is None:
                fields = _fitting_fields(missing, library, scope)
                if f"{name}.{missing.name}" in WITHHELD or any(sorted(each) == sorted(missing.name) for each in fields):
                    return name, library
    return "", None


def _fitting_fields(missing: Missing, value: Value, scope: Scope) -> list[str]:
    fields = scope.fields(value)
    return [key for key, field in fields if may_be_confused(missing.name, key) and _allows(missing.action, field)]


def _allows(action: str, value: Value) -> bool:
    """Whether the operation might have worked on this value."""
    kind = type_name(value)
    if kind == "userdata" or (isinstance(value, Table) and value.meta is not None):
        return True
    if action == "call":
        return kind == "function"
    return kind in (("table", "string") if action in ("index", "get length of") else ("number", "string"))


def _closest(name: str, candidates: Iterable[str], scope: Scope) -> str | None:
    # Those with the most letters in common first, in case there are too many.
    letters = set(name)
    likeliest = sorted(set(candidates), key=lambda other: (len(letters.symmetric_difference(other)), other))
    del likeliest[_MOST_COMPARISONS:]
    scope.pay(_STEPS_PER_COMPARISON * len(likeliest))
    return closest(name, likeliest)


def _withheld(name: str) -> Hint:
    return Hint(f"'{name}' is not available in this sandbox")


def _foreign(name: str) -> Hint:
    return Hint(f"Lua has no '{name}'; write '{_IN_LUA[name]}'")
