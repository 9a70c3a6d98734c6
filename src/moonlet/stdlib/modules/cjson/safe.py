"""`cjson.safe`, whose `encode` and `decode` return nil and a message where those of `cjson` raise an error."""

from __future__ import annotations

from types import GeneratorType

from moonlet.runtime.calls.natives import Library
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.signals import ArgumentError, LibraryError
from moonlet.runtime.values import Native, Results, Value
from moonlet.stdlib.buffer import paid
from moonlet.stdlib.modules.cjson import decoding, encoding, new_module, only_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table
    from moonlet.stdlib.modules.cjson.settings import Settings

library = Library("cjson.safe")


def open_library(state: State) -> Table:
    return new_module(state, library)


def _attempt(
    convert: Callable[[State, Settings, Value], Results | Resumable], state: State, settings: Settings, value: Value
) -> Resumable:
    try:
        outcome = convert(state, settings, value)
        return (yield from outcome) if type(outcome) is GeneratorType else outcome
    except ArgumentError as error:
        return None, paid(state, f"bad argument #{error.position} to '?' ({error.value})")
    except LibraryError as error:
        return None, paid(state, error.value)


@library.function
def encode(state: State, function: Native, *arguments: Value) -> Resumable:
    return _attempt(encoding.encode, state, function.payload, only_argument(arguments))


@library.function
def decode(state: State, function: Native, *arguments: Value) -> Resumable:
    return _attempt(decoding.decode, state, function.payload, only_argument(arguments))


@library.function
def new(state: State) -> Table:
    return open_library(state)
