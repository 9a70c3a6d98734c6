"""How values cross in lupa: numbers, booleans and strings are converted, and all else goes by reference."""

from __future__ import annotations

import codecs
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from moonlet.embed.encodings import extends_ascii
from moonlet.embed.errors import LuaError
from moonlet.embed.plain import whole_as_int
from moonlet.lupa.proxies import LuaCoroutineFunction, LuaFunction, LuaObject, LuaTable, LuaThread, unstarted_body
from moonlet.lupa.references import Reference, reference_in
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SHORT_STRING_SIZE, SLOT_SIZE, STRING_SIZE, USERDATA_SIZE
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Boolean, Closure, Native, Results, Thread, Userdata, Value, first

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from moonlet.embed.host import Host


class Bridge:
    """The converter of a `LuaRuntime`. `metatable` is that of all Python objects.

    Going to Lua is charged, and so must be part of a job. One value going to Python needs only the lock.
    """

    def __init__(self, host: Host, encoding: str | None, source_encoding: str | None, unpacks_tuples: bool) -> None:
        self.host = host
        self.state = host.state
        self.encoding = None if encoding is None else codecs.lookup(encoding).name
        self.source_encoding = codecs.lookup(source_encoding or encoding or "utf-8").name
        is_plain = self.encoding is not None and (self.encoding == "utf-8" or extends_ascii(self.encoding))
        self.plain_text: type | None = str if is_plain else None
        self.plain_bits, self.plain_float = host.plain_bits, host.plain_float
        self.unpacks_tuples = unpacks_tuples
        self.overflow_handler: Value = None
        self.metatable = self.state.new_table()
        # An object has one userdata for each way of indexing it, so that `==` and table keys work.
        self._userdata: WeakValueDictionary[tuple[int, bool], Userdata] = WeakValueDictionary()
        self.none = self.wrap(None)
        self.state.collector.host_roots.append(lambda: (self.metatable, self.none, self.overflow_handler))

    def encode(self, text: str) -> str:
        return text.encode(self.encoding or self.source_encoding, "backslashreplace").decode("latin-1")

    def describe(self, text: str) -> str:
        return text.encode("latin-1").decode(self.encoding, "backslashreplace") if self.encoding else text

    def name_to_lua(self, name: str) -> str:
        """Names are spelled as in source code, even where strings are not converted."""
        return self._string(name.encode(self.source_encoding))

    def name_to_python(self, name: str) -> str:
        return name.encode("latin-1").decode(self.source_encoding)

    def to_python(self, value: Value) -> Any:
        kind = type(value)
        if kind is int or kind is self.plain_float or value is None:
            return value
        if kind is str:
            if self.plain_text and value.isascii():
                return value
            data = value.encode("latin-1")
            return data if self.encoding is None else data.decode(self.encoding)
        if kind is Boolean:
            return value is TRUE
        if isinstance(value, Table):
            return LuaTable(self, value)
        if kind is float:
            return whole_as_int(value)
        if (reference := reference_in(value)) is not None:
            return reference.target
        if kind is Thread:
            body = unstarted_body(value)
            return LuaThread(self, value) if body is None else LuaCoroutineFunction(self, body)
        return LuaFunction(self, value) if kind is Closure or kind is Native else LuaObject(self, value)

    def arguments_to_python(self, arguments: Sequence[Value]) -> Sequence[Any]:
        converted = []
        for value in arguments:
            if type(value) is str and len(value) >= BYTES_PER_STEP:
                self.state.charge(len(value) // BYTES_PER_STEP)
            converted.append(self.to_python(value))
        return converted

    def results_to_python(self, results: Results) -> Any:
        if type(results) is tuple and len(results) > 1:
            return tuple(self.arguments_to_python(results))
        return self.to_python(first(results))

    def to_lua(self, value: Any) -> Value:
        kind = type(value)
        if value is None or kind is float or (kind is int and value.bit_length() < self.plain_bits):
            return value
        if kind is bool:
            return TRUE if value else FALSE
        if issubclass(kind, int):
            integer = int.__int__(value)
            fits = MIN_INTEGER <= integer <= MAX_INTEGER
            return self.state.dialect.numbers.fit(integer) if fits else self._overflow(integer)
        if issubclass(kind, str) and self.encoding is not None:
            return self._string(str.encode(value, self.encoding))
        if issubclass(kind, bytes):
            return self._string(value)
        if issubclass(kind, LuaObject):
            if value.__lua__.bridge is not self:
                raise LuaError("cannot mix objects from different Lua runtimes")
            return value.__lua__.value
        if issubclass(kind, float):
            return float.__float__(value)
        return self.wrap(value.target, value.by_item) if kind is Reference else self.wrap(value)

    def key_to_lua(self, value: Any) -> Value:
        """For where nil will not do: a table's key, or the first value of an iteration."""
        return self.none if value is None else self.to_lua(value)

    def arguments_to_lua(self, arguments: Sequence[Any]) -> Sequence[Value]:
        return [*map(self.to_lua, arguments)]

    def results_to_lua(self, returned: Any) -> Results:
        if self.unpacks_tuples and isinstance(returned, tuple):
            return tuple(map(self.to_lua, returned))
        return self.to_lua(returned)

    def wrap(self, target: Any, by_item: bool | None = None) -> Userdata:
        """Unless told otherwise, Lua indexes the items of an object that has any."""
        if by_item is None:
            # An exception's own `__getattr__` must not run while that exception is being reported.
            by_item = hasattr(type(target) if isinstance(target, BaseException) else target, "__getitem__")
        userdata = self._userdata.get((id(target), by_item))
        if userdata is None:
            self.state.allocate(USERDATA_SIZE)
            userdata = self._userdata[id(target), by_item] = Userdata(Reference(target, by_item), self.metatable)
        return userdata

    def table_from(self, sources: Sequence[Any], is_recursive: bool) -> LuaTable:
        root = self.state.new_table()
        proxy = LuaTable(self, root)  # Made first, so that the memory limit sees the table grow.
        tables = {id(sources[0]): root} if len(sources) == 1 else {}
        # It grows as containers are met, and keeps them alive so that their ids stay theirs.
        queue: list[tuple[Table, Sequence[Any]]] = [(root, sources)]

        def convert(value: Any) -> Value:
            if not is_recursive or isinstance(value, (str, bytes)) or not isinstance(value, (Mapping, Sequence)):
                return self.to_lua(value)
            if id(value) not in tables:
                tables[id(value)] = self.state.new_table()
                queue.append((tables[id(value)], (value,)))
            return tables[id(value)]

        for table, parts in queue:
            for key, value in _entries(parts):
                self.state.charge(1, SLOT_SIZE)
                self.state.raw_set(table, self.none if key is None else convert(key), convert(value))
        return proxy

    def _string(self, data: bytes) -> str:
        if len(data) < BYTES_PER_STEP:
            self.state.memory.credit -= (
                SHORT_STRING_SIZE  # This cannot fail, so a full runtime can still lose a global.
            )
        else:
            self.state.charge(len(data) // BYTES_PER_STEP, STRING_SIZE + len(data))
        return str(data, "latin-1")

    def _overflow(self, integer: int) -> Value:
        overflow = OverflowError("Python int too large for Lua's 64-bit integers; see overflow_handler")
        handler = self.overflow_handler
        if handler is None:
            raise overflow
        self.overflow_handler = None  # What it returns may be as large.
        try:
            return first(self.host.enter(handler, self.wrap(integer)))
        except ScriptError:
            raise overflow from None
        finally:
            if self.overflow_handler is None:
                self.overflow_handler = handler


def _entries(sources: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Mappings keep their keys. The items of the other sources are numbered in one run."""
    count = 0
    for source in sources:
        if isinstance(source, (Mapping, LuaTable)):
            yield from source.items()
        else:
            for item in source:
                count += 1
                yield count, item
