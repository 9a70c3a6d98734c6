"""A value's tag, and the string table."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from typing import TYPE_CHECKING

from moonlet.bytecode.prototype import MAX_SHORT_STRING
from moonlet.inspect.labels import label
from moonlet.inspect.running import InspectionError
from moonlet.runtime.gc.marking import Marker
from moonlet.runtime.gc.marks import is_collectable
from moonlet.runtime.tables.hashing import hash_float
from moonlet.runtime.values import TRUE, Boolean, Closure, LightUserdata, Native, Value, type_name

if TYPE_CHECKING:
    from moonlet.runtime.state import State

# In the order of their tags.
_TYPES = ("nil", "boolean", "light userdata", "number", "string", "table", "function", "userdata", "thread")
_VARIANT_SHIFT, _COLLECTABLE_SHIFT = 4, 6


@dataclass(frozen=True)
class ValueView:
    """`tag` has `base_tag` in bits 0-3, `variant_tag` in bits 4-5 and `collectable` in bit 6.

    `hash` is None for a value that has none, or none yet. `bucket` is an interned string's chain.
    """

    text: str
    type: str
    variant: str | None
    tag: int
    base_tag: int
    variant_tag: int
    collectable: bool
    python_class: str
    hash: int | None
    interned: bool
    bucket: int | None


@dataclass(frozen=True)
class Chain:
    bucket: int
    strings: list[str]


@dataclass(frozen=True)
class StringsView:
    """`chain_lengths[n]` is the number of buckets that hold n strings."""

    hash_seed: int
    count: int
    size: int
    load: float
    chain_lengths: list[int]
    longest_chains: list[Chain]


def view_value(state: State, value: Value) -> ValueView:
    kind = "light userdata" if type(value) is LightUserdata else type_name(value)
    base_tag = _TYPES.index(kind)
    variant_tag, variant = _variant(value)
    collectable = type(value) is str or is_collectable(value)
    its_hash = _hash(state, value)
    bucket = None
    if type(value) is str and state.strings is not None and its_hash is not None and value in state.strings:
        bucket = its_hash % state.strings.size
    return ValueView(
        text=label(value),
        type=kind,
        variant=variant,
        tag=base_tag | variant_tag << _VARIANT_SHIFT | collectable << _COLLECTABLE_SHIFT,
        base_tag=base_tag,
        variant_tag=variant_tag,
        collectable=collectable,
        python_class=type(value).__name__,
        hash=its_hash,
        interned=bucket is not None,
        bucket=bucket,
    )


def _variant(value: Value) -> tuple[int, str | None]:
    if type(value) is int or type(value) is float:
        return (1, "integer") if type(value) is int else (0, "float")
    if type(value) is str:
        return (1, "long string") if len(value) > MAX_SHORT_STRING else (0, "short string")
    if type(value) is Native:
        return (1, "light host function") if value.is_light() else (2, "host closure")
    return 0, "Lua closure" if type(value) is Closure else None


def _hash(state: State, value: Value) -> int | None:
    if type(value) is str and state.strings is not None:
        return state.strings.long_hashes.get(value) if len(value) > MAX_SHORT_STRING else state.strings.hash_of(value)
    if type(value) is float:
        return hash_float(value)
    if type(value) is Boolean:
        return int(value is TRUE)
    return value if type(value) is int else None


def view_strings(state: State, top: int) -> StringsView:
    strings = state.strings
    if strings is None:
        raise InspectionError("only a state with a hash_seed has a string table")
    # Marking leaves exactly the live strings in the table.
    Marker(state).mark_heap([list(source()) for source in state.collector.host_roots])
    chains = [strings.chain(bucket) for bucket in range(strings.size)]
    lengths = Counter(map(len, chains))
    longest = nlargest(top, range(strings.size), key=lambda bucket: len(chains[bucket]))
    return StringsView(
        hash_seed=strings.seed,
        count=strings.count,
        size=strings.size,
        load=strings.count / strings.size,
        chain_lengths=[lengths[length] for length in range(max(lengths) + 1)],
        longest_chains=[
            Chain(bucket, [label(text) for text in chains[bucket]]) for bucket in longest if chains[bucket]
        ],
    )
