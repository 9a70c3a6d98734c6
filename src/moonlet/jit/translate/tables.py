"""Indexing and constructors."""

from __future__ import annotations

from moonlet.interpreter import feedback
from moonlet.interpreter.feedback import (
    APPEND,
    IN_ARRAY,
    METATABLE,
    NIL,
    NO_SLOT,
    NON_NUMBER_KEY,
    NOT_INHERITED,
    ODD_CHAIN,
    OTHER,
    OWN,
    PAST_ARRAY,
)
from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.details import Bounds, Inheritance, Shape
from moonlet.jit.ir import Node
from moonlet.jit.translate.builder import Builder
from moonlet.jit.translate.expressions import check_lacks_handler
from moonlet.jit.translate.results import as_tuple
from moonlet.runtime.limits.sizes import SLOT_SIZE, TABLE_SIZE

_KEY_KINDS = IN_ARRAY | PAST_ARRAY | APPEND | NON_NUMBER_KEY
_POSITIVE = Bounds(1, None)
_MAX_UNMADE_ENTRIES = 50


def _seen(b: Builder) -> int:
    return b.seen() if b.unit.has_plain_tables else OTHER


def get_field(b: Builder, table: Node, key: Node, is_method: bool = False) -> Node:
    """The key is a constant string in the instruction, so the feedback is that of a field."""
    seen, name = _seen(b), key.value
    depths = seen // feedback.FIRST_DEPTH
    is_plain_chain = not seen & (NOT_INHERITED | ODD_CHAIN) and depths.bit_count() == 1
    if seen & feedback.STRING:
        if seen & (OTHER | OWN | NIL) or not is_plain_chain:
            return b.emit(ops.INDEX, table, key)
        b.guard(table, types.STRING)
        strings = b.routine.realm.string_metatable if b.unit.metatables_are_stable else None
        metatable = b.emit(ops.STRING_METATABLE, b.function) if strings is None else b.constant(strings)
        return _class_field(b, metatable, name, depths.bit_length())
    if seen & OTHER:
        return b.emit(ops.INDEX, table, key)
    if is_method and is_plain_chain and not seen & OWN:
        b.check(b.emit(ops.LACKS_FIELD, table, detail=name))
        return _class_field(b, b.emit(ops.METATABLE, table), name, depths.bit_length())
    value = b.emit(ops.FIND_FIELD if seen & NO_SLOT else ops.GET_FIELD, table, detail=name)
    if not seen & NIL:
        return b.emit(ops.NOT_NIL, value)
    if not seen & METATABLE:
        return b.emit(ops.FINAL, value, table)
    return b.emit(
        ops.INHERIT, value, table, detail=Inheritance(name, None if seen & ODD_CHAIN else depths.bit_length())
    )


def _class_field(b: Builder, metatable: Node, name: str, depth: int) -> Node:
    """A field of the `depth`th `__index` table. No step depends on a metatable's identity."""
    owner = b.emit(ops.GET_FIELD, metatable, detail="__index")
    for _ in range(depth - 1):
        b.check(b.emit(ops.LACKS_FIELD, owner, detail=name))
        owner = b.emit(ops.GET_FIELD, b.emit(ops.METATABLE, owner), detail="__index")
    return b.emit(ops.NOT_NIL, b.emit(ops.GET_FIELD, owner, detail=name))


def get_index(b: Builder, table: Node, key: Node) -> Node:
    seen = _seen(b)
    if seen & OTHER:
        return b.emit(ops.INDEX, table, key)
    kinds = seen & _KEY_KINDS or IN_ARRAY
    if kinds == IN_ARRAY:
        value = b.emit(ops.GET_ELEMENT, table, b.emit(ops.BOUNDED, key, detail=_POSITIVE))
    elif not kinds & IN_ARRAY and not seen & NIL:
        value = b.emit(ops.GET_KEY, table, key)
    elif kinds == NON_NUMBER_KEY:
        value = b.emit(ops.FIND_KEY, table, b.guard(key, types.ANY & ~types.NUMBER))
    elif not kinds & NON_NUMBER_KEY:
        value = b.emit(ops.FIND_INTEGER, table, key)
    else:
        value = b.emit(ops.RAW_GET, b.guard(table, types.TABLE), key)
    if seen & METATABLE:
        return b.emit(ops.INDEX_IF_NIL, value, table, key)
    return b.emit(ops.FINAL, value, table) if seen & NIL else b.emit(ops.NOT_NIL, value)


def set_field(b: Builder, table: Node, key: Node, value: Node) -> None:
    seen, name = _seen(b), key.value
    if seen & OTHER:
        b.emit(ops.STORE, table, key, value)
        return
    if not seen & NIL:
        b.emit(ops.NOT_NIL, b.emit(ops.GET_FIELD, table, detail=name))
    else:
        check_lacks_handler(b, table, "__newindex", seen)
        if seen & NO_SLOT:
            b.allocate(SLOT_SIZE)
        elif b.unit.counts_memory:
            b.emit(ops.GET_FIELD, table, detail=name)
    b.emit(ops.ADD_FIELD if seen & NO_SLOT else ops.SET_FIELD, table, value, detail=name)


def set_index(b: Builder, table: Node, key: Node, value: Node, pops: bool) -> None:
    seen = _seen(b)
    if seen & OTHER:
        b.emit(ops.STORE, table, key, value)
        return
    check_lacks_handler(b, table, "__newindex", seen)
    kinds = seen & _KEY_KINDS or IN_ARRAY
    if pops:
        b.emit(ops.RAW_CLEAR, table, key)
    elif kinds == IN_ARRAY:
        b.emit(ops.SET_ELEMENT, table, b.emit(ops.BOUNDED, key, detail=_POSITIVE), value)
    else:
        b.allocate(SLOT_SIZE)
        if kinds == NON_NUMBER_KEY and not seen & NIL:
            key = b.guard(key, types.ANY & ~(types.NUMBER | types.NIL))
            b.emit(ops.SET_KEY, table, key, b.emit(ops.NOT_NIL, value))
        elif not kinds & NON_NUMBER_KEY:
            b.emit(ops.SET_INTEGER, table, b.guard(key, types.INTEGER), value, detail=kinds)
        else:
            b.emit(ops.RAW_SET, table, key, value)


def new_table(b: Builder, array_size: int, hash_size: int) -> Node:
    """The table is made when it is first used, with all the entries that it has been given by then."""
    if not b.unit.has_plain_tables or array_size + hash_size > 4 * _MAX_UNMADE_ENTRIES:
        b.allocate(0)
        return b.emit(ops.MAKE_TABLE, detail=Shape(array_size, hash_size))
    b.allocate(TABLE_SIZE + SLOT_SIZE * (array_size + hash_size))
    return Node(ops.UNMADE_TABLE, [], Shape(array_size, hash_size))


def _unmade(b: Builder, register: int) -> Node | None:
    table = b.path.values[register]
    return table if table.operation is ops.UNMADE_TABLE and len(table.operands) < _MAX_UNMADE_ENTRIES else None


def add_to_unmade(b: Builder, register: int, name: str, value: Node) -> bool:
    table = _unmade(b, register)
    if table is None or name in (shape := table.detail_as(Shape)).names:
        return False
    names = shape.names
    if len(names) >= shape.hash_size:
        b.allocate(SLOT_SIZE)
    operands = [*table.operands[: len(names)], value, *table.operands[len(names) :]]
    b.path.values[register] = Node(ops.UNMADE_TABLE, operands, Shape(shape.array_size, shape.hash_size, (*names, name)))
    return True


def set_list(b: Builder, register: int, start: int, values: list[Node], rest: Node | None) -> None:
    table = _unmade(b, register)
    if table is not None and rest is None and start == len(table.operands) - len(table.detail_as(Shape).names) + 1:
        b.path.values[register] = Node(ops.UNMADE_TABLE, [*table.operands, *values], table.detail)
    elif table is not None and rest is not None and start == 1 and table.detail == Shape(len(values), 0):
        if b.unit.counts_memory:
            b.emit(ops.ALLOCATE_ITEMS, rest)
        b.path.values[register] = b.emit(ops.NEW_LIST, *values, rest, detail=True)
    else:
        b.emit(ops.SET_LIST, b.read(register), as_tuple(b, values, rest), detail=start)
