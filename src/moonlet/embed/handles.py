"""What the host holds in place of a Lua table, function or coroutine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from moonlet.embed.copying import copy_table, entries_of
from moonlet.embed.host import Handle, Outcome
from moonlet.embed.plain import plain_size
from moonlet.embed.tracebacks import hide_own_frames, hiding_own_frames
from moonlet.interpreter import coroutines
from moonlet.runtime.calls.natives import hidden_native
from moonlet.runtime.stack.frames import CoroutineBase
from moonlet.runtime.tables.access import raw_clear, raw_get, raw_length, raw_next, raw_set
from moonlet.runtime.tables.metatables import MODE
from moonlet.runtime.values import DEAD, Results, Thread, Value, first
from moonlet.stdlib.requests import INDEX

if TYPE_CHECKING:
    from moonlet.embed.tasks import Task
    from moonlet.runtime.state import Depth

Kind = TypeVar("Kind")
_NO_KIND: Any = object()


class Table(Handle, MutableMapping[Any, Any]):
    """A Lua table. Indexing respects `__index` and `__newindex`; `len` and iteration see its own entries."""

    __slots__ = ()
    __module__ = "moonlet"

    def __getitem__(self, key: Any) -> Any:
        host = self._host
        try:
            with host.lock:
                if (type(key) is int or (type(key) is str and key.isascii())) and not host.is_closed:
                    # Nothing here is charged, so it needs no allowance.
                    value = raw_get(self._value, key)
                    if type(value) is not str and value is not None:
                        return host.converter.to_python(value)
                    if value is not None and host.converter.plain_text and value.isascii():
                        return value
                found = host.perform(self._get, key)
        except BaseException as error:
            hide_own_frames(error)
            raise
        if found is None:
            raise KeyError(key)
        return found

    def __setitem__(self, key: Any, value: Any) -> None:
        host, table = self._host, self._value
        try:
            with host.lock:
                bits = host.plain_bits
                size = plain_size(value, bits) if type(key) is str and plain_size(key, bits) and key != MODE else None
                if size is None or host.is_closed or table.hash.get(key) is None:
                    host.perform(self._set, key, value)
                else:
                    # A short value that only replaces another cannot reach a limit, so it needs no allowance.
                    host.state.memory.credit -= size
                    raw_set(table, key, value)
        except BaseException as error:
            hide_own_frames(error)
            raise

    @hiding_own_frames
    def __delitem__(self, key: Any) -> None:
        with self._host.lock:
            if key not in self:
                raise KeyError(key)
            self[key] = None

    @hiding_own_frames
    def __iter__(self) -> Iterator[Any]:
        """The keys as they are now, so the table may change meanwhile."""
        return iter(self._host.perform(self._keys))

    @hiding_own_frames
    def __len__(self) -> int:
        """The number of entries, which is not Lua's `#`."""
        return self._host.perform(lambda: sum(1 for _ in entries_of(self._host.state, self._value)))

    def __bool__(self) -> bool:
        return self._host.perform(raw_next, self._value, None) is not None

    @hiding_own_frames
    def popitem(self) -> tuple[Any, Any]:
        return self._host.perform(self._pop_first)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        with self._host.lock:
            if key not in self:
                self[key] = default
            return self.get(key)

    @overload
    def to_python(self, kind: type[Kind]) -> Kind: ...

    @overload
    def to_python(self, kind: object = ...) -> Any: ...

    @hiding_own_frames
    def to_python(self, kind: object = _NO_KIND) -> Any:
        """A deep copy: a list if the keys are exactly 1 to n, and otherwise a dict. No metamethod is called.

        With a `kind`, such as `list[Order]`, it is converted as the argument of a typed function is. If it does not
        fit, that is a ValueError.
        """
        if kind is _NO_KIND:
            return self._host.perform(copy_table, self._host, self._value)
        from moonlet.embed.validation.calls import convert_table

        return self._host.perform(convert_table, self._host, self._value, kind)

    def _get(self, key: Any) -> Any:
        host, table = self._host, self._value
        key = host.converter.to_lua(key)
        value = raw_get(table, key)
        if value is None and table.meta is not None:
            value = first(host.enter(INDEX, table, key))
        return host.converter.to_python(value)

    def _set(self, key: Any, value: Any) -> None:
        key, value = self._host.converter.arguments_to_lua((key, value))
        if self._value.meta is None:
            check_key(key)
        self._host.store(self._value, key, value)

    def _keys(self) -> list[Any]:
        keys = [key for key, _ in entries_of(self._host.state, self._value)]
        return list(self._host.converter.arguments_to_python(keys))

    def _pop_first(self) -> tuple[Any, Any]:
        table = self._value
        # From the end of the array, since the search for a first entry passes over every emptied slot.
        border = raw_length(table)
        entry = (border, raw_get(table, border)) if border else raw_next(table, None)
        if entry is None:
            raise KeyError("the table is empty")
        key, value = self._host.converter.arguments_to_python(entry)
        raw_clear(table, entry[0])
        return key, value


def check_key(key: Value) -> None:
    if key is None or (type(key) is float and key != key):
        raise ValueError(f"{key} cannot be the key of a Lua table")


class Function(Handle):
    """A Lua function. One result comes bare, several as a tuple, and none as None."""

    __slots__ = ()
    __module__ = "moonlet"

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._host.call(self._value, arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise

    @hiding_own_frames
    def start(self, *arguments: Any) -> Task:
        """A task that calls it. Nothing runs until `Task.run`."""
        from moonlet.embed.tasks import TaskCall

        return TaskCall(self._host).start(self._value, arguments)

    async def call_async(self, *arguments: Any) -> Any:
        """Call it so that it can use async functions, and so that the event loop goes on meanwhile."""
        from moonlet.embed.awaiting import AsyncCall

        try:
            return await AsyncCall(self._host).run(lambda: self._value, arguments)
        except BaseException as error:
            hide_own_frames(error)
            raise


def _resume(depth: Depth, thread: Thread, *arguments: Value) -> Results:
    return coroutines.resume(depth, thread, arguments)


RESUME = hidden_native(_resume)


def resuming(job: Callable[..., Outcome], *arguments: Any, **options: Any) -> Outcome:
    """Run the step of an iterator. As in a generator, a StopIteration from within must not pass for its end."""
    try:
        return job(*arguments, **options)
    except StopIteration as error:
        raise RuntimeError("a callback raised StopIteration in a coroutine") from error


class Coroutine(Handle, Iterator[Any]):
    """A Lua coroutine, as a generator: iteration gives what it yields, and StopIteration what it returns."""

    __slots__ = ()
    __module__ = "moonlet"

    @property
    def status(self) -> str:
        """As `coroutine.status` gives it."""
        phase: str = self._value.phase
        return phase

    def __iter__(self) -> Self:
        return self

    @hiding_own_frames
    def __next__(self) -> Any:
        return self.send()

    @hiding_own_frames
    def send(self, *values: Any) -> Any:
        """Resume it. The first values sent are its function's arguments."""
        with self._host.lock:
            if self.status is DEAD:
                raise StopIteration
            if type(base := self._value.top_frame) is CoroutineBase and self._host.state.dialect.has_closable_variables:
                base.closes_on_error = True  # As under `coroutine.wrap`, which also passes the error on.
            outcome = resuming(self._host.call, RESUME, (self, *values))
            if self.status is DEAD:
                raise StopIteration(outcome)
            return outcome


class Userdata(Handle):
    """A userdata that a library made, such as a file. The host can only hand it back."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class LightUserdata:
    """A bare number that scripts can compare and use as a key, but neither read nor make up."""

    address: int

    def __post_init__(self) -> None:
        if type(self.address) is not int:
            raise TypeError(f"an address must be an int, not {type(self.address).__name__}")
        if not 0 <= self.address < 1 << 64:
            raise OverflowError("an address must fit in 64 bits, without a sign")
