"""The host's objects in a state that has been restored.

A snapshot may be forged, so it does not say what scripts may do with them. They and their methods wait until the host
exposes their classes again.
"""

from __future__ import annotations

from sys import maxsize
from typing import TYPE_CHECKING, Any, NoReturn
from weakref import WeakSet

from moonlet.embed.callbacks import Guest
from moonlet.embed.errors import Misuse
from moonlet.embed.objects import PLACE
from moonlet.embed.supplies import PythonModule
from moonlet.numeric.rules import ARITHMETIC, BITWISE
from moonlet.runtime.calls.calling import call
from moonlet.runtime.calls.natives import declare
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Native, Results, Userdata, Value

if TYPE_CHECKING:
    from collections.abc import Container, Mapping

    from moonlet.embed.host import Host
    from moonlet.embed.objects import Guests, Listing
    from moonlet.runtime.state import Depth

_ADVICE = "the host has not exposed its class since the state was restored"
_WITH_TWO_OPERANDS = {*ARITHMETIC, *BITWISE, "__concat", "__eq", "__lt", "__le"}
# By event, how many values Lua may pass. A unary operator passes its operand twice.
_OPERAND_COUNTS: dict[str, Container[int]] = {
    **dict.fromkeys((*_WITH_TWO_OPERANDS, "__index", "__close"), (2,)),
    **dict.fromkeys(("__unm", "__bnot", "__len"), (1, 2)),
    **dict.fromkeys(("__tostring", "__pairs", "__ipairs"), (1,)),
    "__newindex": (3,),
    "__call": range(1, maxsize),
}


def _refuse_object() -> None:
    raise LibraryError(f"cannot use this object: {_ADVICE}")


def _call_metamethod(native: Native, depth: Depth, *operands: Value) -> Results:
    """Stands for the metamethod of a host's object that a task was calling. It does only what the operator would."""
    state, event = depth.state, native.payload
    for operand in operands[: 2 if event in _WITH_TWO_OPERANDS else 1]:
        is_of_host = type(operand) is Userdata and type(operand.payload) is Guest
        if is_of_host and (handler := state.metafield(operand, event)) is not None:
            # One function may serve several events.
            events = (each for each, counts in _OPERAND_COUNTS.items() if len(operands) in counts)
            if not any(state.metafield(operand, each) is handler for each in events):
                raise LibraryError("cannot call a metamethod of this object in a way that no operator does")
            state.meter.refund(type(handler) is Native and type(handler.payload) is Guest)  # This call has taken it.
            return call(depth, handler, *operands)
    raise LibraryError(f"cannot call a metamethod of this object: {_ADVICE}")


NOT_EXPOSED = Native(declare("host.not_exposed", _refuse_object))
METAMETHOD = declare("", _call_metamethod)


def _callee_of(guest: Guest) -> object:
    return guest.target.module if isinstance(guest.target, PythonModule) else guest.target


class LateBinding:
    def __init__(self, host: Host, guests: Guests) -> None:
        self._host = host
        self._guests = guests
        self._objects: WeakSet[Guest] = WeakSet()
        self._methods: WeakSet[Guest] = WeakSet()
        self._functions: WeakSet[Guest] = WeakSet()
        self._metatable = host.state.new_record({"__index": NOT_EXPOSED, "__newindex": NOT_EXPOSED, "__metatable": "?"})
        guests.metatables[self._metatable] = False

    def await_class(self, userdata: Userdata) -> None:
        userdata.metatable = self._metatable
        self._objects.add(userdata.payload)

    def await_method(self, native: Native, class_name: str, name: str) -> None:
        def refuse(*_: Any) -> NoReturn:
            raise Misuse(f"cannot call the method '{name}' of {class_name}: {_ADVICE}")

        setattr(refuse, PLACE, (class_name, name))
        self._methods.add(self._guests.adopt(native, refuse))

    def note_function(self, guest: Guest) -> None:
        self._functions.add(guest)

    def pass_on_functions(self, fork: Guests, copies: Mapping[int, Any]) -> None:
        """What may be an impostor here may be one in a fork. `copies` are by the ids of their originals."""
        for guest in self._functions:
            if (copy := copies.get(id(guest.value))) is not None and type(copy.payload) is Guest:
                fork.late_binding().note_function(copy.payload)

    def bind_functions(self, kind: type, listing: Listing) -> None:
        """Before `kind` is exposed."""
        by_place = {getattr(method, PLACE): method for method in listing.methods.values()}
        methods = [guest for guest in self._methods if getattr(guest.target, PLACE) in by_place]
        for guest in methods:
            self._methods.discard(guest)
            self._guests.adopt(guest.value, by_place[getattr(guest.target, PLACE)])
        # An instance that can be called is no function to scripts, whatever the snapshot says.
        impostors = [guest for guest in self._functions if isinstance(_callee_of(guest), kind)]
        for guest in impostors:
            self._guests.forget(guest)
            self._functions.discard(guest)
            Native.__init__(guest.value, NOT_EXPOSED.routine)
        if methods or impostors:
            self._host.state.discard_compiled_code()

    def bind_objects(self) -> None:
        """After a class has been exposed."""
        for guest in [*self._objects]:
            if (exposed := self._guests.exposed_as(type(guest.target))) is not None:
                self._objects.discard(guest)
                guest.value.metatable = exposed.metatable
                guest.readable, guest.writable = exposed.members_of(type(guest.target))
