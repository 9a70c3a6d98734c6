"""The places in native code at which Python may read a frame, and the forms that a Lua value can have there."""

from __future__ import annotations

from moonlet.jit.frames import Site
from moonlet.jit.native.low import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Protocol, TypeAlias

    from moonlet.jit.frames import Rebuilder, Variables
    from moonlet.jit.ir import Node, Snapshot
    from moonlet.runtime.values import Results

    Form: TypeAlias = "Value | Mixed"
    Stub: TypeAlias = Callable[..., Results]

    class SiteOwner(Protocol):
        rebuilder: Rebuilder

        def sample(self, steps: int) -> bool: ...


class Mixed:
    """A number that may be of either kind. `as_float` is right for both, and `integer` if `is_integer`."""

    __slots__ = ("as_float", "integer", "is_integer")

    def __init__(self, is_integer: Value, integer: Value, as_float: Value) -> None:
        self.is_integer = is_integer
        self.integer = integer
        self.as_float = as_float


def parts_of(form: Form) -> tuple[Value, ...]:
    return (form,) if isinstance(form, Value) else (form.is_integer, form.integer, form.as_float)


class NativeSite(Site):
    """A call of `stub` with `arguments`, from a frame that is as `stop` says. An exit has no `stop`: its frame is over.

    `forms` has the values of the snapshot. It and the arguments are needed only until the code is laid out.
    """

    __slots__ = ("arguments", "code", "forms", "places", "roots", "size", "stop", "stub")
    code: SiteOwner

    def __init__(
        self, node: Node, stop: Snapshot | None, stub: Stub, arguments: list[Value], forms: dict[Node, Form]
    ) -> None:
        super().__init__(node)
        self.stop = stop
        self.stub = stub
        self.arguments = arguments
        self.forms = forms
        self.roots: list[Value] = []  # From ownership.py: the objects that are used after the call.
        # From spilling.py: how many values a frame has here, and which of them are the parts of each node.
        self.size = 0
        self.places: list[tuple[Node, list[int]]] = []

    def operands(self) -> list[Value]:
        return [*self.arguments, *[part for form in self.forms.values() for part in parts_of(form)]]

    def variables(self, values: Sequence[object]) -> Variables:
        return {
            node: values[places[0] if len(places) == 1 else places[1 if values[places[0]] else 2]]
            for node, places in self.places
        }
