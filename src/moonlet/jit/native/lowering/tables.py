"""Tables."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.details import Inheritance, Shape
from moonlet.jit.ir import Node
from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import CONTENT
from moonlet.jit.native.low import FLAG, INTEGER, Field, Value
from moonlet.jit.native.lowering.function import Function, is_object, is_of_kind, lowers
from moonlet.jit.native.structures import (
    CLOSURE_ROUTINE,
    REALM_STRING_METATABLE,
    ROUTINE_REALM,
    TABLE_ARRAY,
    TABLE_HASH,
    TABLE_META,
)
from moonlet.jit.native.subroutines import dicts, tables
from moonlet.jit.native.subroutines.dicts import is_found, value_in
from moonlet.jit.native.subroutines.numbers import integer_in
from moonlet.jit.native.subroutines.references import is_a, is_nil, store_object
from moonlet.jit.native.subroutines.tables import name
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Closure, LightUserdata

_CONTAINERS = types.TABLE | types.OBJECT


def _part(table: Value, field: Field) -> Value:
    part = table[field]
    part.may_be_box = False
    return part


def _entries(f: Function, table: Node) -> Value:
    return _part(f.as_table(table), TABLE_HASH)


def _new_cache(f: Function) -> Value:
    return layouts.address_in(f, bytearray(dicts.CACHE_SIZE))


def _find_field(f: Function, table: Node, text: str) -> Value:
    return dicts.find_field(_entries(f, table), name(f, text), _new_cache(f))


def _assign_entry(f: Function, entries: Value, slot: Value, value: Node) -> None:
    if value.types & _CONTAINERS and is_object(f.form(value)):
        dicts.will_hold(entries, f.as_object(value))
    f.assign(slot, value)


def _slot_to_assign(f: Function, entries: Value, key: Value, found: Value) -> Value:
    """A store comes straight after the checks of its table, so it can fail back to their snapshot."""
    assert f.node.snapshot is not None
    slot = dicts.slot_to_assign(entries, key, found)
    f.guard(slot.differs(0))
    return slot


def _key(f: Function, node: Node) -> Value:
    key = f.as_object(node)
    if node.types & types.OBJECT and f.class_of(node) in (None, LightUserdata):
        f.guard(~is_a(key, LightUserdata))
    return key


@lowers(ops.NEW_TABLE)
def _new_table(f: Function, node: Node, *values: Node) -> Value:
    shape = node.detail_as(Shape)
    template, items = dict.fromkeys(shape.names), values[len(shape.names) :]
    size = max(shape.array_size, len(items))
    table = f.made(tables.new_table(f.segment, f.refer_to(template), -1 if shape.hash_size and not size else size))
    f.facts.classes[node] = Table
    entries = _part(table, TABLE_HASH)
    keys = entries[layouts.DICT_KEYS]
    for index, value in enumerate(values[: len(shape.names)]):
        slot = f.facts.slots[node, shape.names[index]] = keys + layouts.entry_offset(template, index)
        if value.types != types.NIL:
            _assign_entry(f, entries, slot, value)
    for key, value in enumerate(items, 1):
        f.assign(tables.element(_part(table, TABLE_ARRAY), f.constant(key)), value)
    return table


@lowers(ops.METATABLE)
def _metatable(f: Function, node: Node, table: Node) -> Value:
    return f.as_table(table)[TABLE_META]


@lowers(ops.STRING_METATABLE)
def _string_metatable(f: Function, node: Node, closure: Node) -> Value:
    return f.as_instance(closure, Closure)[CLOSURE_ROUTINE][ROUTINE_REALM][REALM_STRING_METATABLE]


@lowers(ops.SET_METATABLE)
def _set_metatable(f: Function, node: Node, table: Node, metatable: Node) -> None:
    store_object(f.segment, f.as_table(table) + TABLE_META.offset, f.as_table(metatable))


@lowers(ops.FINAL)
def _final(f: Function, node: Node, value: Node, table: Node) -> None:
    if is_object(f.form(value)):
        f.guard(~is_nil(f.as_object(value)) | is_nil(f.as_table(table)[TABLE_META]))


@lowers(ops.LACKS_HANDLER)
def _lacks_handler(f: Function, node: Node, table: Node) -> Value:
    return tables.lacks_handler(f.as_table(table), name(f, node.detail_as(str)))


@lowers(ops.IS_PLAIN_LIST)
def _is_plain_list(f: Function, node: Node, a: Node) -> Value:
    table = f.as_table(a)
    return tables.lacks_handler(table, name(f, "__len")) & tables.lacks_handler(table, name(f, "__newindex"))


@lowers(ops.ENDS_LIST)
def _ends_list(f: Function, node: Node, a: Node, key: Node) -> Value | None:
    table = f.as_table(a)
    return f.either(
        is_nil(table[TABLE_META]),
        lambda: f.constant(1, FLAG),
        lambda: is_nil(_decided(f, tables.inherited(table, f.as_object(key)))),
    )


def _decided(f: Function, value: Value) -> Value:
    f.guard(value.differs(0))
    return value


@lowers(ops.LACKS_FIELD)
def _lacks_field(f: Function, node: Node, table: Node) -> Value:
    return ~is_found(dicts.find_name(_entries(f, table), name(f, node.detail_as(str))))


@lowers(ops.GET_FIELD, ops.GET_TABLE_FIELD)
def _get_field(f: Function, node: Node, table: Node) -> Value:
    if (table, node.detail) not in f.facts.slots:
        slot = f.facts.slots[table, node.detail] = _find_field(f, table, node.detail_as(str))
        f.guard(is_found(slot))
    return f.facts.slots[table, node.detail][CONTENT]


@lowers(ops.FIND_FIELD)
def _field_or_nil(f: Function, node: Node, table: Node) -> Value:
    slot = f.facts.slots.get((table, node.detail))
    return value_in(_find_field(f, table, node.detail_as(str))) if slot is None else slot[CONTENT]


@lowers(ops.INHERIT)
def _inherit(f: Function, node: Node, a: Node, table: Node) -> Value | None:
    value, subject, key = f.as_object(a), f.as_table(table), name(f, node.detail_as(Inheritance).name)
    return f.either(
        is_nil(value), lambda: _decided(f, tables.inherited_field(subject, key, _new_cache(f))), lambda: value, None
    )


@lowers(ops.SET_FIELD, ops.ADD_FIELD)
def _set_field(f: Function, node: Node, table: Node, value: Node) -> None:
    slot, entries, key = f.facts.slots.get((table, node.detail)), _entries(f, table), name(f, node.detail_as(str))
    if slot is None:
        is_new = node.operation is ops.ADD_FIELD
        found = dicts.find_name(entries, key) if is_new else _find_field(f, table, node.detail_as(str))
        slot = _slot_to_assign(f, entries, key, found)
        f.facts.slots[table, node.detail] = slot
    _assign_entry(f, entries, slot, value)


def _element(f: Function, table: Node, key: Node) -> Value:
    if (table, key) not in f.facts.slots:
        array, index = _part(f.as_table(table), TABLE_ARRAY), f.as_integer(key)
        f.guard(tables.is_in_array(array, index))
        f.facts.slots[table, key] = tables.element(array, index)
    return f.facts.slots[table, key]


@lowers(ops.GET_ELEMENT)
def _get_element(f: Function, node: Node, table: Node, key: Node) -> Value:
    return _element(f, table, key)[CONTENT]


@lowers(ops.SET_ELEMENT)
def _set_element(f: Function, node: Node, table: Node, key: Node, value: Node) -> None:
    f.assign(_element(f, table, key), value)


@lowers(ops.FIND_INTEGER)
def _find_integer(f: Function, node: Node, table: Node, key: Node) -> Value:
    return tables.get_integer(f.as_table(table), f.as_integer(key))


@lowers(ops.SET_INTEGER)
def _set_integer(f: Function, node: Node, a: Node, key: Node, value: Node) -> None:
    table, may_be_nil = f.as_table(a), value.types & types.NIL and is_object(f.form(value))
    is_value = ~is_nil(f.as_object(value)) if may_be_nil else f.constant(1, FLAG)
    slot = tables.integer_slot(f.segment, table, f.as_integer(key), is_value)

    def assign() -> None:
        if value.types & _CONTAINERS and is_object(f.form(value)):
            tables.will_hold_under(table, f.as_integer(key), f.as_object(value))
        f.assign(slot, value)

    f.either(slot.differs(0), assign, f.by_stub)


def _find_in_dict(f: Function, table: Node, key: Node) -> Value:
    if is_of_kind(f.form(key), INTEGER):
        return dicts.find_integer(_entries(f, table), f.as_integer(key))
    return dicts.find_key(_entries(f, table), _key(f, key))


@lowers(ops.GET_KEY)
def _get_key(f: Function, node: Node, table: Node, key: Node) -> Value:
    slot = _find_in_dict(f, table, key)
    f.guard(is_found(slot))
    return slot[CONTENT]


@lowers(ops.FIND_KEY)
def _find_key(f: Function, node: Node, table: Node, key: Node) -> Value:
    return value_in(_find_in_dict(f, table, key))


@lowers(ops.SET_KEY)
def _set_key(f: Function, node: Node, table: Node, key: Node, value: Node) -> None:
    found, entries = _find_in_dict(f, table, key), _entries(f, table)
    slot = _slot_to_assign(f, entries, f.as_object(key), found)
    _assign_entry(f, entries, slot, value)


@lowers(ops.RAW_GET)
def _raw_get(f: Function, node: Node, a: Node, key: Node) -> Value | None:
    table = f.as_table(a)
    if is_of_kind(f.form(key), INTEGER):
        return tables.get_integer(table, f.as_integer(key))
    boxed = f.as_object(key)
    return f.either(~is_a(boxed, LightUserdata), lambda: value_in(tables.find_any(table, boxed)), f.by_stub)


@lowers(ops.RAW_CLEAR)
def _raw_clear(f: Function, node: Node, table: Node, key: Node) -> None:
    if is_of_kind(f.form(key), INTEGER):
        is_cleared = tables.clear_integer(f.segment, f.as_table(table), f.as_integer(key))
    else:
        is_cleared = tables.clear_key(f.segment, f.as_table(table), f.as_object(key))
    f.either(is_cleared, lambda: None, f.by_stub)


@lowers(ops.TABLE_LENGTH)
def _table_length(f: Function, node: Node, table: Node) -> Value | None:
    length = tables.border(f.as_table(table))
    return f.either(length >= 0, lambda: length, lambda: integer_in(f.by_stub()))


@lowers(ops.INDEX)
def _index(f: Function, node: Node, subject: Node, key: Node) -> Value | None:
    value = tables.plain_index(f.as_object(subject), f.as_object(key))
    return f.either(value.differs(0), lambda: value, f.by_stub, None)


@lowers(ops.INDEX_IF_NIL)
def _index_if_nil(f: Function, node: Node, a: Node, table: Node, key: Node) -> Value | None:
    def inherit() -> Value | None:
        inherited = tables.plain_index(f.as_object(table), f.as_object(key))
        return f.either(inherited.differs(0), lambda: inherited, f.by_stub, None)

    value = f.as_object(a)
    return f.either(is_nil(value), inherit, lambda: value, None)


@lowers(ops.STORE, ops.RAW_SET)
def _store(f: Function, node: Node, subject: Node, key: Node, value: Node) -> None:
    table, boxed = f.as_object(subject), f.as_object(value)
    slot = tables.slot_to_replace(table, f.as_object(key), boxed)
    f.either(slot.differs(0), lambda: store_object(f.segment, slot, boxed), f.by_stub, None)
