"""Lua functions in a snapshot: chunks, routines, closures and upvalues. No feedback and no compiled code is saved."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.undump import MAX_FUNCTION_DEPTH
from moonlet.embed.snapshots.fields import are_values, require
from moonlet.embed.snapshots.graph import Schema
from moonlet.interpreter.loading import load_saved
from moonlet.runtime.limits.sizes import functions_in, size_of_prototype
from moonlet.runtime.values import TRUE, Closure, Realm, Routine, SharedRoutine, Upvalue

if TYPE_CHECKING:
    from moonlet.embed.snapshots.graph import Description, Section
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer

schema = Schema()

_ROUTINE_SIZE = 400
_UPVALUES_ONLY = frozenset({Upvalue})


@schema.describes(SharedRoutine)
def _describe_chunk(writer: Writer, main: SharedRoutine) -> Description:
    return None if writer.is_fork else ("chunk", (dump(main.prototype).decode("latin-1"),))


@schema.makes("chunk")
def _load_chunk(reader: Reader, content: str) -> SharedRoutine:
    require(id(content) not in reader.memos["chunks"], "it comes twice")
    reader.memos["chunks"][id(content)] = content
    try:
        return load_saved(reader.state, content, lambda steps, size: reader.pay(size))
    except ChunkError as error:
        raise ValueError(error.args[0]) from None


@schema.describes(Routine)
def _describe_routine(writer: Writer, routine: Routine) -> Description:
    parent = routine.parent
    return "routine", (routine.shared, routine.realm) if parent is None else (parent, routine.shared.position)


@schema.fills_all("routine", Routine, _ROUTINE_SIZE)
def _fill_routines(reader: Reader, section: Section) -> None:
    """A chunk and a realm, or else the enclosing routine and a position among its functions."""
    require({*section.field_counts} <= {2})
    origins = dict(zip(section.objects, zip(section.fields[::2], section.fields[1::2], strict=True), strict=True))
    for batch in reader.batches(section.objects):
        # A stack, so that one can wait for the function that encloses it.
        waiting = batch[::-1]
        while waiting:
            routine = waiting.pop()
            if (fields := origins.pop(routine, None)) is None:
                continue
            origin, place = fields
            if type(origin) is SharedRoutine and type(place) is Realm:
                _pay_for_load(reader, origin)
                Routine.__init__(routine, origin, place)
            elif type(origin) is not Routine or type(place) is not int or place < 0:
                require(False)
            elif origin in origins:
                require(len(waiting) < len(batch) + 2 * MAX_FUNCTION_DEPTH, "it is in no chunk")
                origins[routine] = fields
                waiting += routine, origin
            else:
                require(origin is not routine and place not in origin.children, "it comes twice")
                Routine.__init__(routine, origin.shared.child(place), origin.realm, origin)
                origin.children[place] = routine


def _pay_for_load(reader: Reader, main: SharedRoutine) -> None:
    """The collector goes through a chunk once for each load of it. The first was paid for with the chunk."""
    if reader.limits.memory is None:
        return
    sizes = reader.memos["chunk sizes"]
    if main in sizes:
        sizes[main] = sizes[main] or sum(map(size_of_prototype, functions_in(main.prototype)))
        reader.pay(sizes[main])
    else:
        sizes[main] = 0


@schema.describes_all(Upvalue, "upvalue")
def _describe_upvalues(writer: Writer, upvalues: list[Upvalue]) -> tuple[list[int], list[object]]:
    return [1] * len(upvalues), [upvalue.value for upvalue in upvalues]


@schema.fills_all("upvalue", Upvalue)
def _fill_upvalues(reader: Reader, section: Section) -> None:
    """A frame opens its own."""
    require({*section.field_counts} <= {1} and are_values(section.fields))
    for upvalue, value in zip(section.objects, section.fields, strict=True):
        upvalue.value, upvalue.registers = value, None


@schema.describes(Closure)
def _describe_closure(writer: Writer, closure: Closure) -> Description:
    routine = closure.routine
    return "closure", (routine, routine.last_closure is closure, *closure.upvalues)


@schema.fills_all("closure", Closure)
def _fill_closures(reader: Reader, section: Section) -> None:
    for closure, fields in reader.rows(section):
        routine, is_last, upvalues = fields[0], fields[1], tuple(fields[2:])
        if not reader.is_fork:
            require(type(routine) is Routine and _UPVALUES_ONLY.issuperset(map(type, upvalues)))
            require(len(upvalues) == len(routine.prototype.upvalues), "it has the wrong number of upvalues")
        closure.routine, closure.entries, closure.upvalues = routine, routine.entries, upvalues
        if is_last is True or is_last is TRUE:
            routine.last_closure = closure
            routine.closure_count = 2 if routine.closure_count else 1
        else:
            routine.closure_count = 2
