"""What a failing function could see: its globals, its variables, and the table that lacked a field.

All of it is read raw, so no Lua code runs. Registers of dead variables are not relied on, for compiled code drops them.
"""

from __future__ import annotations

from itertools import chain, islice
from typing import TYPE_CHECKING

from moonlet.bytecode import opcodes as op
from moonlet.runtime.stack.activations import INSTRUCTIONS_PER_STEP
from moonlet.runtime.stack.naming import operand_name
from moonlet.runtime.tables.table import Table

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.prototype import Prototype
    from moonlet.runtime.stack.frames import LuaFrame
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value

# Of a large table, only the oldest and the newest fields are looked at.
_FIELDS_AT_EACH_END = 1024
_FIELDS_PER_STEP = 4
_MOST_TABLES_INHERITED = 4
_MOST_INSTRUCTIONS_SEARCHED = 4096


class Scope:
    """`frame` is that of the operation that failed. Without one there is nothing to see, unless it `sees_globals`."""

    def __init__(self, state: State, frame: LuaFrame | None, charge: Charge | None, sees_globals: bool) -> None:
        self.state = state
        self.frame = frame
        self._charge = charge
        self.globals: Value = state.globals_of(state.thread) if sees_globals else None
        if frame is not None:
            self.globals = self._variable(frame, state.dialect.environment_name)

    def pay(self, steps: int) -> None:
        if self._charge is not None:
            self._charge(steps, 0)

    def get(self, value: Value, name: str) -> Value:
        return next((found for table in self._tables(value) if (found := table.hash.get(name)) is not None), None)

    def fields(self, value: Value) -> Iterator[tuple[str, Value]]:
        for table in self._tables(value):
            items = table.hash.items()
            newest = min(max(len(items) - _FIELDS_AT_EACH_END, 0), _FIELDS_AT_EACH_END)
            self.pay(1 + min(len(items), 2 * _FIELDS_AT_EACH_END) // _FIELDS_PER_STEP)
            for key, field in chain(islice(items, _FIELDS_AT_EACH_END), islice(reversed(items), newest)):
                if type(key) is str and field is not None:
                    yield key, field

    def variables(self) -> Iterator[tuple[str, bool]]:
        """The locals of the function and of those that enclose it, each with whether it is in scope."""
        if self.frame is None:
            return
        routine, pc = self.frame.function.routine, self.frame.pc
        while True:
            variables = routine.prototype.locals[: 2 * _FIELDS_AT_EACH_END]
            self.pay(1 + len(variables) // _FIELDS_PER_STEP)
            for variable in variables:
                yield variable.name, variable.start_pc <= pc < variable.end_pc
            if routine.parent is None:
                return
            pc, routine = self._after_closure(routine.parent.prototype, routine.prototype), routine.parent

    def owner_of(self, field: str) -> tuple[str, Value] | None:
        """The name and the value of the variable from which the failing operation had read `field`, if known."""
        frame = self.frame
        if frame is None or (pc := self._reading_of(frame, field)) is None:
            return None
        prototype = frame.function.routine.prototype
        opcode, a, _, _ = op.decode(prototype.code[pc])
        if opcode == op.SELF and type(frame.registers[a + 1]) is str:
            return "string", frame.registers[a + 1]
        kind, name = operand_name(prototype, pc, 0) or ("", "")
        if kind == "global":
            return name, self.get(self.globals, name)
        if kind == "local" and opcode == op.SELF:
            return name, frame.registers[a + 1]
        if kind == "local":  # As in `local os = os`.
            value, namesake = self._variable(frame, name), self.get(self.globals, name)
            return name, namesake if value is None or value is namesake else None
        return (name, self._variable(frame, name)) if kind == "upvalue" else None

    def _tables(self, value: Value) -> Iterator[Table]:
        """The value if it is a table, and those that it inherits from."""
        for _ in range(1 + _MOST_TABLES_INHERITED):
            if isinstance(value, Table):
                yield value
            value = self.state.metafield(value, "__index")
            if not isinstance(value, Table):
                return

    def _variable(self, frame: LuaFrame, name: str) -> Value:
        prototype = frame.function.routine.prototype
        self.pay(len(prototype.locals) // INSTRUCTIONS_PER_STEP)
        registers = {each: register for register, each in enumerate(prototype.locals_at(frame.pc))}
        if name in registers:
            return frame.registers[registers[name]] if registers[name] < len(frame.registers) else None
        pairs = zip(prototype.upvalues, frame.function.upvalues, strict=True)
        return next((upvalue.value for origin, upvalue in pairs if origin.name == name), None)

    def _after_closure(self, parent: Prototype, child: Prototype) -> int:
        self.pay(len(parent.code) // INSTRUCTIONS_PER_STEP)
        for pc, instruction in enumerate(parent.code):
            if instruction & 63 == op.CLOSURE and parent.children[op.bx(instruction)] is child:
                return pc + 1  # A local function is in its own scope.
        return -1

    def _reading_of(self, frame: LuaFrame, field: str) -> int | None:
        """The instruction that put `field` of some table into a register that the failing one uses."""
        prototype = frame.function.routine.prototype
        opcode, a, b, c = op.decode(prototype.code[frame.pc])
        used = (
            (a,)
            if opcode in (op.CALL, op.TAILCALL, op.SETTABLE)
            else range(b, c + 1)
            if opcode == op.CONCAT
            else (b, c)
        )
        self.pay(frame.pc // INSTRUCTIONS_PER_STEP)
        for pc in range(frame.pc - 1, max(frame.pc - _MOST_INSTRUCTIONS_SEARCHED, -1), -1):
            opcode, target, _, key = op.decode(prototype.code[pc])
            is_reading = opcode in (op.GETTABLE, op.GETTABUP, op.SELF) and target in used and key & op.CONSTANT_BIT
            if is_reading and prototype.constants[key - op.CONSTANT_BIT] == field:
                return pc
        return None
