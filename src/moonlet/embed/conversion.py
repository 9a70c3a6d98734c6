"""How values cross between Python and Lua. Nothing here recurses, and all of it is charged."""

from __future__ import annotations

import codecs
from typing import TYPE_CHECKING, Any

from moonlet.embed import handles
from moonlet.embed.callbacks import Guest
from moonlet.embed.copying import DICT
from moonlet.embed.encodings import extends_ascii
from moonlet.embed.host import Handle
from moonlet.embed.numpy_scalars import from_numpy
from moonlet.embed.objects import Guests, check_own_class
from moonlet.embed.plain import plain_size, whole_as_int
from moonlet.embed.stand_ins import CONTAINERS, ExactDict, ExactList, StandIns
from moonlet.embed.wrappers import Shared, Styled
from moonlet.numeric import doubles
from moonlet.numeric.arithmetic import MIN_INTEGER
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SHORT_STRING_SIZE, SLOT_SIZE, STRING_SIZE, TABLE_SIZE
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Boolean, Closure, LightUserdata, Native, Results, Thread, Value
from moonlet.stdlib.modules.markers import ARRAY, NULL

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from moonlet.embed.host import Host
    from moonlet.embed.stand_ins import Made

# Small tables are paid for together, and lists of values this short are free.
_ENTRIES_PER_PAYMENT = 256
_FREE_VALUES = 8
_KEYS_REMEMBERED = 1024
_MARKS: dict[type, str] = {ExactList: ARRAY, ExactDict: DICT}


class Conversion:
    """The converter of `Lua`. Without an `encoding`, strings come out as bytes and `str` goes in as UTF-8."""

    def __init__(self, host: Host, encoding: str | None) -> None:
        self._host = host
        self._state = host.state
        self.encoding = codecs.lookup(encoding or "utf-8").name
        if self.encoding != "utf-8" and not extends_ascii(self.encoding):
            raise ValueError(
                f"the encoding must agree with ASCII, with no byte order mark or shift state, and {encoding} does not"
            )
        self.plain_text: type | None = None if encoding is None else str
        self._plain_bits, self._plain_float = host.plain_bits, host.plain_float
        self.guests = Guests(host)
        self.stand_ins = StandIns(self.guests)
        self.marking_metatables: dict[str, Table] = {}
        # What the typed functions that are now running hold. They may nest, or await together.
        self.size_of_typed_arguments = 0
        # The `plain_size` of the keys met so far. Records repeat theirs, and a look here is quicker than a call.
        self._key_sizes: dict[str, int] = {}
        # For each conversion under way, its tables by the id of their source. The memory limit must see them.
        self._under_way: list[dict[int, Table]] = []
        host.state.collector.host_roots.append(self._roots)

    def _roots(self) -> Iterator[Value]:
        yield from self.marking_metatables.values()
        for tables in self._under_way:
            yield from tables.values()

    def add(self, kind: type, convert: Callable[[Any], object]) -> None:
        check_own_class(kind, "given a conversion")
        if not callable(convert):
            raise TypeError(f"a conversion must be callable, not {type(convert).__name__}")
        self.stand_ins.conversions[kind] = convert

    def encode(self, text: str) -> str:
        return text.encode(self.encoding, "backslashreplace").decode("latin-1")

    def describe(self, text: str) -> str:
        return text.encode("latin-1").decode(self.encoding, "backslashreplace")

    def to_bytes(self, text: str | bytes | bytearray) -> bytes:
        return text.encode(self.encoding, "surrogateescape") if isinstance(text, str) else bytes(text)

    def to_python(self, value: Value) -> Any:
        kind = type(value)
        if kind is int or kind is self._plain_float or value is None:
            return value
        if kind is Boolean:
            return value is TRUE
        if kind is str:
            if self.plain_text and value.isascii():
                return value
            # The copy is the host's, but brings the next measure on, which counts those that callbacks hold.
            self._state.memory.credit -= len(value)
            self._state.charge(len(value) // BYTES_PER_STEP)
            data = value.encode("latin-1")
            return data.decode(self.encoding, "surrogateescape") if self.plain_text else data
        if isinstance(value, Table):
            return handles.Table(self._host, value)
        if kind is float:
            return whole_as_int(value)
        if kind is Closure:
            return handles.Function(self._host, value)
        if kind is Thread:
            return handles.Coroutine(self._host, value)
        if kind is LightUserdata:
            return handles.LightUserdata(value.address)
        if type(value.payload) is Guest:
            return value.payload.target
        return (handles.Function if kind is Native else handles.Userdata)(self._host, value)

    def arguments_to_python(self, arguments: Sequence[Value]) -> Sequence[Any]:
        if len(arguments) <= _FREE_VALUES:
            return [*map(self.to_python, arguments)]
        # A script can repeat one long string a million times, for the price of a reference each.
        copies: dict[int, Any] = {}
        converted: list[Any] = []
        for start in range(0, len(arguments), _ENTRIES_PER_PAYMENT):
            batch = arguments[start : start + _ENTRIES_PER_PAYMENT]
            self._state.charge(len(batch))
            for value in batch:
                if type(value) is int or type(value) is self._plain_float:
                    converted.append(value)
                    continue
                if id(value) not in copies:
                    copies[id(value)] = self.to_python(value)
                converted.append(copies[id(value)])
        return converted

    def results_to_python(self, results: Results) -> Any:
        if type(results) is not tuple:
            return self.to_python(results)
        if 1 < len(results) <= _FREE_VALUES:
            for value in results:
                kind = type(value)
                if not (kind is int or kind is self._plain_float or (kind is self.plain_text and value.isascii())):
                    break
            else:
                return results
        if len(results) > 1:
            return tuple(self.arguments_to_python(results))
        return self.to_python(results[0]) if results else None

    def to_lua(self, value: Any) -> Value:
        if (size := plain_size(value, self._plain_bits)) is not None:
            self._state.memory.credit -= size
            return value
        if self.is_container(value) or type(value) is Styled or self.stand_ins.conversions:
            return self.arguments_to_lua((value,))[0]
        return self._single_value(value)

    def results_to_lua(self, returned: Any) -> Results:
        return tuple(self.arguments_to_lua(returned)) if type(returned) is tuple else self.to_lua(returned)

    def arguments_to_lua(self, arguments: Sequence[Any]) -> Sequence[Value]:
        """Convert them together, so that what they share stays shared."""
        tables: dict[int, Table] = {}
        self._under_way.append(tables)
        try:
            return self._copy(arguments, tables)
        finally:
            self._under_way.pop()

    def _copy(self, arguments: Sequence[Any], tables: dict[int, Table]) -> list[Value]:
        """One loop, because records are what most hosts pass on every call."""
        state = self._state
        make_table, key_sizes, plain_bits = state.make_table, self._key_sizes, self._plain_bits
        converted: list[Value] = [None] * (len(arguments) + 1)
        # It grows as containers are met, and keeps them alive so that their ids stay theirs.
        queue: list[tuple[Any, Any]] = [(arguments, None)]
        made: Made = {}
        unpaid = plain_bytes = 0
        slots: Any
        for source, table in queue:
            is_record = isinstance(source, dict)
            if table is None:
                slots = converted
            else:
                slots = table.array if not is_record else table.hash if type(table) is Table else None
                unpaid += len(source) + 1
                if made and type(source) in _MARKS:
                    table.meta = self._marking_metatable(_MARKS[type(source)])
                if unpaid > _ENTRIES_PER_PAYMENT:
                    state.charge(unpaid, SLOT_SIZE * unpaid)
                    unpaid = 0
            for key, value in source.items() if is_record else enumerate(source, 1):
                if value is None:
                    continue
                if type(value) is not dict and (size := plain_size(value, plain_bits)) is not None:
                    if size:
                        plain_bytes += size
                elif type(value) is bool:
                    value = TRUE if value else FALSE
                elif (
                    type(value) is dict
                    or type(value) is list
                    or self.is_container(value := self.stand_ins.of(value, made))
                ):
                    inner = tables.get(id(value))
                    if inner is None:
                        count = len(value)
                        inner = make_table(0, count) if isinstance(value, dict) else make_table(count, 0)
                        tables[id(value)] = inner
                        queue.append((value, inner))
                    value = inner
                else:
                    value = self._single_value(value)
                if not is_record:
                    slots[key] = value
                elif type(key) is str and slots is not None and (size := key_sizes.get(key) or self._remember(key)):
                    slots[key] = value
                    plain_bytes += size
                else:
                    state.raw_set(table, self._key(key), value)
        state.memory.credit -= plain_bytes + TABLE_SIZE * len(tables)
        if tables:
            state.charge(unpaid, SLOT_SIZE * unpaid)
        del converted[0]
        return converted

    def _marking_metatable(self, mark: str) -> Table:
        """It is protected, because every party in the state gets the same one."""
        if mark not in self.marking_metatables:
            self.marking_metatables[mark] = self._state.new_record({mark: TRUE, "__metatable": "exact"})
        return self.marking_metatables[mark]

    def _remember(self, key: str) -> int | None:
        size = plain_size(key, self._plain_bits)
        if size is not None:
            if len(self._key_sizes) == _KEYS_REMEMBERED:
                self._key_sizes.clear()
            self._key_sizes[key] = size
        return size

    def _key(self, key: Any) -> Value:
        converted = self.to_lua(key)
        handles.check_key(converted)
        return converted

    def is_container(self, value: Any) -> bool:
        return isinstance(value, CONTAINERS) and not self.guests.is_exposed(type(value))

    def _single_value(self, value: Any) -> Value:
        """One that is not a container and needs no stand-in."""
        kind = type(value)
        if kind is bool:
            return TRUE if value else FALSE
        if kind is int:
            return value if value.bit_length() < self._plain_bits else self._large_integer(value)
        if kind is str or kind is bytes or kind is bytearray:
            return self._string(value)
        if isinstance(value, Handle):
            if value._host is not self._host:
                raise ValueError(f"{value!r} belongs to another state")
            return value._value
        if kind is handles.LightUserdata:
            return LightUserdata(value.address)
        if value is None or value is NULL:
            return value
        if kind is Shared:
            if isinstance(value.container, Handle) or self.guests.is_exposed(type(value.container)):
                return self._single_value(value.container)  # It goes by reference anyway.
            return self.guests.sharing.value_for(value.container)
        if not self.guests.is_exposed(kind):
            # A subclass, such as an enumeration, goes as the plain value that it is.
            if isinstance(value, int):
                return self.to_lua(int.__int__(value))
            if isinstance(value, float):
                return float.__float__(value)
            if isinstance(value, (str, bytes, bytearray)):
                return self._string(self.to_bytes(value))
            if (scalar := from_numpy(value)) is not value:
                return self._single_value(scalar)
        return self.guests.value_for(value)

    def _large_integer(self, integer: int) -> int | float:
        if not self._state.dialect.has_integers:
            return doubles.narrow(float(integer))
        if integer != MIN_INTEGER:  # The one that fits although it has 64 bits.
            raise OverflowError("int does not fit in Lua's 64-bit integers")
        return integer

    def _string(self, text: str | bytes | bytearray) -> str:
        if type(text) is not str or not text.isascii():
            text = self.to_bytes(text).decode("latin-1")
        if len(text) < BYTES_PER_STEP:
            self._state.memory.credit -= SHORT_STRING_SIZE
        else:
            self._state.charge(len(text) // BYTES_PER_STEP, STRING_SIZE + len(text))
        return text
