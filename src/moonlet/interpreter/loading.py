"""From a chunk to its main function in a state, through the code cache.

A state pays the same whether or not the chunk is found. If paying could reach a limit, the chunk is compiled after all,
so that the call stops at the very point where it would have.
"""

from __future__ import annotations

from moonlet.bytecode.errors import ChunkError
from moonlet.compiler.loader import FailedChunk, is_source, load_in_stages
from moonlet.interpreter.loop import interpret
from moonlet.runtime.code_cache import CODE_CACHE, Bill, SharedChunk
from moonlet.runtime.limits.memory import LARGE_ALLOCATION
from moonlet.runtime.values import Closure, Realm, Routine, SharedRoutine, Upvalue, closed_upvalue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.protection import ChunkKeys
    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.descent import Stages
    from moonlet.runtime.state import State

_NEVER = 1 << 62
_ALWAYS_CACHED = 8 << 20
# In the cache, the name of a snapshot's chunks. A host cannot give it, and a script looks up only source.
_SAVED = "snapshot"


def load(
    state: State,
    content: str,
    name: str,
    mode: str,
    keys: ChunkKeys | None,
    known: SharedChunk | None = None,
    is_from_script: bool = False,
    realm: Realm | None = None,
) -> Stages[Closure]:
    """Raises ChunkError. `content` is a Lua string, and `known` what the caller has of it from an earlier time."""
    if not is_source(content, mode):
        prototype = yield from load_in_stages(content, name, mode, keys, state.charge, state.dialect)
        return instantiate(state, prototype, realm)
    chunk = known or (CODE_CACHE.find(content, name, state.dialect) if state.shares_code else None)
    if chunk is not None and (function := load_again(state, chunk, realm)) is not None:
        return function
    bill = Bill(state.charge)
    try:
        prototype = yield from load_in_stages(content, name, mode, keys, bill.charge, state.dialect)
    except ChunkError as error:
        state.failed_chunk = FailedChunk(error, content, name, state.dialect)
        raise
    if chunk is None:
        if not (state.shares_code and CODE_CACHE.capacity):
            return instantiate(state, prototype, realm)
        chunk = SharedChunk(prototype, bill, content)
        if not is_from_script or _may_add(state, chunk.size() + len(name)):
            CODE_CACHE.add(content, name, chunk)
    chunk.loads += 1
    return _main_function(state, _shared_routine(state, chunk), realm or state.realm)


def _may_add(state: State, size: int) -> bool:
    """The cache is not the state's memory, so under a limit its scripts may fill only so much of it."""
    limit = state.collector.limit
    if limit is not None and state.bytes_cached + size > _ALWAYS_CACHED + limit // 2:
        return False
    state.bytes_cached += size
    return True


def load_again(state: State, chunk: SharedChunk, realm: Realm | None = None) -> Closure | None:
    """None, with nothing paid, if the bill would bring the state to a limit."""
    bill, memory = chunk.bill, state.memory
    if bill.size > memory.credit and state.collector.is_near_limit(bill.size):
        return None
    if not state.meter.try_to_charge(bill.steps):
        return None
    memory.credit -= bill.size
    if bill.largest > LARGE_ALLOCATION:
        state.meter.expect_strings_of(bill.largest)
    chunk.loads += 1
    known = None if state.kind is None else chunk.routines.get(state.kind)
    return _main_function(state, known or _shared_routine(state, chunk), realm or state.realm)


def load_saved(state: State, content: str, charge: Charge) -> SharedRoutine:
    """The code of a binary chunk that is in a snapshot. Raises ChunkError."""
    chunk = CODE_CACHE.find(content, _SAVED, state.dialect) if state.shares_code else None
    if chunk is not None:
        charge(chunk.bill.steps, chunk.bill.size)
    else:
        from moonlet.bytecode.undump import undump

        bill = Bill(charge)
        chunk = SharedChunk(undump(content.encode("latin-1"), "=?", bill.charge, dialect=state.dialect), bill, content)
        if state.shares_code and CODE_CACHE.capacity:
            CODE_CACHE.add(content, _SAVED, chunk)
    chunk.loads += 1
    return _shared_routine(state, chunk)


def instantiate(state: State, prototype: Prototype, realm: Realm | None = None) -> Closure:
    """The main function of a chunk that is shared with nothing."""
    return _main_function(state, _new_shared_routine(state, prototype), realm or state.realm)


def _new_shared_routine(state: State, prototype: Prototype) -> SharedRoutine:
    return SharedRoutine(prototype, interpret, _NEVER if state.jit is None else state.jit.threshold)


def _shared_routine(state: State, chunk: SharedChunk) -> SharedRoutine:
    routine = _new_shared_routine(state, chunk.prototype)
    if not state.shares_code:
        return routine
    jit, has_plain_tables = state.jit, state.strings is None
    if jit is None:
        state.kind = has_plain_tables, None, False
    else:
        state.kind = has_plain_tables, jit.threshold, jit.forced_failures is not None
    return chunk.routines.setdefault(state.kind, routine)


def in_realm(state: State, main: Closure, realm: Realm) -> Closure:
    """A chunk's main function again, as if `realm` had loaded it."""
    return _main_function(state, main.routine.shared, realm)


def _main_function(state: State, shared: SharedRoutine, realm: Realm) -> Closure:
    """Its first upvalue, if it has one, is the globals."""
    environment = Upvalue()
    environment.value, environment.registers = realm.globals_of(state.thread), None
    upvalues: tuple[Upvalue, ...] = (environment,)
    if (count := len(shared.prototype.upvalues)) != 1:
        upvalues = (environment, *[closed_upvalue(None) for _ in range(count - 1)])[:count]
    return Routine(shared, realm).instantiate(upvalues)
