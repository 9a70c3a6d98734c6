"""What a failing function could see: its globals, its variables, and the table that lacked a field.

All of it is read raw, so no Lua code runs, and only so much of it, so nothing need be paid. Compiled code may have
dropped a variable that is not used again, so a nil in a register proves nothing.
"""

from __future__ import annotations

from itertools import chain, islice
from typing import TYPE_CHECKING

from moonlet.bytecode import opcodes as op
from moonlet.runtime.stack.naming import operand_name
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Native, Userdata

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value

# Of a large table, only the oldest and the newest fields are looked at.
_FIELDS_AT_EACH_END = 1024
_MOST_TABLES_INHERITED = 4
_MOST_ENCLOSING_FUNCTIONS = 8
_LONGEST_PATH = 4
_MOST_LOCALS = 1024
_MOST_INSTRUCTIONS = 8192


class Scope:
    """`frame` is that of the operation that failed. Without one there is nothing to see, unless it `sees_globals`."""

    def __init__(self, state: State, frame: LuaFrame | None, sees_globals: bool = False) -> None:
        self.state = state
        self.frame = frame
        self.realm = state.realm if frame is None else frame.function.routine.realm
        self.globals: Value = None
        if frame is not None:
            self.globals = _variable(frame, state.dialect.environment_name)
        elif sees_globals:
            self.globals = state.globals_of(state.thread)

    def get(self, value: Value, name: str) -> Value:
        return next((found for table in self._tables(value) if (found := table.hash.get(name)) is not None), None)

    def fields(self, value: Value, initials: tuple[str, ...]) -> list[tuple[str, Value]]:
        """Those whose names start with one of `initials`."""
        items = chain(_exposed_members(value), *map(_some_items, self._tables(value)))
        return [
            (key, field) for key, field in items if type(key) is str and key.startswith(initials) and field is not None
        ]

    def variables(self) -> Iterator[tuple[str, bool]]:
        """The locals of the function and of those that enclose it, each with whether it is in scope."""
        if self.frame is None:
            return
        routine, pc = self.frame.function.routine, self.frame.pc
        for _ in range(1 + _MOST_ENCLOSING_FUNCTIONS):
            for variable in routine.prototype.locals[:_MOST_LOCALS]:
                yield variable.name, variable.start_pc <= pc < variable.end_pc
            parent = routine.parent
            if parent is None or (made_at := _making_of(routine.prototype, parent.prototype)) is None:
                return
            routine, pc = parent, made_at + 1  # A local function is in its own scope.

    def owner_of(self, field: str, use: tuple[int, int] | None = None) -> tuple[str, Value]:
        """The name and the value of the variable or field from which the failing operation had read `field`.

        If it was an argument, `use` has the pc of the call and the register.
        """
        if self.frame is None:
            return "", None
        used_at, *registers = use or (self.frame.pc,)
        return self._owner_of(field, self.frame, used_at, registers, _LONGEST_PATH)

    def _owner_of(
        self, field: str, frame: LuaFrame, used_at: int, registers: Sequence[int], steps_left: int
    ) -> tuple[str, Value]:
        prototype = frame.function.routine.prototype
        registers = registers or _registers_used(prototype.code[used_at])
        if (pc := _reading_of(field, prototype, used_at, registers)) is None:
            return "", None
        opcode, target, _, _ = op.decode(prototype.code[pc])
        kind, name = operand_name(prototype, pc, 0) or ("", "")
        value = frame.registers[target + 1] if opcode == op.SELF else None
        if value is None and kind in ("local", "upvalue"):
            value = _variable(frame, name)
        if value is None and kind in ("local", "global"):  # A local may be a copy, as in `local os = os`.
            value = self.get(self.globals, name)
        if value is None and kind == "field" and steps_left:
            value = self.get(self._owner_of(name, frame, pc, (), steps_left - 1)[1], name)
        return name, value

    def _tables(self, value: Value) -> Iterator[Table]:
        """The value if it is a table, and those that it inherits from."""
        for _ in range(1 + _MOST_TABLES_INHERITED):
            if isinstance(value, Table):
                yield value
            metatable = self.realm.string_metatable if type(value) is str else self.state.metatable_of(value)
            value = metatable and metatable.hash.get("__index")
            if not isinstance(value, Table):
                return


def _some_items(table: Table) -> Iterator[tuple[Value, Value]]:
    items = table.hash.items()
    if type(table) is not Table or len(table.hash) <= 2 * _FIELDS_AT_EACH_END:  # Only a dict knows its newest.
        return islice(items, 2 * _FIELDS_AT_EACH_END)
    return chain(islice(items, _FIELDS_AT_EACH_END), islice(reversed(items), _FIELDS_AT_EACH_END))


def _exposed_members(value: Value) -> Iterator[tuple[Value, Value]]:
    """Reading an attribute could run the host's code. So the object stands for it, and fits any operation."""
    members = getattr(value.payload, "readable", None) if type(value) is Userdata else None
    if type(members) is dict:
        yield from ((key, member if type(member) is Native else value) for key, member in members.items())


def _variable(frame: LuaFrame, name: str) -> Value:
    prototype = frame.function.routine.prototype
    in_scope = dict(zip(prototype.locals_at(frame.pc), frame.registers, strict=False))
    if name in in_scope:
        return in_scope[name]
    pairs = zip(prototype.upvalues, frame.function.upvalues, strict=True)
    return next((upvalue.value for origin, upvalue in pairs if origin.name == name), None)


def _making_of(child: Prototype, parent: Prototype) -> int | None:
    for pc, instruction in enumerate(parent.code[:_MOST_INSTRUCTIONS]):
        if instruction & 63 == op.CLOSURE and parent.children[op.bx(instruction)] is child:
            return pc
    return None


def _reading_of(field: str, prototype: Prototype, used_at: int, used: Sequence[int]) -> int | None:
    """The last instruction before `used_at` that put `field` of some table into one of the registers `used`."""
    for pc in range(used_at - 1, max(used_at - _MOST_INSTRUCTIONS, -1), -1):
        opcode, target, _, key = op.decode(prototype.code[pc])
        is_reading = opcode in (op.GETTABLE, op.GETTABUP, op.SELF) and target in used and key & op.CONSTANT_BIT
        if is_reading and prototype.constants[key - op.CONSTANT_BIT] == field:
            return pc
    return None


def _registers_used(instruction: int) -> Sequence[int]:
    """Those whose values can make it fail."""
    opcode, a, b, c = op.decode(instruction)
    if opcode in (op.CALL, op.TAILCALL, op.SETTABLE):
        return (a,)
    return range(b, c + 1) if opcode == op.CONCAT else (b, c)
