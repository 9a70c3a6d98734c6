"""Declaring native functions. Argument checks and their messages come from here and nowhere else.

A library function is a Python function whose annotations say what it takes:

    @library.function
    def rep(state: State, s: str, n: int, separator: str = "") -> str: ...

- Leading parameters annotated `State`, `Level` or `Native` (the function's own value) are supplied.
- `str`, `int` and `float` coerce as Lua's C API does. `Number` keeps an integer an integer. `Table`,
  `Function` and `Thread` check the type. `Value` takes anything but must be present. `bool` is Lua's truth.
  A library can add kinds of its own.
- A default, or `| None = None`, stands in for nil or a missing argument; for `Value`, only a missing one.
- `*rest` takes the remaining arguments, each checked by its annotation.
- It returns *results*. If it is annotated `-> None` there are none, and `-> bool` is made a Lua boolean.
- To call Lua code it returns a generator (see `calls.Resumable`), and says `Resumable` in its annotation.

From this an entry is generated for each argument count, when that count is first used.
"""

from __future__ import annotations

from types import GeneratorType

from moonlet.runtime.calls import described_type, run_resumable
from moonlet.runtime.operators import to_integer, to_number, to_string
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.stack import READER, read_native
from moonlet.runtime.table import Table
from moonlet.runtime.values import FALSE, MANY, TRUE, Closure, LightUserdata, Native, Results, Thread, Value, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Protocol, TypeAlias, TypeVar

    from moonlet.runtime.signals import ScriptError
    from moonlet.runtime.state import Level
    from moonlet.runtime.values import Entry

    Body = TypeVar("Body", bound=Callable[..., Any])
    # Given an argument (or ABSENT) and its position, returns what the function receives.
    Check: TypeAlias = Callable[[Value, int], Any]
    Number: TypeAlias = int | float
    Function: TypeAlias = Closure | Native

    class HostFunction(Protocol):
        """A Python function of the host's. Compiled code converts the simplest values itself."""

        target: Callable[..., Any]
        # Its `to_python` converts an argument. Its `plain_text` is `str` if ASCII strings need no converting.
        converter: Any

        def finish(self, returned: Any) -> Results:
            """Convert what `target` returned. This must be called while the budget `is_alert`."""

        def failure(self, error: Exception) -> ScriptError: ...

else:
    Number = Function = object

ABSENT: Value = object()
_REQUIRED = object()
_HAS_REST_PARAMETER = 0x04


def wrong_type(value: Value, position: int, expected: str) -> ArgumentError:
    if value is ABSENT:
        return ArgumentError(position, f"{expected} expected, got no value")
    got = "light userdata" if type(value) is LightUserdata else described_type(value)
    return ArgumentError(position, f"{expected} expected, got {got}")


def check_string(value: Value, position: int) -> str:
    text = to_string(value)
    if text is None:
        raise wrong_type(value, position, "string")
    return text


def check_integer(value: Value, position: int) -> int:
    integer = to_integer(value)
    if integer is None:
        check_number(value, position)
        raise ArgumentError(position, "number has no integer representation")
    return integer


def check_small_integer(value: Value, position: int) -> int:
    """For a stack level or a variable's index, of which lua5.3 reads only the low 32 bits."""
    return (check_integer(value, position) + 2**31) % 2**32 - 2**31


def check_float(value: Value, position: int) -> float:
    number = to_number(value)
    if number is None:
        raise wrong_type(value, position, "number")
    return float(number)


def check_number(value: Value, position: int) -> int | float:
    """Only a real integer stays one: a string that spells one becomes a float."""
    return value if type(value) is int else check_float(value, position)


def check_present(value: Value, position: int) -> Value:
    if value is ABSENT:
        raise ArgumentError(position, "value expected")
    return value


def check_thread(value: Value, position: int) -> Thread:
    if type(value) is not Thread:
        raise ArgumentError(position, "thread expected")
    return value


def _instance_check(name: str, *classes: type) -> Check:
    def check(value: Value, position: int) -> Value:
        if not isinstance(value, classes):
            raise wrong_type(value, position, name)
        return value

    return check


check_table = _instance_check("table", Table)
check_function = _instance_check("function", Closure, Native)

# By annotation: the classes that need no further check, and the check for anything else.
_KINDS: dict[str, tuple[tuple[type, ...], Check]] = {
    "str": ((str,), check_string),
    "int": ((int,), check_integer),
    "float": ((float,), check_float),
    "Number": ((int, float), check_number),
    "Table": ((Table,), check_table),
    "Function": ((Closure,), check_function),
    "Thread": ((Thread,), check_thread),
    "Value": ((), check_present),
    "bool": ((), lambda value, _: value is not ABSENT and is_true(value)),
}
_SUPPLIED = {"State": "level.state", "Level": "level", "Native": "native"}


class Signature:
    """What a body's annotations say. `parameters` pairs each kind with its default."""

    __slots__ = ("parameters", "rest", "returns", "supplied")

    def __init__(self, body: Any) -> None:
        code, annotations = body.__code__, body.__annotations__
        kinds = [annotations[name].removesuffix(" | None") for name in code.co_varnames[: code.co_argcount]]
        defaults = list(body.__defaults__ or ())
        defaults[:0] = [_REQUIRED] * (len(kinds) - len(defaults))
        self.supplied: list[str] = [kind for kind in kinds if kind in _SUPPLIED]
        self.parameters: list[tuple[str, Any]] = list(zip(kinds, defaults, strict=True))[len(self.supplied) :]
        has_rest = code.co_flags & _HAS_REST_PARAMETER
        self.rest: str | None = annotations[code.co_varnames[code.co_argcount]] if has_rest else None
        self.returns: str = annotations["return"]

    def required_count(self) -> int:
        return sum(default is _REQUIRED for _, default in self.parameters)


class Builtin:
    """The code of a native function, as a routine is the code of a closure.

    A builtin without a name is plumbing, and scripts do not see its frames.
    """

    __slots__ = ("body", "calls_host", "entries", "iterator", "kinds", "light_function", "name")

    def __init__(self, name: str, body: Callable[..., Any], kinds: Mapping[str, Check] | None = None) -> None:
        self.name = name
        self.body = body
        self.kinds = kinds or {}
        # For the JIT: the one function that has this code, and the iterator that it returns, if it is `pairs`-like.
        self.light_function: Native | None = None
        self.iterator: Native | None = None
        # Also for the JIT: whether the payload of each function with this code is a `HostFunction`.
        self.calls_host = False
        self.entries: list[Any] = [_generate_and_call] * (MANY + 1) + [None]

    def generate_entry(self, count: int) -> Entry:
        signature = Signature(self.body)
        namespace: dict[str, Any] = {
            READER: read_native,
            "body": self.body,
            "ABSENT": ABSENT,
            "TRUE": TRUE,
            "FALSE": FALSE,
            "GeneratorType": GeneratorType,
            "run_resumable": run_resumable,
        }
        wanted = list(signature.parameters)
        if signature.rest:
            wanted += [(signature.rest, _REQUIRED)] * (count - len(wanted))
        names = [f"a{position}" for position in range(1, count + 1)]
        lines = [f"def entry({', '.join(['native', 'level', *names, *['*rest'] * (count == MANY)])}):"]
        passed = [_SUPPLIED[kind] for kind in signature.supplied]
        for position, (kind, default) in enumerate(wanted, 1):
            passed.append(self._checked_argument(namespace, kind, default, position, position <= count))
        if signature.rest and count == MANY:
            namespace["check"] = self._kind(signature.rest)[1]
            checked = f"map(check, rest, range({MANY + 1}, {MANY + 1} + len(rest)))"
            passed.append("*rest" if signature.rest == "Value" else f"*{checked}")
        invocation = f"body({', '.join(passed)})"
        if signature.returns == "None":
            lines += [invocation, "return ()"]
        elif signature.returns == "bool":
            lines += [f"return TRUE if {invocation} else FALSE"]
        elif "Resumable" in signature.returns:
            lines += [f"r = {invocation}", "return run_resumable(level, r) if type(r) is GeneratorType else r"]
        else:
            lines += [f"return {invocation}"]
        exec(compile("\n ".join(lines), "<native>", "exec"), namespace)
        entry: Entry = namespace["entry"]
        return entry

    def _kind(self, kind: str) -> tuple[tuple[type, ...], Check]:
        return ((), self.kinds[kind]) if kind in self.kinds else _KINDS[kind]

    def _checked_argument(self, namespace: dict[str, Any], kind: str, default: Any, position: int, given: bool) -> str:
        classes, namespace[f"check{position}"] = self._kind(kind)
        namespace[f"default{position}"] = default
        name = f"a{position}"
        if not given:
            return f"check{position}(ABSENT, {position})" if default is _REQUIRED else f"default{position}"
        if kind == "Value":
            return name
        expression = f"check{position}({name}, {position})"
        if default is not _REQUIRED:
            expression = f"default{position} if {name} is None else {expression}"
        namespace.update({exact.__name__: exact for exact in classes})
        test = " or ".join(f"type({name}) is {exact.__name__}" for exact in classes)
        return f"{name} if {test} else {expression}" if classes else expression


def _generate_and_call(native: Native, level: Level, *arguments: Value) -> Results:
    count = min(len(arguments), MANY)
    entry = native.entries[count] = native.routine.generate_entry(count)
    return entry(native, level, *arguments)


class Library:
    """The functions of one Lua library, shared by all states."""

    def __init__(self, name: str, kinds: Mapping[str, Check] | None = None) -> None:
        self.name = name
        self.kinds = kinds
        self.functions: dict[str, Native] = {}

    def function(self, body: Body) -> Body:
        """Add `body` under its own name, less any trailing underscore."""
        name = body.__name__.removesuffix("_")
        builtin = Builtin(f"{self.name}.{name}", body, self.kinds)
        self.functions[name] = builtin.light_function = Native(builtin)
        return body

    def builtin(self, body: Callable[..., Any]) -> Builtin:
        """Code for functions that the library makes as it runs, such as iterators."""
        return Builtin(f"{self.name}.{body.__name__}", body, self.kinds)
