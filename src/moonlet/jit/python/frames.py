"""From a frame of generated code back to records.

Each line of generated code has a site. The frame's instruction offset gives the line, the site gives a
snapshot, and the snapshot says which Python variable holds each register.
"""

from __future__ import annotations

from bisect import bisect_right

from moonlet.interpreter.decode import prepare
from moonlet.jit import operations as ops
from moonlet.jit.details import Shape
from moonlet.jit.ir import Graph, Node, Snapshot, unguarded
from moonlet.runtime.signals import GuardFailed
from moonlet.runtime.stack.frames import LuaFrame, NativeFrame, Protected
from moonlet.runtime.stack.readers import locals_of
from moonlet.runtime.tables.access import raw_set_list
from moonlet.runtime.tables.table import new_table
from moonlet.runtime.values import Frame, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    from moonlet.jit.ir import Origin
    from moonlet.jit.python.statements import Statement

    # A native whose body is running or None; the Lua calls, innermost first; whether the last has a record of its own.
    Glance = tuple[Value, tuple[Origin, ...], bool]

_PROTECTED = (ops.CALL_PROTECTED, ops.CALL_PROTECTED_YIELDING)


class _Plan:
    """A snapshot, made quick to carry out: a deep recursion has the same one read a great many times."""

    __slots__ = ("others", "variables")

    def __init__(self, snapshot: Snapshot, names: dict[Node, str]) -> None:
        # Most registers are just in a variable.
        self.variables: list[tuple[int, str]] = []
        self.others: list[tuple[int, Node]] = []
        for register, node in snapshot.registers:
            name = names.get(unguarded(node))
            if name is None or snapshot.captured >> register & 1:
                self.others.append((register, node))
            else:
                self.variables.append((register, name))


class _Stop:
    """A place at which a frame has been read. `needs_variables` says whether even an outline must look at them."""

    __slots__ = ("needs_variables", "site", "snapshot")

    def __init__(self, site: Statement, snapshot: Snapshot, is_loop: bool) -> None:
        self.site = site
        self.snapshot = snapshot
        wanted = [snapshot.native]
        level: Snapshot | None = snapshot
        while level is not None:
            wanted += level.function, level.tail_calls
            level = level.parent
        self.needs_variables = is_loop or not all(node.is_constant() for node in wanted if node is not None)


class FrameMap:
    def __init__(
        self, code: CodeType, sites: list[Statement | None], last_line: int, names: dict[Node, str], graph: Graph
    ) -> None:
        """`sites` is by line. What follows the `last_line` deals with a failure."""
        self._code = code
        self._sites = sites
        self._last_line = last_line
        self._names = names
        self._is_loop = graph.is_loop
        self._subject = names[graph.function]
        self._lines: tuple[list[int], list[int]] | None = None  # Offsets, and the line that starts at each.
        self._plans: dict[Snapshot, _Plan] = {}
        self._stops: dict[int, _Stop] = {}
        self._tail_callers: dict[int, int] = {}

    def _spans(self) -> tuple[list[int], list[int]]:
        if self._lines is None:  # Assigned at once, since other threads may be running the same code.
            spans = list(self._code.co_lines())
            self._lines = [start for start, _, _ in spans], [line or 0 for _, _, line in spans]
        return self._lines

    def site_at(self, offset: int) -> Statement | None:
        starts, lines = self._spans()
        return self._sites[lines[bisect_right(starts, offset) - 1]]

    def glance(self, python_frame: FrameType, offset: int, luck: float) -> Glance | None:
        """For the profiler. Unlike `read`, this changes nothing, and a frame may be at any instruction.

        A site may stand for several nodes. `luck`, from 0 up to 1, picks one.
        """
        starts, lines = self._spans()
        span = bisect_right(starts, offset) - 1
        # Jumps and copies have no site, and go with what precedes them.
        while span > 0 and lines[span] <= self._last_line and self._sites[lines[span]] is None:
            span -= 1
        site = self._sites[lines[span]]
        if site is None:
            return None
        waiting = site.node.waiting
        nodes = site.stretch or ([site.node] if waiting else [site.node, *site.fused])
        node = nodes[int(luck * len(nodes))]
        if node.origin is None:
            return None
        native = None
        if waiting and waiting.native:
            callee = unguarded(waiting.native)
            native = callee.value if callee.is_constant() else locals_of(python_frame).get(self._names[callee])
        return native, (node.origin, *node.callers), self._is_loop

    def tail_callers(self, offset: int) -> int:
        """How many records a frame that waits here has, if all would be dropped under a Lua callee. Otherwise 0."""
        count = self._tail_callers.get(offset)
        if count is None:
            site, count = self.site_at(offset), 0
            level = site.node.waiting if site and site.node.waiting and site.node.waiting.is_last else None
            while level is not None and level.tail_calls is None:
                level, count = level.parent, count + 1
            count = count if level is None else 0  # Only reading the frame can tell how many a loop has replaced.
            self._tail_callers[offset] = count
        return count

    def failed_site(self, failure: Exception) -> Statement | None:
        """The site whose guard failed. None if no operation there declares `failure`, which is then the host's."""
        traceback = failure.__traceback__
        assert traceback is not None
        site = self.site_at(traceback.tb_lasti)
        if site is None:
            return None
        # Whatever a signal handler or a callee raises has their frame in its traceback, and so is told apart.
        callee = traceback.tb_next
        for node in (site.node, *site.fused):
            if callee is None:
                if type(failure) in node.operation.fails_by:
                    return site
            elif type(failure) is GuardFailed and callee.tb_frame.f_code.co_name in node.operation.helpers:
                return site
        return None

    def read(self, python_frame: FrameType, offset: int, in_outline: bool = False) -> Frame | None:
        """The frame's reader. A loop's own record is updated, and is not part of the chain."""
        stop = self._stops.get(offset)
        if stop is None:
            site = self.site_at(offset)
            if site is None or (found := site.node.waiting or site.snapshot) is None:
                return None
            stop = self._stops[offset] = _Stop(site, found, self._is_loop)
        snapshot = stop.snapshot
        variables = locals_of(python_frame) if stop.needs_variables or not in_outline else {}
        top = self._outline(snapshot, variables) if in_outline else self.rebuild(snapshot, variables, is_linked=False)
        if snapshot.native is None:
            return top
        node = stop.site.node
        arguments = () if in_outline else self._values_at_hand(node.operands, variables)
        native = NativeFrame(self._value(snapshot.native, variables), arguments)
        native.caller = top
        if node.operation not in _PROTECTED:
            return native
        protected = Protected()
        protected.caller = native
        return protected

    def _outline(self, snapshot: Snapshot, variables: dict[str, Any]) -> LuaFrame | None:
        if self._is_loop and snapshot.parent is None:
            variables[self._subject].pc = snapshot.pc
            return None
        frame = LuaFrame(self._value(snapshot.function, variables), [], (), snapshot.pc)
        if snapshot.tail_calls is not None:
            frame.tail_calls = self._value(snapshot.tail_calls, variables)
        if snapshot.parent is not None:
            frame.caller = self._outline(snapshot.parent, variables)
        return frame

    def _values_at_hand(self, nodes: list[Node], variables: dict[str, Any]) -> list[Value]:
        at_hand = [node for node in nodes if node in self._names or node.is_constant()]
        return [node.value if node.is_constant() else variables.get(self._names[node]) for node in at_hand]

    def rebuild(self, snapshot: Snapshot, variables: dict[str, Any], is_linked: bool) -> LuaFrame | None:
        """The innermost record. Unless `is_linked`, a loop's own record is left out of the chain."""
        caller = None if snapshot.parent is None else self.rebuild(snapshot.parent, variables, is_linked)
        is_own_record = self._is_loop and snapshot.parent is None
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

    def _value(self, node: Node, variables: dict[str, Any]) -> Value:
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
