"""The Lua values that stand for the host's functions and objects, in a snapshot.

What scripts may do with an object is the host's to say, so none of that is saved. See late_binding.py.
"""

from __future__ import annotations

from types import FunctionType
from typing import TYPE_CHECKING

from moonlet.embed import late_binding
from moonlet.embed.attributes import READ_ATTRIBUTE, WRITE_ATTRIBUTE
from moonlet.embed.errors import LuaError
from moonlet.embed.objects import PLACE
from moonlet.embed.sharing import Traversal
from moonlet.embed.snapshots.data import Datum, check_keys_to_save, check_python_key, datum_for, value_of
from moonlet.embed.snapshots.fields import GREATEST_COUNT, require
from moonlet.embed.snapshots.graph import Schema
from moonlet.embed.snapshots.names import Named, field_as_text, is_named, named_container, text_as_field
from moonlet.embed.supplies import PythonModule, RestoredModule
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Native, Userdata, Value
from moonlet.stdlib.restarting import Count

if TYPE_CHECKING:
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

schema = Schema()

_ATTRIBUTE_ACCESS = (READ_ATTRIBUTE, WRITE_ATTRIBUTE)
_GUEST_SIZE = 160


def describe_function(writer: Writer, native: Native) -> Description:
    if native.routine is late_binding.METAMETHOD:
        return "metamethod", (native.payload,)
    target, decoder = native.payload.target, writer.lua._decoder
    if decoder is not None and native is decoder._value:
        return "decoder", ()
    if isinstance(target, PythonModule):
        return "Python module", (datum_for(writer, target.module),)
    if type(target) is Traversal:
        return _describe_traversal(writer, target)
    if type(target) is FunctionType and (place := vars(target).get(PLACE)) is not None:
        return "method", (*map(text_as_field, place),)
    if (event := _events(writer).get(id(native))) is not None and not is_named(writer, target):
        return "metamethod", (event,)
    return "host function", (Named(target),)


def _describe_traversal(writer: Writer, traversal: Traversal) -> Description:
    keys = traversal.keys
    if type(keys) is list and not writer.is_fork:
        check_keys_to_save(keys, "a traversal of a dict")
    saved_keys = datum_for(writer, keys) if type(keys) is list else len(keys)
    return "traversal", (named_container(writer, traversal.container), saved_keys, traversal.position)


def _events(writer: Writer) -> dict[int, str]:
    """By id, the metamethods of the host's objects. A fork can share those that the host wrote."""
    memo = writer.memos["events"]
    if not memo:
        for metatable, is_of_sharing in writer.lua._conversion.guests.metatables.items():
            for event, handler in raw_items(metatable):
                is_own = is_of_sharing or (type(handler) is Native and handler.routine in _ATTRIBUTE_ACCESS)
                if event != "__gc" and (is_own or not writer.is_fork):
                    memo[id(handler)] = event
    return memo


@schema.fills("host function", Native, _GUEST_SIZE)
def _fill_function(native: Native, reader: Reader, function: Named) -> None:
    if not callable(function.target):
        raise function.mismatch("a function")
    guests = reader.lua._conversion.guests
    guest = guests.adopt(native, function.target)
    if not reader.is_fork:
        guests.late_binding().note_function(guest)


@schema.fills("method", Native, 3 * _GUEST_SIZE)
def _fill_method(native: Native, reader: Reader, class_name: str, name: str) -> None:
    place = field_as_text(reader, class_name), field_as_text(reader, name)
    reader.lua._conversion.guests.late_binding().await_method(native, *place)


@schema.fills("metamethod", Native)
def _fill_metamethod(native: Native, event: str) -> None:
    require(event != "__gc", "it is a finalizer")
    Native.__init__(native, late_binding.METAMETHOD, None, event)


@schema.fills("decoder", Native)
def _fill_decoder(native: Native, reader: Reader) -> None:
    if (decoder := reader.lua._decoder) is None:
        raise LuaError("the snapshot has the host's decoder: restore it with decoder=")
    Native.__init__(native, decoder._value.routine, None, decoder._value.payload)
    native.payload.value = decoder._value = native


@schema.fills("Python module", Native, 2 * _GUEST_SIZE)
def _fill_module(native: Native, reader: Reader, module: Datum) -> None:
    guests = reader.lua._conversion.guests
    guest = guests.adopt(native, loader := RestoredModule(reader.host, value_of(reader, module)))
    if not reader.is_fork and callable(loader.module):
        guests.late_binding().note_function(guest)


@schema.fills("traversal", Native, _GUEST_SIZE)
def _fill_traversal(native: Native, reader: Reader, container: Named, keys: object, position: Count) -> None:
    """`keys` are those of a dict, or the length of a list."""
    require(type(keys) is Datum or (type(keys) is int and 0 <= keys < GREATEST_COUNT))
    listed = value_of(reader, keys) if type(keys) is Datum else range(1, keys + 1)  # type: ignore[operator]
    require(type(listed) in (list, range))
    if type(listed) is list and not reader.is_fork and keys not in reader.memos["traversed"]:
        reader.memos["traversed"][keys] = True
        for key in listed:
            check_python_key(reader, key)
    guests = reader.lua._conversion.guests
    guests.adopt(native, guests.sharing.traversal(container.shared_container(), listed, position))


def describe_object(writer: Writer, userdata: Userdata) -> Description:
    guests, metatable, target = writer.lua._conversion.guests, userdata.metatable, userdata.payload.target
    if guests.metatables.get(metatable):
        return "shared container", (named_container(writer, target), userdata.user_value)
    is_exposed = metatable in guests.metatables
    return "host object", (Named(target), userdata.user_value, is_exposed, None if is_exposed else metatable)


@schema.fills("shared container", Userdata, _GUEST_SIZE)
def _fill_container(userdata: Userdata, reader: Reader, container: Named, user_value: Value) -> None:
    reader.lua._conversion.guests.sharing.adopt(userdata, container.shared_container())
    userdata.user_value = user_value


@schema.fills("host object", Userdata, _GUEST_SIZE)
def _fill_object(
    userdata: Userdata, reader: Reader, named: Named, user_value: Value, is_exposed: bool, metatable: Table | None
) -> None:
    guests = reader.lua._conversion.guests
    guests.adopt(userdata, named.target)
    userdata.metatable, userdata.user_value = metatable, user_value
    if is_exposed:
        guests.late_binding().await_class(userdata)
