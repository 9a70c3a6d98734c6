"""Any value as text, as `tostring` gives it."""

from __future__ import annotations

from functools import partial

from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.values import Boolean, LightUserdata, Value, first, type_name
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.restarting import restartable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.dialects import Dialect
    from moonlet.runtime.calls.resumable import Resumable
    from moonlet.runtime.state import State


def scalar_text(value: Value, dialect: Dialect) -> str | None:
    """The text of a number, a boolean or nil. None for any other value."""
    if type(value) is int or type(value) is float:
        return dialect.numbers.format(value)
    if value is None:
        return "nil"
    if type(value) is Boolean:
        return repr(value)
    return None


def has_custom_text(state: State) -> bool:
    """Whether strings or numbers may have a `__tostring`, in any realm. To find the running one takes far longer."""
    if "number" in state.type_metatables:
        return True
    if state.realms_with_shown_strings:
        for reference in tuple(state.realms_with_shown_strings):  # Python may free one meanwhile.
            if (realm := reference()) is not None and realm.string_metatable.hash.get("__tostring") is not None:
                return True
    of_strings = state.realm.string_metatable
    return of_strings is not None and of_strings.hash.get("__tostring") is not None


def plain_text(state: State, value: Value) -> str | None:
    """What `tostring` gives, or None if `__tostring` must be called."""
    if type(value) is str:
        if not has_custom_text(state):
            return value
    elif (type(value) is int or type(value) is float) and "number" not in state.type_metatables:
        return state.dialect.numbers.format(value)
    metatable = state.metatable_of(value)
    if metatable is not None and metatable.hash.get("__tostring") is not None:
        return None
    if type(value) is str:
        return value
    if (text := scalar_text(value, state.dialect)) is not None:
        return text
    name = None if metatable is None or not state.dialect.has_type_names else metatable.hash.get("__name")
    address = value.address if type(value) is LightUserdata else id(value)
    pointer = hex(address) if address else "(nil)"
    return paid(state, f"{name}: {pointer}") if type(name) is str else f"{type_name(value)}: {pointer}"


@restartable("tostring")
def stringify(state: State, value: Value) -> Resumable:
    """It always yields once, so a restartable or replayed function can delegate to it."""
    text = plain_text(state, value)
    answer = yield (state.metafield(value, "__tostring"), value) if text is None else partial(str, text)
    text = to_string(first(answer), state.dialect)
    if text is None:
        raise LibraryError("'__tostring' must return a string")
    return text
