"""Declaring native functions.

A library function is a Python function whose annotations say what it takes:

    @library.function
    def rep(state: State, s: str, n: int, separator: str = "") -> str: ...

- Leading parameters annotated `State`, `Dialect`, `Depth`, `Realm` (the function's own) or `Native` (the function
  itself) are supplied.
- `str`, `int` and `float` coerce as Lua's C API does. `Number` keeps an integer an integer. `Table`,
  `Function` and `Thread` check the type. `Value` takes anything but must be present. `bool` is Lua's truth.
  A library can add kinds of its own.
- A default, or `| None = None`, stands in for nil or a missing argument; for `Value`, only a missing one.
- `*rest` takes the remaining arguments, each checked by its annotation.
- It returns *results*. If it is annotated `-> None` there are none, and `-> bool` is made a Lua boolean.
- To call Lua code it returns a generator (see resumable.py), and says `Resumable` in its annotation.

From this an entry is generated for each argument count, when that count is first used.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import repeat
from types import CodeType, FunctionType, GeneratorType

from moonlet.runtime.calls.arguments import ABSENT, KINDS
from moonlet.runtime.calls.resumable import run_resumable
from moonlet.runtime.stack.readers import READER, has_rest_parameter, read_native
from moonlet.runtime.values import FALSE, MANY, TRUE, Builtin, Entry, Intrinsic, Native, Results, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeVar

    from moonlet.runtime.stack.depth import Depth
    from moonlet.runtime.values.natives import Check

    Body = TypeVar("Body", bound=Callable[..., Any])

_REQUIRED = object()

_DIALECT = "depth.state.dialect"
_SUPPLIED = {
    "State": "depth.state",
    "Dialect": _DIALECT,
    "Depth": "depth",
    "Native": "native",
    "Realm": "native.payload or depth.state.realm",
}


class Signature:
    """What a body's annotations say. `parameters` pairs each kind with its default."""

    __slots__ = ("parameters", "rest", "returns", "supplied")

    def __init__(self, body: Callable[..., Results]) -> None:
        body = getattr(body, "__wrapped__", body)
        code, annotations = body.__code__, body.__annotations__
        kinds = [annotations[name].removesuffix(" | None") for name in code.co_varnames[: code.co_argcount]]
        defaults = list(body.__defaults__ or ())
        defaults[:0] = [_REQUIRED] * (len(kinds) - len(defaults))
        self.supplied: list[str] = [kind for kind in kinds if kind in _SUPPLIED]
        self.parameters: list[tuple[str, Any]] = list(zip(kinds, defaults, strict=True))[len(self.supplied) :]
        self.rest: str | None = annotations[code.co_varnames[code.co_argcount]] if has_rest_parameter(code) else None
        self.returns: str = annotations["return"]

    def required_count(self) -> int:
        return sum(default is _REQUIRED for _, default in self.parameters)


def declare(name: str, body: Callable[..., Results], kinds: Mapping[str, Check] | None = None) -> Builtin:
    """`kinds` are the checks for annotations beyond the usual ones."""
    builtin = Builtin(name, body, _generate_and_call, kinds or {})
    builtin.takes_realm = "Realm" in body.__annotations__.values()
    return builtin


def hidden_native(body: Callable[..., Results]) -> Native:
    """A function for the runtime's own use, whose frames scripts do not see."""
    return Native(declare("", body))


def _generate_and_call(native: Native, depth: Depth, *arguments: Value) -> Results:
    count = min(len(arguments), MANY)
    entry = native.entries[count] = _generate_entry(native.routine, count)
    return entry(native, depth, *arguments)


def _generate_entry(builtin: Builtin, count: int) -> Entry:
    signature = Signature(builtin.body)
    namespace: dict[str, Any] = {
        READER: read_native,
        "body": builtin.body,
        "ABSENT": ABSENT,
        "TRUE": TRUE,
        "FALSE": FALSE,
        "GeneratorType": GeneratorType,
        "repeat": repeat,
        "run_resumable": run_resumable,
    }
    wanted = list(signature.parameters)
    if signature.rest:
        wanted += [(signature.rest, _REQUIRED)] * (count - len(wanted))
    names = [f"a{position}" for position in range(1, count + 1)]
    lines = [f"def entry({', '.join(['native', 'depth', *names, *['*rest'] * (count == MANY)])}):"]
    passed = [_SUPPLIED[kind] for kind in signature.supplied]
    for position, (kind, default) in enumerate(wanted, 1):
        passed.append(_checked_argument(builtin, namespace, kind, default, position, position <= count))
    if signature.rest and count == MANY:
        namespace["check"] = _kind(builtin, signature.rest)[1]
        checked = f"map(check, rest, range({MANY + 1}, {MANY + 1} + len(rest)), repeat({_DIALECT}))"
        passed.append("*rest" if signature.rest == "Value" else f"*{checked}")
    invocation = f"body({', '.join(passed)})"
    if signature.returns == "None":
        lines += [invocation, "return ()"]
    elif signature.returns == "bool":
        lines += [f"return TRUE if {invocation} else FALSE"]
    elif "Resumable" in signature.returns:
        lines += [f"r = {invocation}", "return run_resumable(depth, r) if type(r) is GeneratorType else r"]
    else:
        lines += [f"return {invocation}"]
    # A copy of the code, because Python specialises it to its globals.
    return FunctionType(_entry_code("\n ".join(lines)).replace(co_filename="<native>"), namespace)


@lru_cache(maxsize=512)
def _entry_code(source: str) -> CodeType:
    """Many entries have the same source, and differ only in their globals."""
    defined: dict[str, FunctionType] = {}
    # Not by way of `compile`, whose first use in a process sets up the classes of `ast`, in 2 ms.
    exec(source, defined)
    return defined["entry"].__code__


def _kind(builtin: Builtin, kind: str) -> tuple[tuple[type, ...], Check]:
    return ((), builtin.kinds[kind]) if kind in builtin.kinds else KINDS[kind]


def _checked_argument(
    builtin: Builtin, namespace: dict[str, Any], kind: str, default: Any, position: int, given: bool
) -> str:
    classes, namespace[f"check{position}"] = _kind(builtin, kind)
    namespace[f"default{position}"] = default
    name = f"a{position}"
    if not given:
        return f"check{position}(ABSENT, {position}, {_DIALECT})" if default is _REQUIRED else f"default{position}"
    if kind == "Value":
        return name
    expression = f"check{position}({name}, {position}, {_DIALECT})"
    if default is not _REQUIRED:
        expression = f"default{position} if {name} is None else {expression}"
    namespace.update({exact.__name__: exact for exact in classes})
    test = " or ".join(f"type({name}) is {exact.__name__}" for exact in classes)
    return f"{name} if {test} else {expression}" if classes else expression


class Library:
    """The functions of one Lua library, shared by all states. If they `read_arguments`, it is from the stack."""

    def __init__(self, name: str, kinds: Mapping[str, Check] | None = None, read_arguments: bool = False) -> None:
        self.name = name
        self.functions: dict[str, Native] = {}
        self._kinds = kinds
        self._read_arguments = read_arguments

    def variant(self, without: str = "") -> Library:
        """For another dialect: these functions, less those named. Those that it then declares take their places."""
        variant = Library(self.name, self._kinds, self._read_arguments)
        variant.functions = self.functions.copy()
        for name in without.split():
            del variant.functions[name]
        return variant

    def function(self, body: Body) -> Body:
        """Add `body` under its own name, less any trailing underscore."""
        self._add(body)
        return body

    def intrinsic(self, intrinsic: Intrinsic, operand: object = None) -> Callable[[Body], Body]:
        """`function`, for one whose usual cases the JIT can do without a call."""

        def add(body: Body) -> Body:
            builtin = self._add(body).routine
            builtin.intrinsic, builtin.intrinsic_operand = intrinsic, operand
            return body

        return add

    def builtin(self, body: Callable[..., Results]) -> Builtin:
        """Code for functions that the library makes as it runs, such as iterators."""
        builtin = declare(f"{self.name}.{body.__name__.removesuffix('_')}", body, self._kinds)
        builtin.reads_arguments = self._read_arguments
        return builtin

    def _add(self, body: Callable[..., Results]) -> Native:
        builtin = self.builtin(body)
        native = self.functions[body.__name__.removesuffix("_")] = builtin.light_function = Native(builtin)
        return native
