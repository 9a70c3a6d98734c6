"""The userdata that `lfs` makes and takes."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import wrong_type
from moonlet.runtime.signals import LibraryError
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.values import Native, Userdata, Value
from moonlet.stdlib.io.files import check_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from moonlet.dialects import Dialect
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Builtin
    from moonlet.runtime.values.natives import Check
    from moonlet.stdlib.io.streams import Stream


def new_maker(
    state: State, code: Builtin, type_name: str, methods: Mapping[str, Native], metamethods: Mapping[str, Native]
) -> Native:
    """A function that makes handles. Its payload is their metatable, which the collector finds as an upvalue."""
    metatable = state.new_record({"__index": state.new_record(methods), **metamethods})
    if state.dialect.has_type_names:
        raw_set(metatable, "__name", type_name)
    raw_set(state.registry, type_name, metatable)
    return Native(code, [metatable], metatable)


def handle_check(payload_class: type, type_name: str) -> Check:
    def check(value: Value, position: int, dialect: Dialect) -> Value:
        if type(value) is not Userdata or type(value.payload) is not payload_class:
            raise wrong_type(value, position, type_name, dialect)
        return value

    return check


def check_unclosed_file(value: Value, function_name: str, dialect: Dialect) -> Stream:
    """The stream of a first argument."""
    stream: Stream = check_file(value, 1, dialect).payload
    if stream.is_closed:
        raise LibraryError(f"{function_name}: closed file")
    return stream
