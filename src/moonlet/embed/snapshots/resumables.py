"""Library functions that wait for a call, in a snapshot. stdlib/restarting.py has the idea."""

from __future__ import annotations

from functools import partial
from inspect import GEN_CLOSED, getgeneratorstate
from typing import TYPE_CHECKING

from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.snapshots.fields import SUPPLIED, annotations_of, arguments_for, require, saved, take
from moonlet.embed.snapshots.graph import Schema, Unsavable
from moonlet.embed.snapshots.reader import blaming
from moonlet.runtime.calls.resumable import Resuming
from moonlet.runtime.limits.sizes import GENERATOR_SIZE
from moonlet.runtime.signals import Unwind
from moonlet.runtime.stack.readers import locals_of
from moonlet.runtime.values import Results
from moonlet.stdlib import sorting  # noqa: F401  # The one savable module that opening a library does not import.
from moonlet.stdlib.requests import first_result
from moonlet.stdlib.restarting import RESTARTABLE_BY_CODE, SAVABLE, replay

if TYPE_CHECKING:
    from typing import Any

    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer
    from moonlet.runtime.calls.resumable import Resumable

schema = Schema()

_DIALECT_FOLDERS = {dialect_of(version).folder for version in VERSIONS}
_MOST_GENERATORS = 64  # In one record. The library nests only a few.


@schema.describes(Resuming)
def _describe(writer: Writer, record: Resuming) -> Description:
    """One that has raised an error stays on the stack while a handler runs, and in a dead coroutine."""
    if getgeneratorstate(record.generator) == GEN_CLOSED:
        return "library work", ()
    return "library work", [*map(_describe_generator, (*record.outer, record.generator))]


def _describe_generator(generator: Any) -> object:
    """Its name, its arguments and its answers."""
    code, variables = generator.gi_code, locals_of(generator.gi_frame)
    if code is replay.__code__:
        savable, arguments, answers = variables["savable"], variables["arguments"], variables["answers"]
    elif (savable := RESTARTABLE_BY_CODE.get(code)) is not None:
        arguments, answers = [variables[name] for name in code.co_varnames[: code.co_argcount]], []
        if annotations_of(savable.body)[1] is not None:
            arguments += variables[code.co_varnames[code.co_argcount]]
    else:
        raise Unsavable(f"a call of '{code.co_name.strip('_')}' that has not returned")
    supplied = sum(annotation in SUPPLIED for annotation in annotations_of(savable.body)[0])
    return saved([savable.name, arguments[supplied:], answers])


@schema.fills("library work", Resuming, GENERATOR_SIZE)
def _fill(record: Resuming, reader: Reader, *generators: object) -> None:
    """They are restarted last, since library code may look at anything."""
    require(len(generators) <= _MOST_GENERATORS, "it nests too deeply")
    Resuming.__init__(record, first_result(None), ())
    record.generator.close()
    if generators:
        reader.afterwards.append(partial(_restart_all, reader, record, [*map(take, generators)]))


def _restart_all(reader: Reader, record: Resuming, generators: list[list[Any]]) -> None:
    with blaming("library work"):
        *outer, record.generator = [_restart(*arguments_for(_restart, reader, fields)) for fields in generators]
    record.outer = tuple(outer)


def _restart(reader: Reader, name: str, fields: list[object], answers: list[Results]) -> Resumable:
    savable = SAVABLE[name]
    folders = _DIALECT_FOLDERS.intersection(savable.body.__module__.split("."))
    require(folders <= {reader.state.dialect.folder}, "it is of another version")
    if savable.needs_trust:
        reader.require_trust(f"a call of '{name}'")
    reader.state.meter.check_clock()
    arguments = arguments_for(savable.body, reader, fields)
    generator = (
        replay(savable, arguments, answers, is_restored=True) if savable.is_replayed else savable.body(*arguments)
    )
    request = next(generator, None)
    require(request is not None and not isinstance(request, Unwind), "it waits for no call")
    return generator
