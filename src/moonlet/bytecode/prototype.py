"""A compiled function: plain data that belongs to no state.

Every string here is a Lua string: a `str` whose characters are bytes (Latin-1).
"""

from __future__ import annotations

from moonlet.dialects import LUA_53, Dialect

Constant = None | bool | int | float | str

MAX_SHORT_STRING = 40
MAX_UPVALUES = 255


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

    `names`, `waypoints`, `to_close` and the short source are filled when first needed. They follow from the rest,
    so threads that race to fill them store the same.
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
        "to_close",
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
        self.to_close: dict[int, int] | None = None  # See `effects.variables_to_close`.
        self._short_source = ""

    def short_source(self) -> str:
        if not self._short_source:
            self._short_source = self.dialect.short_source(self.source)
        return self._short_source

    def line_at(self, pc: int) -> int:
        return self.lines[pc] if self.lines else -1

    def locals_at(self, pc: int) -> list[str]:
        """The names of the variables in scope, by register."""
        return [local.name for local in self.locals if local.start_pc <= pc < local.end_pc]
