"""Removes what is already known: guards that cannot fail, and operations that have been done before.

What has been computed is carried forward along the graph. A write forgets the reads that it may change.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.details import Bounds, Inheritance, Pieces
from moonlet.jit.inference import infer, is_redundant
from moonlet.jit.ir import Block, Graph, Node, constant, resolved, unguarded
from moonlet.jit.types import BOOLEAN, FLOAT, NIL, NUMBER, STRING, TABLE
from moonlet.runtime.values import TRUE

TYPE_CHECKING = False
if TYPE_CHECKING:
    # An operation, its detail and its operands.
    Key = tuple[ops.Operation, object, *tuple[Node, ...]]
    Known = dict[Key, Node]

_EXACT_IN_A_FLOAT = 2**53
_ON_NUMBERS = frozenset(
    (ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.LESS, ops.LESS_EQUAL, ops.EQUAL, ops.EQUAL_PRIMITIVE)
)
# The read that gives back what a write stored.
_READ_AFTER = {
    ops.SET_FIELD: ops.GET_FIELD,
    ops.ADD_FIELD: ops.GET_FIELD,
    ops.SET_ELEMENT: ops.GET_ELEMENT,
    ops.SET_METATABLE: ops.METATABLE,
    ops.SET_UPVALUE: ops.GET_UPVALUE,
    ops.SET_OWN_UPVALUE: ops.GET_UPVALUE,
}
# After one of these, its operand is known to be a table.
_ON_TABLES = frozenset((ops.GET_FIELD, ops.FIND_FIELD, ops.LACKS_FIELD, ops.METATABLE, ops.GET_ELEMENT))
_NAMED = frozenset((ops.GET_FIELD, ops.FIND_FIELD, ops.LACKS_FIELD, ops.LACKS_HANDLER, ops.SET_FIELD, ops.ADD_FIELD))


def remove_redundancy(graph: Graph) -> None:
    known_after: dict[Block, tuple[Known, Known]] = {}
    for block in graph.blocks:
        earlier = [known_after[each] for each in block.predecessors if each in known_after]
        lasting, reads = (_in_all(list(tables)) for tables in zip(*earlier, strict=True)) if earlier else ({}, {})
        for member in graph.loops.get(block, ()):
            for node in member.nodes:
                if node.operation.writes and reads:
                    reads = _after_write(reads, node)
        kept = []
        for node in block.nodes:
            operation = node.operation
            node.operands = [each if each.replacement is None else resolved(each) for each in node.operands]
            if operation.writes:
                reads = _after_write(reads, node)
                if operation in _READ_AFTER:
                    reads[_key(_READ_AFTER[operation], node.detail, node.operands[:-1])] = node.operands[-1]
            elif node is not block.nodes[-1]:
                # Testing again is quicker than storing the outcome of a test and branching on that.
                is_branched_on = block.nodes[-1].operation is ops.BRANCH and block.nodes[-1].operands[0] is node
                node.replacement = _simplified(node) or (None if is_branched_on else _done_before(node, lasting, reads))
                if node.replacement is not None:
                    continue
                if operation in _ON_TABLES:
                    is_table = lasting.setdefault(_key(ops.HAS_TYPE, "table", node.operands[:1]), node) is not node
                    if operation is ops.GET_FIELD and (is_table or node.operands[0].types == TABLE):
                        node.operation = ops.GET_TABLE_FIELD
            kept.append(node)
        block.nodes = kept
        known_after[block] = lasting, reads


def _in_all(tables: list[Known]) -> Known:
    common = tables[0].copy()
    for table in tables[1:]:
        common = {key: node for key, node in common.items() if table.get(key) is node}
    return common


def _key(operation: ops.Operation, detail: object, operands: list[Node]) -> Key:
    return operation, detail, *map(unguarded, operands)


def _done_before(node: Node, lasting: Known, reads: Known) -> Node | None:
    if node.operation.is_fresh:
        if node.operation is ops.NEW_TABLE:
            reads[ops.METATABLE, None, node] = constant(None)
        elif node.operation is ops.NEW_UPVALUE:
            reads[ops.GET_UPVALUE, None, node] = node.operands[0]
        return None
    known = reads if node.operation.reads else lasting
    earlier = known.setdefault(_key(node.operation, node.detail, node.operands), node)
    return None if earlier is node else earlier


def _after_write(reads: Known, write: Node) -> Known:
    written = write.operation.writes
    if written == ops.EVERYTHING:
        return {}
    name = write.detail_as(str) if write.operation in _NAMED else None
    return {key: node for key, node in reads.items() if not key[0].reads & written or _is_spared(key, name)}


def _is_spared(key: Key, written_name: str | None) -> bool:
    if written_name is None:
        return False
    operation, detail = key[:2]
    if isinstance(detail, Inheritance):
        return written_name not in (detail.name, "__index")
    return operation in _NAMED and detail != written_name


def _simplified(node: Node) -> Node | None:
    """Return what can stand for `node`; or else note in it what the types of its operands allow."""
    infer(node)
    if is_redundant(node):
        return node.operands[0]
    operation, operands = node.operation, node.operands
    if operation in _ON_NUMBERS:
        if operation is ops.EQUAL and any(operand.is_a(NUMBER | STRING) for operand in operands):
            node.operation, node.snapshot, node.detail = ops.EQUAL_PRIMITIVE, None, None
        for index, (operand, other) in enumerate((operands, operands[::-1])):
            is_small_constant = type(operand.value) is int and abs(operand.value) <= _EXACT_IN_A_FLOAT
            if is_small_constant and other.types == FLOAT:
                operands[index] = constant(float(operand.value))
    elif operation is ops.JOIN:
        pieces = zip(operands, node.detail_as(Pieces).types, strict=True)
        node.detail = Pieces(tuple(STRING if each.is_a(STRING) else kind for each, kind in pieces))
    elif operation is ops.NO_OVERFLOW or operation is ops.BOUNDED:
        bounds, value = node.detail_as(Bounds), operands[0]
        low, high = bounds.low, bounds.high
        if low is not None and high is not None and (value.low >= low or value.high <= high):
            node.detail = Bounds(None, high) if value.low >= low else Bounds(low, None)
    elif operation is ops.SHIFT_RIGHT:
        node.detail = operands[0].low >= 0
    elif operation is ops.WRAP_OR_FAIL and operands[0].is_a(NUMBER):
        node.operation, node.snapshot = ops.WRAP, None
    elif operation is ops.IS_TRUE and not operands[0].types & BOOLEAN:
        node.operation = ops.IS_NOT_NIL
    elif operation is ops.IS_TRUE and operands[0].is_a(BOOLEAN | NIL):
        node.operation, node.operands = ops.SAME, [operands[0], constant(TRUE)]
    elif operation is ops.IS_TRUE and not operands[0].types & NIL:
        node.operation = ops.IS_NOT_FALSE
    elif operation is ops.SAME and operands[0].is_constant():
        if operands[1].is_constant():
            return constant(operands[0].value is operands[1].value)
        operands.reverse()
    elif operation is ops.CHECK and operands[0].is_constant() and operands[0].value is node.detail:
        return operands[0]
    return None
