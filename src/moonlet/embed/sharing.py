"""Lists and dicts that scripts use by reference: userdata whose metamethods work on the Python container."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, MutableMapping, MutableSequence
from typing import TYPE_CHECKING, Any
from weakref import WeakSet, WeakValueDictionary

from moonlet.embed.callbacks import Guest
from moonlet.embed.copying import Copier
from moonlet.embed.errors import Misuse
from moonlet.embed.handles import Table
from moonlet.embed.plain import whole_as_int
from moonlet.embed.wrappers import by_reference
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE, SLOT_SIZE, STRING_SIZE, USERDATA_SIZE
from moonlet.runtime.signals import LimitReached
from moonlet.runtime.values import Userdata, Value

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.embed.host import Host


class Sharing:
    """The shared containers of one state. Each has one userdata for as long as anything holds that."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._by_id: WeakValueDictionary[int, Guest] = WeakValueDictionary()
        self._traversals: WeakSet[Traversal] = WeakSet()
        handlers = {"__index": _index, "__newindex": self._assign, "__len": _length, "__pairs": self._pairs}
        # Lua 5.1 has no `__pairs`, so a call does the same.
        fields = {**handlers, "__call": self._pairs, "__name": "shared", "__metatable": "shared"}
        self.metatable = host.converter.to_lua(fields)
        host.state.collector.host_roots.append(self._roots)

    def _roots(self) -> Iterator[object]:
        yield self.metatable
        yield from [traversal.keys for traversal in self._traversals]

    def value_for(self, container: Any) -> Value:
        guest = self._by_id.get(id(container))
        if guest is None:
            self._host.state.allocate(USERDATA_SIZE)
            return self.adopt(Userdata(None), container)
        return guest.value

    def adopt(self, userdata: Userdata, container: Any) -> Userdata:
        guest = self._by_id[id(container)] = Guest(self._host, container)
        guest.value, userdata.payload, userdata.metatable = userdata, guest, self.metatable
        return userdata

    def traversal(self, container: Any, keys: range | list[Any], position: int = 0) -> Traversal:
        traversal = Traversal(container, keys, position)
        if type(keys) is list:
            self._traversals.add(traversal)
        return traversal

    def to_keep(self, value: Any, replaced: Any) -> Any:
        """What Python gets to keep for a script's value. A table is copied, so that the container stays plain data."""
        if not isinstance(value, Table):
            self._pay(_size_of(value) - _size_of(replaced))
            return value
        copier = Copier(self._host)
        copy = copier.copy(value._value)
        self._pay(copier.size_with_strings())
        return [] if not copy and isinstance(replaced, MutableSequence) else copy

    def _pay(self, size: int) -> None:
        """The collector does not see into the host's containers, so each call may add as much as the limit allows."""
        allowance, limit = self._host.allowance, self._host.state.collector.limit
        if limit is not None and size:
            allowance.bytes_given += size
            allowance.is_alert = True  # So that the next call starts afresh.
            if allowance.bytes_given > limit:
                raise LimitReached("memory")

    def _assign(self, container: Any, key: Any, value: Any) -> None:
        key = _key_in(container, key)
        if isinstance(container, MutableMapping):
            self._assign_in_dict(container, key, value)
        elif isinstance(container, MutableSequence):
            self._assign_in_list(container, key, value)
        else:
            raise Misuse("cannot assign to a shared tuple")

    def _assign_in_dict(self, container: MutableMapping[Any, Any], key: Any, value: Any) -> None:
        if key is None or key != key:
            raise Misuse(f"table index is {'nil' if key is None else 'NaN'}")
        was_present = key in container
        self._pay(_size_of(key) * ((value is not None) - was_present))
        kept = self.to_keep(value, container[key] if was_present else None)
        if kept is None:
            container.pop(key, None)
        else:
            container[key] = kept

    def _assign_in_list(self, container: MutableSequence[Any], key: Any, value: Any) -> None:
        length = len(container)
        if type(key) is not int or not 1 <= key <= length + (value is not None):
            if value is None:
                return
            raise Misuse(f"the index of a shared list must be from 1 to {length + 1}")
        if key > length:
            container.append(self.to_keep(value, None))
        elif key == length and value is None:
            self.to_keep(None, container.pop())
        else:
            container[key - 1] = self.to_keep(value, container[key - 1])

    def _pairs(self, container: Any, *_: Any) -> Traversal:
        if not isinstance(container, Mapping):
            return self.traversal(container, range(1, len(container) + 1))
        self._host.state.charge(len(container), ARRAY_SLOT_SIZE * len(container))
        return self.traversal(container, list(container))


class Traversal:
    """An iterator for `for`. It goes by the keys as they were, so the container may change meanwhile."""

    def __init__(self, container: Any, keys: range | list[Any], position: int = 0) -> None:
        self.container = container
        self.keys = keys
        self.position = position

    def __call__(self, *_: Any) -> tuple[Any, Any] | None:
        keys = self.keys
        # A list may have shrunk by any amount, and passing over the keys that it has lost would take no steps.
        end = min(len(keys), len(self.container)) if type(keys) is range else len(keys)
        while self.position < end:
            key = keys[self.position]
            self.position += 1
            if (value := _index(self.container, key)) is not None and key is not None:
                return key, value
        self.position = len(keys)
        return None


def _size_of(value: Any) -> int:
    if isinstance(value, (str, bytes)):
        return SLOT_SIZE + STRING_SIZE + len(value)
    return 0 if value is None else SLOT_SIZE


def _key_in(container: Any, key: Any) -> Any:
    if type(key) is float:
        return whole_as_int(key)
    if type(key) is bytes and isinstance(container, Mapping) and key not in container:
        # From a state without an encoding, into which `str` goes as UTF-8.
        text = key.decode(errors="surrogateescape")
        return text if text in container else key
    return key


def _index(container: Any, key: Any) -> Any:
    key = _key_in(container, key)
    if isinstance(container, Mapping):
        return by_reference(container.get(key))
    return by_reference(container[key - 1]) if type(key) is int and 1 <= key <= len(container) else None


def _length(container: Any, *_: Any) -> int:
    """Of a dict it is a border, as in Lua."""
    if isinstance(container, Mapping):
        return bisect_left(range(1, len(container) + 1), True, key=lambda index: index not in container)
    return len(container)
