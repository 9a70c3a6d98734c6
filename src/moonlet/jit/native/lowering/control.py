"""The walk over a graph, with its blocks, jumps and loops."""

from __future__ import annotations

from moonlet.jit import ir, types
from moonlet.jit import operations as ops
from moonlet.jit.ir import Node
from moonlet.jit.native.layouts import CONTENT, WORD
from moonlet.jit.native.low import FLAG, FLOAT, INTEGER, OBJECT, Block, Field, Value
from moonlet.jit.native.lowering.function import RULES, Facts, Function
from moonlet.jit.native.sites import Mixed, parts_of
from moonlet.jit.native.subroutines import tables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.native.sites import Form

_ITERATIONS = (ops.ITERATE_RANGE, ops.ITERATE_ENTRIES)


def lower_graph(f: Function) -> None:
    _Walk(f).run()


class _Iterator:
    """What a loop carries round in place of a Python iterator: as it starts, and as the current round leaves it."""

    def __init__(self, bounds: tuple[Value, ...], initial: tuple[Value, ...]) -> None:
        self.bounds = bounds
        self.initial = initial
        self.advanced: tuple[Value, ...] = ()
        self.item: tuple[Value, ...] = ()


class _Walk:
    def __init__(self, f: Function) -> None:
        self.f = f
        self._blocks = {block: Block() for block in f.graph.blocks[1:]}
        self._arrivals: dict[ir.Block, list[Facts]] = {}
        self._iterators: dict[Node, _Iterator] = {}

    def run(self) -> None:
        f = self.f
        for block in f.graph.blocks:
            carried = self._start(block) if block in self._blocks else self._take_arguments(block)
            for f.node in block.nodes[:-1]:
                self._lower(f.node)
            f.node = block.nodes[-1]
            self._end(block, f.node, carried)

    def _take_arguments(self, entry: ir.Block) -> list[Value]:
        for index, parameter in enumerate(entry.parameters):
            argument = self.f.forms[parameter] = self.f.arguments[Field(index * WORD, OBJECT)]
            if parameter.types == types.TUPLE:  # `...` has just been made, and is only in the pool.
                self.f.facts.classes[parameter], argument.may_be_box = tuple, False
            else:
                argument.is_lent = True
        return []

    def _start(self, block: ir.Block) -> list[Value]:
        """Returns the parameters that stand for the iterator, if the block takes an item from one."""
        f, low = self.f, self._blocks[block]
        first, *others = self._arrivals.pop(block)
        f.facts = first.common_with(others)
        if block in f.graph.loops:
            f.facts.slots.clear()
            f.facts.steps_in_hand = 0
        f.start(low)
        for parameter in block.parameters:
            f.forms[parameter] = self._parameter(low, parameter)
        return [f.parameter(low, part.kind) for part in self._iterator_state(block, is_first=True)]

    def _parameter(self, block: Block, node: Node) -> Form:
        f = self.f
        if node.types == types.NUMBER:
            return Mixed(*(f.parameter(block, kind) for kind in (FLAG, INTEGER, FLOAT)))
        parameter = f.parameter(block, {types.INTEGER: INTEGER, types.FLOAT: FLOAT}.get(node.types, OBJECT))
        parameter.may_be_box &= bool(node.types & types.NUMBER)
        return parameter

    def _argument(self, parameter: Node, node: Node) -> Form:
        f = self.f
        if parameter.types == types.NUMBER:
            return f.as_mixed(node)
        if parameter.types in (types.INTEGER, types.FLOAT):
            return f.as_integer(node) if parameter.types == types.INTEGER else f.as_strict_float(node)
        return f.as_object(node)

    def _iterator_state(self, block: ir.Block, is_first: bool) -> tuple[Value, ...]:
        if block.nodes[-1].operation not in _ITERATIONS:
            return ()
        iterator = self._iterators[block.nodes[-1].operands[0]]
        return iterator.initial if is_first else iterator.advanced

    def _lower(self, node: Node) -> None:
        f, operation = self.f, node.operation
        if operation is ops.RANGE:
            start, limit, step = map(f.as_integer, node.operands)
            self._iterators[node] = _Iterator((limit, step), (start,))
        elif operation is ops.ENTRIES:
            table, key = f.as_table(node.operands[0]), f.as_object(node.operands[1])
            position = f.constant(0) if node.operands[1].types == types.NIL else tables.position_of(table, key)
            f.guard(position.differs(tables.LOST))
            self._iterators[node] = _Iterator((table,), (position, key))
        elif operation is ops.ITERATED:
            f.forms[node] = self._iterators[node.operands[0]].item[node.detail_as(int)]
        else:
            rule = RULES.get(operation)
            form = f.by_stub() if rule is None else rule(f, node, *node.operands)
            if form is not None:
                f.forms[node] = form
                if isinstance(form, Value) and not node.types & types.NUMBER and operation is not ops.UNPACK:
                    form.may_be_box = False

    def _go_to(self, target: ir.Block) -> Block:
        self._arrivals.setdefault(target, []).append(self.f.facts)
        return self._blocks[target]

    def _branch(self, block: ir.Block, flag: Value) -> None:
        self.f.branch(flag, self._go_to(block.targets[0]), self._go_to(block.targets[1]))

    def _end(self, block: ir.Block, last: Node, carried: list[Value]) -> None:
        f, operation = self.f, last.operation
        if operation is ops.JUMP:
            (target,) = block.targets
            forms = map(self._argument, target.parameters, last.operands)
            arguments = [part for form in forms for part in parts_of(form)]
            is_first = block not in f.graph.loops.get(target, ())
            f.jump(self._go_to(target), *arguments, *self._iterator_state(target, is_first))
        elif operation is ops.BRANCH:
            self._branch(block, f.as_flag(last.operands[0]))
        elif operation is ops.RETURN:
            f.give(f.as_object(last.operands[0]))
        elif operation is ops.DEOPTIMISE:
            f.guard(f.constant(0, FLAG))
            f.give(f.constant(0, OBJECT))
        elif operation is ops.ITERATE_RANGE:
            self._iterate_range(block, last.operands[0], *carried)
        else:
            self._iterate_entries(block, self._iterators[last.operands[0]], *carried)

    def _iterate_range(self, block: ir.Block, node: Node, index: Value) -> None:
        iterator = self._iterators[node]
        limit, step = iterator.bounds
        iterator.item, iterator.advanced = (index,), (index + step,)
        self._branch(block, index <= limit if node.detail else index >= limit)

    def _iterate_entries(self, block: ir.Block, iterator: _Iterator, position: Value, key: Value) -> None:
        f, inside = self.f, Block()
        (table,) = iterator.bounds
        position = tables.next_position(table, position, key)
        f.guard(position.differs(tables.LOST))
        f.branch(position.differs(tables.FINISHED), inside, self._go_to(block.targets[1]))
        f.start(inside)
        f.facts = f.facts.copy()
        slot = tables.slot_at(table, position)
        key = f.made(tables.key_at(f.segment, position, slot))
        iterator.item, iterator.advanced = (key, slot[CONTENT]), (position, key)
        f.jump(self._go_to(block.targets[0]))
