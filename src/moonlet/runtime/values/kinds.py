"""What holds for a value of any type."""

from __future__ import annotations

from moonlet.runtime.values.booleans import Boolean
from moonlet.runtime.values.closures import Closure
from moonlet.runtime.values.natives import Native
from moonlet.runtime.values.threads import Thread
from moonlet.runtime.values.userdata import LightUserdata, Userdata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.values.results import Value

# Tables add themselves.
TYPE_NAMES: dict[type, str] = {
    type(None): "nil",
    Boolean: "boolean",
    int: "number",
    float: "number",
    str: "string",
    Closure: "function",
    Native: "function",
    Userdata: "userdata",
    LightUserdata: "userdata",
    Thread: "thread",
}


def type_name(value: Value) -> str:
    return TYPE_NAMES[type(value)]


def raw_equal(a: Value, b: Value) -> bool:
    if type(a) in (int, float, str, LightUserdata):
        return bool(a == b)
    return a is b


def is_function(value: Value) -> bool:
    return type(value) is Closure or type(value) is Native
