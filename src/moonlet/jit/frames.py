"""From compiled code back to records, for both back ends.

A frame that can be read is at a *site*. The site has a snapshot, which says what value each register has, and the back
end has a variable for each such value.
"""

from __future__ import annotations

from moonlet.interpreter.decode import prepare
from moonlet.jit import operations as ops
from moonlet.jit.details import Shape
from moonlet.jit.ir import Graph, Node, Snapshot, unguarded
from moonlet.runtime.signals import GuardFailed
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame, Protected
from moonlet.runtime.tables.access import raw_set_list
from moonlet.runtime.tables.table import new_table
from moonlet.runtime.values import Frame, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Mapping
    from typing import Any

    from moonlet.jit.ir import Origin

    Variables = Mapping[Any, Value]
    # A native whose body is running or None; the Lua calls, innermost first; whether the last has a record of its own.
    Glance = tuple[Value, tuple[Origin, ...], bool]

_PROTECTED = (ops.CALL_PROTECTED, ops.CALL_PROTECTED_YIELDING)


class Site:
    """A node, with those that cannot be told from it. `snapshot` is where a failure in any of them goes back to."""

    __slots__ = ("fused", "node", "snapshot")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.snapshot = node.snapshot
        self.fused: list[Node] = []

    def tail_callers(self) -> int:
        """How many records a frame that waits here has, if all would be dropped under a Lua callee. Otherwise 0."""
        waiting, count = self.node.waiting, 0
        level = waiting if waiting and waiting.is_last else None
        while level is not None and level.tail_calls is None:
            level, count = level.parent, count + 1
        return count if level is None else 0  # Only reading the frame can tell how many a loop has replaced.


def is_failure_of(operation: ops.Operation, exception: Exception) -> bool:
    """Whether `operation` declares `exception`, which the frame that ran its template has just caught."""
    assert exception.__traceback__ is not None
    # Whatever a signal handler or a callee raises has their frame in its traceback, and so is told apart.
    callee = exception.__traceback__.tb_next
    if callee is None:
        return type(exception) in operation.fails_by
    return type(exception) is GuardFailed and callee.tb_frame.f_code.co_name in operation.helpers


class _Plan:
    """A snapshot, made quick to carry out: a deep recursion has the same one read a great many times."""

    __slots__ = ("others", "variables")

    def __init__(self, snapshot: Snapshot, names: Mapping[Node, Hashable]) -> None:
        # Most registers are just in a variable.
        self.variables: list[tuple[int, Hashable]] = []
        self.others: list[tuple[int, Node]] = []
        for register, node in snapshot.registers:
            name = names.get(unguarded(node))
            if name is None or snapshot.captured >> register & 1:
                self.others.append((register, node))
            else:
                self.variables.append((register, name))


class Rebuilder:
    """`names` has the key of each value among a frame's variables."""

    def __init__(self, names: Mapping[Node, Hashable], graph: Graph) -> None:
        self._names = names
        self.is_loop = graph.is_loop
        self._subject = names[graph.function]
        self._plans: dict[Snapshot, _Plan] = {}

    def records(self, node: Node, snapshot: Snapshot, variables: Variables, in_outline: bool) -> Frame | None:
        """Those of a frame that waits for `node`. A loop's own record is updated, and is not part of the chain."""
        top = self._outline(snapshot, variables) if in_outline else self.rebuild(snapshot, variables, is_linked=False)
        if snapshot.native is None:
            return top
        arguments = () if in_outline else self._values_at_hand(node.operands, variables)
        native = NativeFrame(self._value(snapshot.native, variables), arguments)
        native.caller = top
        if node.operation not in _PROTECTED:
            return native
        protected = Protected()
        protected.caller = native
        return protected

    def _outline(self, snapshot: Snapshot, variables: Variables) -> LuaFrame | None:
        if self.is_loop and snapshot.parent is None:
            variables[self._subject].pc = snapshot.pc
            return None
        frame = LuaFrame(self._value(snapshot.function, variables), [], (), snapshot.pc)
        if snapshot.tail_calls is not None:
            frame.tail_calls = self._value(snapshot.tail_calls, variables)
        if snapshot.parent is not None:
            frame.caller = self._outline(snapshot.parent, variables)
        return frame

    def _values_at_hand(self, nodes: list[Node], variables: Variables) -> list[Value]:
        at_hand = [node for node in nodes if node in self._names or node.is_constant()]
        return [node.value if node.is_constant() else variables.get(self._names[node]) for node in at_hand]

    def rebuild(self, snapshot: Snapshot, variables: Variables, is_linked: bool) -> LuaFrame | None:
        """The innermost record. Unless `is_linked`, a loop's own record is left out of the chain."""
        caller = None if snapshot.parent is None else self.rebuild(snapshot.parent, variables, is_linked)
        is_own_record = self.is_loop and snapshot.parent is None
        if is_own_record:
            frame: LuaFrame = variables[self._subject]
            frame.close_upvalues()
            frame.registers[:] = [None] * len(frame.registers)
            frame.pc = snapshot.pc
        else:
            function = self._value(snapshot.function, variables)
            routine = function.routine
            if not routine.code:
                prepare(routine)
            varargs = self._value(snapshot.varargs, variables)
            frame = LuaFrame(function, [None] * routine.prototype.register_count, varargs, snapshot.pc)
            if snapshot.tail_calls is not None:
                frame.tail_calls = self._value(snapshot.tail_calls, variables)
            if caller is not None:
                frame.caller = caller
                frame.height = caller.height + (caller.function.routine.prototype.code[caller.pc] >> 6 & 255) + 1
        registers = frame.registers
        plan = self._plans.get(snapshot) or self._plans.setdefault(snapshot, _Plan(snapshot, self._names))
        for register, name in plan.variables:
            registers[register] = variables[name]
        for register, node in plan.others:
            value = self._value(node, variables)
            if snapshot.captured >> register & 1:
                if frame.open_upvalues is None:
                    frame.open_upvalues = {}
                frame.open_upvalues[register] = value
                value.registers, value.index = registers, register
                value = value.value
            registers[register] = value
        return None if is_own_record and not is_linked else frame

    def _value(self, node: Node, variables: Variables) -> Value:
        if node.operation is ops.CONSTANT:
            return node.value
        if node.operation is ops.UNMADE_RESULTS:
            if not node.operands:
                return ()
            values = [self._value(operand, variables) for operand in node.operands]
            return (*values[:-1], *values[-1]) if node.detail else tuple(values)
        if node.operation is ops.UNMADE_TABLE:
            shape = node.detail_as(Shape)
            values = [self._value(operand, variables) for operand in node.operands]
            table = new_table(shape.array_size, shape.hash_size)
            table.hash.update(zip(shape.names, values, strict=False))
            raw_set_list(table, 1, values[len(shape.names) :])
            return table
        name = self._names.get(node)
        if name is None:
            value = unguarded(node)
            assert value is not node
            return self._value(value, variables)
        return variables[name]
