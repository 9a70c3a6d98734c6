"""Python objects inside Lua: callables as functions, and the rest as userdata that shows what the host lists."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from moonlet.embed.attributes import READ_ATTRIBUTE, WRITE_ATTRIBUTE, attributes_of
from moonlet.embed.callbacks import Guest, declaration_of, new_callback
from moonlet.embed.errors import Misuse
from moonlet.embed.wrappers import by_reference
from moonlet.runtime.limits.sizes import FUNCTION_SIZE, USERDATA_SIZE
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Native, Userdata, Value

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Set

    from moonlet.embed.host import Host
    from moonlet.embed.late_binding import LateBinding
    from moonlet.embed.sharing import Sharing
    from moonlet.runtime.tables.table import Table

_LONGEST_SHOWN_KEY = 200
# The attribute in which the function of a method has the names of its class and itself.
PLACE = "__moonlet_place__"


@dataclass(frozen=True)
class Listing:
    """What the host has listed for a class. The names that are `writable` or `shared` are also `readable`."""

    readable: Set[str]
    writable: Set[str]
    shared: Set[str]
    methods: Mapping[str, Callable[..., Any]]
    metamethods: Mapping[str, Any]


class Guests:
    """The Python objects in one state. Each has one Lua value for as long as anything holds that value."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._by_id: WeakValueDictionary[int, Guest] = WeakValueDictionary()
        self.classes: dict[type, ExposedClass] = {}
        # Those that the host's objects have or have had, each with whether it is that of shared containers.
        self.metatables: dict[Table, bool] = {}
        self.late: LateBinding | None = None
        host.state.collector.host_roots.append(
            lambda: [(each.metatable, each.methods) for each in self.classes.values()]
        )

    @cached_property
    def sharing(self) -> Sharing:
        from moonlet.embed.sharing import Sharing

        sharing = Sharing(self._host)
        self.metatables[sharing.metatable] = True
        return sharing

    def late_binding(self) -> LateBinding:
        """For a state that is being restored."""
        from moonlet.embed.late_binding import LateBinding

        self.late = self.late or LateBinding(self._host, self)
        return self.late

    def is_exposed(self, kind: type) -> bool:
        return self.exposed_as(kind) is not None

    def exposed_as(self, kind: type) -> ExposedClass | None:
        if self.classes:
            for base in kind.__mro__:
                if base in self.classes:
                    return self.classes[base]
        return None

    def value_for(self, target: Any) -> Value:
        state = self._host.state
        exposed = self.exposed_as(type(target))
        guest = self._by_id.get(id(target))
        if guest is None:
            state.allocate(USERDATA_SIZE + FUNCTION_SIZE)
            guest = self._new_function(target) if exposed is None and callable(target) else self._new_object(target)
            self._by_id[id(target)] = guest
        if exposed is not None and type(guest.value) is Userdata:
            # Also for one that is known: it may have been finalized, or be older than its type.
            state.set_metatable(guest.value, exposed.metatable)
            guest.readable, guest.writable = exposed.members_of(type(target))
        return guest.value

    def _new_function(self, target: Any) -> Guest:
        declaration = declaration_of(target)
        guest: Guest = (new_callback if declaration is None else declaration.new_callback)(self._host, target).payload
        return guest

    def _new_object(self, target: Any) -> Guest:
        guest = Guest(self._host, target)
        guest.value = Userdata(guest)
        return guest

    def adopt(self, value: Native | Userdata, target: Any) -> Guest:
        """Make a restored value, which other values may already hold, stand for `target`."""
        if isinstance(value, Native):
            guest = self._new_function(target)
            Native.__init__(value, guest.value.routine, None, guest)
        else:
            guest = value.payload = Guest(self._host, target)
        guest.value = value
        self._by_id[id(target)] = guest
        return guest

    def forget(self, guest: Guest) -> None:
        self._by_id.pop(id(guest.target), None)

    def define(self, kind: type, listing: Listing) -> None:
        """Give instances of `kind` and its subclasses a metatable."""
        if self.late is not None:
            self.late.bind_functions(kind, listing)
        fields = _metatable_fields(self, kind, listing)
        metatable = self._host.converter.to_lua(fields)
        for event, builtin in (("__index", READ_ATTRIBUTE), ("__newindex", WRITE_ATTRIBUTE)):
            raw_set(metatable, event, new_callback(self._host, fields[event], builtin))
        functions = {name: self.value_for(method) for name, method in listing.methods.items() if name.isascii()}
        self.classes[kind] = ExposedClass(kind, listing, metatable, functions)
        self.metatables[metatable] = False
        if self.late is not None:
            self.late.bind_objects()
        if "__gc" in fields:
            self._host.state.collector.start_counting()


class ExposedClass:
    def __init__(self, kind: type, listing: Listing, metatable: Table, methods: dict[str, Value]) -> None:
        self.kind = kind
        self.listing = listing
        self.metatable = metatable
        self.methods = methods
        self._readable = listing.readable - listing.shared
        self._writable = listing.writable - listing.shared
        self._members: WeakKeyDictionary[type, tuple[dict[Value, Value], dict[Value, Value]]] = WeakKeyDictionary()

    def members_of(self, subclass: type) -> tuple[dict[Value, Value], dict[Value, Value]]:
        """A guest's `readable` and `writable`."""
        members = self._members.get(subclass)
        if members is None:
            readable = self.methods | attributes_of(subclass, self._readable)
            members = self._members[subclass] = readable, attributes_of(subclass, self._writable)
        return members


def expose(
    host: Host,
    guests: Guests,
    kind: type,
    attributes: Iterable[str],
    writable: Iterable[str],
    methods: Iterable[str],
    metamethods: Mapping[str, Any],
    shared: Iterable[str],
) -> None:
    check_own_class(kind, "exposed")
    settable, referenced = checked_names(writable, "writable"), checked_names(shared, "shared")
    readable = checked_names(attributes, "attributes") | settable | referenced
    functions = {name: _method_of(kind, name) for name in checked_names(methods, "methods")}
    class_name = _unique_name(guests, kind)
    for name, function in functions.items():
        setattr(function, PLACE, (class_name, name))
    for event, handler in metamethods.items():
        if not (isinstance(event, str) and event.startswith("__")) or event.endswith("__"):
            raise ValueError(f"{event!r} is not the name of a Lua metamethod, such as '__add'")
        if event in ("__index", "__newindex") and not callable(handler):
            raise TypeError(f"{event} must be callable")
    host.perform(guests.define, kind, Listing(readable, settable, referenced, functions, dict(metamethods)))


def _unique_name(guests: Guests, kind: type) -> str:
    """Classes that have the same name go by the order in which they were first exposed."""
    position = [each for each in (*guests.classes, kind) if each.__name__ == kind.__name__].index(kind)
    return f"{kind.__name__} {position + 1}" if position else kind.__name__


def check_own_class(kind: type, treated: str) -> None:
    """Fast paths take the built-in types across unasked."""
    if not isinstance(kind, type):
        raise TypeError(f"only a class can be {treated}, not an instance of {type(kind).__name__}")
    if kind in (object, type(None), bool, int, float, str, bytes, bytearray, dict, list, tuple):
        raise ValueError(f"{kind.__name__} cannot be {treated}; use a subclass")


def _metatable_fields(guests: Guests, kind: type, listing: Listing) -> dict[str, Any]:
    """The metatable of an exposed class. The host's own `__index` and `__newindex` get the keys not listed."""
    readable, settable = _by_key(listing.readable), _by_key(listing.writable)
    functions = {key: listing.methods[name] for key, name in _by_key(listing.methods.keys()).items()}
    other_index, other_newindex = listing.metamethods.get("__index"), listing.metamethods.get("__newindex")

    def index(target: Any, key: Any) -> Any:
        check_receiver(kind, target, "__index")
        if isinstance(key, (str, bytes)):
            if key in readable:
                value = getattr(target, readable[key])
                # A bare tuple would be taken for several results.
                return (by_reference(value) if readable[key] in listing.shared else value,)
            if key in functions:
                return functions[key]
        return None if other_index is None else other_index(target, key)

    def newindex(target: Any, key: Any, value: Any) -> Any:
        check_receiver(kind, target, "__newindex")
        if isinstance(key, (str, bytes)) and key in settable:
            if settable[key] in listing.shared:
                value = guests.sharing.to_keep(value, getattr(target, settable[key], None))
            return setattr(target, settable[key], value)
        if other_newindex is None:
            is_short = isinstance(key, (int, float)) or (
                isinstance(key, (str, bytes)) and len(key) <= _LONGEST_SHOWN_KEY
            )
            field = f"field {key!r}" if is_short else "a field"
            raise Misuse(f"cannot assign to {field} of a {kind.__name__}")
        return other_newindex(target, key, value)

    # With `__metatable`, a script can neither change these nor call them on objects of its own choosing.
    return {
        "__name": kind.__name__,
        "__metatable": kind.__name__,
        **listing.metamethods,
        "__index": index,
        "__newindex": newindex,
    }


def checked_names(names: Iterable[str], parameter: str) -> set[str]:
    listed = None if isinstance(names, str) else list(names)
    if listed is None or not all(isinstance(name, str) for name in listed):
        raise TypeError(f"{parameter} must be a list of names")
    return set(listed)


def _by_key(names: Set[str]) -> dict[str | bytes, str]:
    """Each name, under both of the forms in which a key can arrive."""
    return {key: name for name in names for key in (name, name.encode())}


def _method_of(kind: type, name: str) -> Callable[..., Any]:
    if (declaration := declaration_of(getattr(kind, name, None))) is not None:
        return declaration.method_of(kind, name)

    def method(target: Any = None, *arguments: Any) -> Any:
        if type(target) is not kind:
            check_receiver(kind, target, name)
        return getattr(target, name)(*arguments)

    return method


def check_receiver(kind: type, target: Any, name: str) -> None:
    if not isinstance(target, kind):
        raise Misuse(f"calling '{name}' on bad self ({kind.__name__} expected)")
