"""Typed functions as Lua functions."""

from __future__ import annotations

import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from inspect import getattr_static, isawaitable
from types import MethodType
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from moonlet.embed.callbacks import DECLARATION, callback_builtin, new_callback
from moonlet.embed.copying import check_size_of_copy
from moonlet.embed.objects import check_receiver
from moonlet.embed.validation.annotations import Names, local_types
from moonlet.embed.validation.kinds import Kind, kind_of
from moonlet.embed.validation.mismatches import explain_errors, explain_refusal
from moonlet.embed.validation.reading import FREE_SIZE_OF_ERRORS, Reader, Unreadable
from moonlet.embed.validation.results import simplify
from moonlet.embed.validation.signatures import UNUSABLE_ANNOTATION, Parameter, Signature
from moonlet.embed.wrappers import Styled
from moonlet.interpreter.pauses import abandon
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.stack.readers import native_entry
from moonlet.runtime.values import MANY, Native, Results, Value

if TYPE_CHECKING:
    from moonlet.embed.conversion import Conversion
    from moonlet.embed.host import Host
    from moonlet.runtime.state import Depth
    from moonlet.runtime.tables.table import Table

# What pydantic takes to give one of its errors to Python.
_ERROR_DETAILS_SIZE = 512
_SCALARS = (type(None), bool, int, float, str)


@dataclass(frozen=True, eq=False)
class Declaration:
    """What `typed` knows of a function. Annotations are looked at when it first goes into a state.

    With a `receiver`, it is the method `name` of that exposed class, and a script gives the object first.
    """

    function: Callable[..., Any]
    names: Names
    receiver: type | None = None
    name: str = ""
    is_bound: bool = False
    _signatures: dict[tuple[type | None, bool], Signature] = field(default_factory=dict)

    def signature_of(self, callee: object) -> Signature:
        """`callee` has this declaration. It may be the function, a bound method or a decorator's wrapper."""
        owner, is_bound = self.receiver, self.is_bound
        if type(callee) is MethodType:
            owner, is_bound = callee.__self__ if isinstance(callee.__self__, type) else type(callee.__self__), True
        if (owner, is_bound) not in self._signatures:
            self._signatures[owner, is_bound] = Signature(self.function, self.names, owner, is_bound)
        return self._signatures[owner, is_bound]

    def of_partial(self, function: Callable[..., Any]) -> Declaration:
        return Declaration(function, self.names)

    def method_of(self, kind: type, name: str) -> Callable[..., Any]:
        def method(target: Any, /, *arguments: Any, **options: Any) -> Any:
            return getattr(target, name)(*arguments, **options)

        is_bound = not isinstance(getattr_static(kind, name), staticmethod)
        setattr(method, DECLARATION, Declaration(self.function, self.names, kind, name, is_bound))
        return method

    def new_callback(self, host: Host, callee: Callable[..., Any]) -> Native:
        native = new_callback(host, callee, _TYPED_CALLBACK)
        native.payload.tool = Tool(host, self, self.signature_of(callee))
        return native


class Tool:
    """A typed function in one state."""

    def __init__(self, host: Host, declaration: Declaration, signature: Signature) -> None:
        self._host = host
        self._conversion = cast("Conversion", host.converter)
        self._declaration = declaration
        self.signature = signature

    def call(self, callee: Callable[..., Any], values: Sequence[Value]) -> Any:
        conversion, reader = self._conversion, Reader(self._host, self._conversion)
        arguments, options = self._arguments(reader, values)
        conversion.size_of_typed_arguments += reader.size
        try:
            returned = callee(*arguments, **options)
        finally:
            conversion.size_of_typed_arguments -= reader.size
        if type(returned) in _SCALARS:
            return returned
        if not isawaitable(returned):
            return self.as_data(returned)
        pending = self._when_done(returned, reader.size)
        weakref.finalize(pending, abandon, returned)  # It may be closed before it has begun.
        return pending

    async def _when_done(self, awaitable: Awaitable[Any], size_of_arguments: int) -> Any:
        self._conversion.size_of_typed_arguments += size_of_arguments
        try:
            return self.as_data(await awaitable)
        finally:
            self._conversion.size_of_typed_arguments -= size_of_arguments

    def as_data(self, returned: Any) -> Any:
        if type(returned) is tuple and not self.signature.returns_list:
            return tuple(Styled(each, simplify=simplify) for each in returned)
        return Styled(returned, simplify=simplify)

    def _arguments(self, reader: Reader, values: Sequence[Value]) -> tuple[list[Any], dict[str, Any]]:
        signature, receiver = self.signature, self._declaration.receiver
        arguments: list[Any] = []
        encode = self._conversion.encode

        def take(parameter: Parameter, if_absent: Value = None) -> Any:
            position = len(arguments) + 1
            value = values[position - 1] if position <= len(values) else None
            if value is None and parameter.make_default is not None:
                return parameter.make_default()
            try:
                return _convert(
                    self._host, reader, parameter.name, parameter.kind, if_absent if value is None else value
                )
            except Mismatch as mismatch:
                raise ArgumentError(position, encode(str(mismatch)), encode(signature.name)) from None

        if receiver is not None:
            arguments.append(self._conversion.to_python(values[0]) if values else None)
            check_receiver(receiver, arguments[0], self._declaration.name)
        for parameter in signature.positional:
            arguments.append(take(parameter))
        while signature.rest is not None and len(arguments) < len(values):
            self._host.state.charge(1)
            arguments.append(take(signature.rest))
        options = {} if signature.options is None else take(signature.options, self._host.state.make_table(0, 0))
        for name in signature.fixed_keywords:
            if name in options:  # By way of `**kwargs`.
                raise ArgumentError(
                    len(arguments) + 1, encode(f'options: "{name}" cannot be set'), encode(signature.name)
                )
        for position in range(len(arguments) + (signature.options is not None), len(values)):
            if values[position] is not None:
                raise ArgumentError(position + 1, "no more arguments expected", encode(signature.name))
        return arguments, options


class Mismatch(Exception):
    """A value does not fit its type."""


def _convert(host: Host, reader: Reader, name: str, kind: Kind, value: Value) -> Any:
    try:
        data = reader.read(value, kind.shape)
        return kind.validate(data)
    except Unreadable as refusal:
        raise Mismatch(explain_refusal(name, refusal)) from None
    except ValidationError as failure:
        host.state.charge(failure.error_count())
        check_size_of_copy(
            _ERROR_DETAILS_SIZE * failure.error_count() - FREE_SIZE_OF_ERRORS, host.state.collector.limit
        )
        errors = failure.errors(include_url=False, include_context=False, include_input=False)
        raise Mismatch(explain_errors(name, errors, kind.shape, data)) from None


def convert_table(host: Host, table: Table, annotation: Any) -> Any:
    """For a job: `Table.to_python(kind)`."""
    try:
        kind = kind_of(annotation, local_types())
    except UNUSABLE_ANNOTATION as error:
        raise TypeError(f"{annotation!r} cannot be used as a type: {error}") from error
    try:
        return _convert(host, Reader(host, cast("Conversion", host.converter), makes_exposed=True), "", kind, table)
    except Mismatch as mismatch:
        raise ValueError(str(mismatch)) from None


@native_entry
def _call(native: Native, depth: Depth, *rest: Value) -> Results:
    guest, stack = native.payload, depth.state.stack
    stack.entry = depth.inner
    try:
        results: Results = guest.finish(guest.tool.call(guest.target, rest))
        return results
    except Exception as error:
        raise guest.failure(error) from None
    finally:
        stack.entry = stack.no_room


_TYPED_CALLBACK = callback_builtin(dict.fromkeys(range(MANY + 1), _call))
# Compiled code would convert the arguments in the usual way, and call the target itself.
_TYPED_CALLBACK.calls_host = False
