"""What Python holds in place of a Lua value.

Any attribute of a proxy would hide the Lua field of that name. So a proxy has only the methods that lupa's
has, and keeps all else in its anchor, under a name of the kind that is never looked up in Lua.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from moonlet.embed.errors import LuaError
from moonlet.embed.handles import RESUME, resuming
from moonlet.embed.host import Handle
from moonlet.embed.tracebacks import hide_own_frames, hiding_own_frames
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.stack.frames import CoroutineBase
from moonlet.runtime.tables.access import raw_get, raw_length, raw_next
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import DEAD, SUSPENDED, Closure, Thread, Value, first, is_function, type_name
from moonlet.stdlib import coroutine
from moonlet.stdlib.requests import INDEX

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from moonlet.lupa.bridge import Bridge

_FINISHED = object()


class Anchor(Handle):
    """Keeps a Lua value alive. Its methods are jobs for the host to perform."""

    __slots__ = ("bridge",)

    def __init__(self, bridge: Bridge, value: Value) -> None:
        Handle.__init__(self, bridge.host, value)
        self.bridge = bridge

    @property
    def value(self) -> Value:
        return self._value

    def get(self, key: Any, is_attribute: bool) -> Any:
        bridge, target = self.bridge, self._value
        key = bridge.name_to_lua(key) if is_attribute else bridge.key_to_lua(key)
        if isinstance(target, Table) and target.meta is None:
            return bridge.to_python(raw_get(target, key))
        return bridge.to_python(first(self._host.enter(INDEX, target, key)))

    def set(self, key: Any, is_attribute: bool, value: Any) -> None:
        bridge = self.bridge
        key = bridge.name_to_lua(key) if is_attribute else bridge.key_to_lua(key)
        self._host.store(self._value, key, bridge.to_lua(value))

    def text(self) -> str | None:
        """What `__tostring` gives, if there is one."""
        describe = self.bridge.state.metafield(self._value, "__tostring")
        if describe is None:
            return None
        text = first(self._host.enter(describe, self._value))
        if type(text) is not str:
            raise TypeError("__tostring returned non-string object")
        return self.bridge.describe(text)

    def start(self, arguments: Sequence[Any]) -> LuaThread:
        if type(self._value) is not Closure:
            raise TypeError("Lua object is not a function")
        return LuaThread(self.bridge, coroutine.create(self.bridge.state, self._value), arguments)


class LuaObject:
    """Any Lua value that Python has no value for. Its attributes and its items are both its fields."""

    __slots__ = ("__lua__",)
    __lua__: Anchor

    def __init__(self, bridge: Bridge, value: Value) -> None:
        object.__setattr__(self, "__lua__", Anchor(bridge, value))

    def __call__(self, *arguments: Any) -> Any:
        anchor = self.__lua__
        host = anchor._host
        try:
            # The host's fast path takes an ASCII `str` for a Lua string.
            if anchor.bridge.plain_text:
                return host.call(anchor._value, arguments)
            return host.perform(host.call_converting, anchor._value, arguments, is_call=True)
        except BaseException as error:
            hide_own_frames(error)
            raise

    def __getattr__(self, name: str) -> Any:
        if _is_special(name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return _look_up(self.__lua__, name, is_attribute=True)

    def __getitem__(self, key: Any) -> Any:
        return _look_up(self.__lua__, key, is_attribute=False)

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("iteration is only supported for tables")

    def __len__(self) -> int:
        """The raw length: `__len` plays no part."""
        anchor = self.__lua__
        with anchor._host.lock:
            return raw_length(anchor._value) if isinstance(anchor._value, Table) else 0

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Lua {lua_type(self)} at {id(self.__lua__._value):#x}>"

    @hiding_own_frames
    def __str__(self) -> str:
        text = self.__lua__._host.perform(self.__lua__.text)
        return repr(self) if text is None else text

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"cannot copy or pickle {self!r}, which belongs to its runtime")


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _look_up(anchor: Anchor, key: Any, is_attribute: bool) -> Any:
    bridge, target = anchor.bridge, anchor._value
    try:
        if isinstance(target, Table):
            if type(key) is int or (type(key) is str and bridge.plain_text and key.isascii()):
                # Nothing here is charged, so it needs no allowance.
                with bridge.host.lock:
                    if (value := raw_get(target, key)) is not None:
                        return bridge.to_python(value)
        elif is_function(target) or type(target) is Thread:
            problem = f"item/attribute access not supported on {type_name(target)}s"
            raise AttributeError(problem) if is_attribute else TypeError(problem)
        return bridge.host.perform(anchor.get, key, is_attribute)
    except BaseException as error:
        hide_own_frames(error)
        raise


class LuaTable(LuaObject):
    """A missing key gives None, and iteration gives the keys."""

    __slots__ = ()

    @hiding_own_frames
    def __setitem__(self, key: Any, value: Any) -> None:
        self.__lua__._host.perform(self.__lua__.set, key, False, value)

    @hiding_own_frames
    def __setattr__(self, name: str, value: Any) -> None:
        if _is_special(name):
            raise TypeError(f"cannot set the special attribute {name!r} of a Lua table; set it as an item")
        self.__lua__._host.perform(self.__lua__.set, name, True, value)

    def __delitem__(self, key: Any) -> None:
        self[key] = None

    def __delattr__(self, name: str) -> None:
        setattr(self, name, None)

    def __iter__(self) -> Iterator[Any]:
        return _Traversal(self, 0)

    def keys(self) -> Iterator[Any]:
        return _Traversal(self, 0)

    def values(self) -> Iterator[Any]:
        return _Traversal(self, 1)

    def items(self) -> Iterator[tuple[Any, Any]]:
        return _Traversal(self, None)


class _Traversal(Handle):
    """Goes through a live table, as `next` does, and gives one `part` of each entry or else both.

    Its value is the latest key, which the collector must leave in the table even if that entry is cleared.
    """

    __slots__ = ("_is_finished", "_part", "_table")

    def __init__(self, table: LuaTable, part: int | None) -> None:
        with table.__lua__._host.lock:
            Handle.__init__(self, table.__lua__._host, None)
        self._table = table
        self._part = part
        self._is_finished = False

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"LuaIter({self._table!r})"

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        anchor = self._table.__lua__
        with self._host.lock:
            try:
                entry = None if self._is_finished else raw_next(anchor._value, self._value)
            except ScriptError as error:
                raise LuaError(error.value) from None
            if entry is None:
                self._is_finished, self._value = True, None
                raise StopIteration
            self._value, to_python = entry[0], anchor.bridge.to_python
            return (to_python(entry[0]), to_python(entry[1])) if self._part is None else to_python(entry[self._part])


class LuaFunction(LuaObject):
    __slots__ = ()

    @hiding_own_frames
    def coroutine(self, *arguments: Any) -> LuaThread:
        """A new coroutine that will run this function with these arguments."""
        return self.__lua__._host.perform(self.__lua__.start, arguments)


class LuaCoroutineFunction(LuaFunction):
    """The body of a coroutine that Lua has made but not started. Each call makes a new coroutine of it."""

    __slots__ = ()

    def __call__(self, *arguments: Any) -> LuaThread:
        return self.coroutine(*arguments)


class LuaThread(LuaObject):
    """A coroutine, as a generator whose last item is what it returns, if it returns anything."""

    __slots__ = ("_first_arguments",)

    def __init__(self, bridge: Bridge, thread: Thread, first_arguments: Sequence[Any] = ()) -> None:
        super().__init__(bridge, thread)
        self._first_arguments = first_arguments

    def __bool__(self) -> bool:
        return self.__lua__._value.phase is not DEAD

    def __iter__(self) -> Self:
        return self

    @hiding_own_frames
    def __next__(self) -> Any:
        return self.send(None)

    @hiding_own_frames
    def send(self, value: Any) -> Any:
        """Resume it. A tuple is sent as several values, and None as none."""
        item = resuming(self.__lua__._host.perform, _resume, self, value, is_call=True)
        if item is _FINISHED:
            raise StopIteration
        return item


def unstarted_body(thread: Thread) -> Value:
    """None if the coroutine has started."""
    return thread.top_frame.body if type(thread.top_frame) is CoroutineBase else None


def _resume(proxy: LuaThread, sent: Any) -> Any:
    bridge, thread = proxy.__lua__.bridge, proxy.__lua__._value
    if thread.phase is not SUSPENDED:
        return _FINISHED
    if unstarted_body(thread) is None:
        arguments: Sequence[Any] = () if sent is None else sent if isinstance(sent, tuple) else (sent,)
    elif sent is None:
        arguments, proxy._first_arguments = proxy._first_arguments, ()
    else:
        raise TypeError("can't send non-None value to a just-started generator")
    results = bridge.host.enter(RESUME, thread, *bridge.arguments_to_lua(arguments))
    if thread.phase is DEAD and type(results) is tuple and not results:
        return _FINISHED
    return bridge.results_to_python(results)


def lua_type(obj: Any) -> str | None:
    """What Lua's `type` says of a proxy. For any other object, None."""
    return type_name(obj.__lua__._value) if isinstance(obj, LuaObject) else None
