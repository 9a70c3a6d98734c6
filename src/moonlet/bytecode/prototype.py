"""A compiled function: plain data that belongs to no state.

Every string here is a Lua string: a `str` whose characters are bytes (Latin-1).
"""

from __future__ import annotations

from moonlet.dialects import LUA_53, Dialect

Constant = None | bool | int | float | str

MAX_SHORT_STRING = 40
MAX_UPVALUES = 255

_SHORT_SOURCE_LENGTH = 59


class UpvalueOrigin:
    """Where a new closure finds an upvalue: in a register of the enclosing function, or among its upvalues."""

    __slots__ = ("in_register", "index", "name")

    def __init__(self, name: str | None, in_register: bool, index: int) -> None:
        self.name = name
        self.in_register = in_register
        self.index = index


class LocalVariable:
    """A named register, in scope for `start_pc <= pc < end_pc`."""

    __slots__ = ("end_pc", "name", "start_pc")

    def __init__(self, name: str, start_pc: int, end_pc: int) -> None:
        self.name = name
        self.start_pc = start_pc
        self.end_pc = end_pc


class Prototype:
    """A stripped prototype has no `source`, `lines`, `locals` or upvalue names.

    `names`, `waypoints` and the short source are filled when first needed. They follow from the rest, so threads
    that race to fill them store the same.
    """

    __slots__ = (
        "_short_source",
        "children",
        "code",
        "constants",
        "dialect",
        "first_line",
        "is_vararg",
        "last_line",
        "lines",
        "locals",
        "names",
        "parameter_count",
        "register_count",
        "source",
        "upvalues",
        "waypoints",
    )

    def __init__(self, source: str | None, first_line: int = 0, dialect: Dialect = LUA_53) -> None:
        self.dialect = dialect
        self.source = source
        self.first_line = first_line
        self.last_line = 0
        self.parameter_count = 0
        self.is_vararg = False
        self.register_count = 2
        self.code: list[int] = []
        self.constants: list[Constant] = []
        self.upvalues: list[UpvalueOrigin] = []
        self.children: list[Prototype] = []
        self.lines: list[int] = []
        self.locals: list[LocalVariable] = []
        # By pc and operand, what messages call a value: a kind such as "global", and the name.
        self.names: dict[tuple[int, int | None], tuple[str, str] | None] | None = None
        # By pc, what a debug hook may have to be told.
        self.waypoints = b""
        self._short_source = ""

    def short_source(self) -> str:
        if not self._short_source:
            self._short_source = short_source(self.source)
        return self._short_source

    def line_at(self, pc: int) -> int:
        return self.lines[pc] if self.lines else -1

    def locals_at(self, pc: int) -> list[str]:
        """The names of the variables in scope, by register."""
        return [local.name for local in self.locals if local.start_pc <= pc < local.end_pc]


def short_source(source: str | None) -> str:
    """A chunk's name as messages show it."""
    if source is None:
        return "?"
    if source.startswith("@"):
        end = source.find("\0") if "\0" in source else len(source)
        return (
            source[1:end] if end <= 1 + _SHORT_SOURCE_LENGTH else "..." + source[end + 3 - _SHORT_SOURCE_LENGTH : end]
        )
    # The name of a chunk from `load` is often the whole of it.
    source = source[: 1 + _SHORT_SOURCE_LENGTH].partition("\0")[0]
    if source.startswith("="):
        return source[1:]
    room = _SHORT_SOURCE_LENGTH - len('[string "..."]')
    if len(source) < room and "\n" not in source:
        return f'[string "{source}"]'
    first_line = source[:room].partition("\n")[0]
    return f'[string "{first_line}..."]'
