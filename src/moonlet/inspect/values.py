"""A value's tag, and the string table."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from typing import TYPE_CHECKING

from moonlet.inspect.labels import label
from moonlet.inspect.running import InspectionError, require_node_layout
from moonlet.inspect.tags import tag_of
from moonlet.runtime.gc.marking import Marker
from moonlet.runtime.tables.key_rules import key_rules_of
from moonlet.runtime.values import TRUE, Boolean, Value

if TYPE_CHECKING:
    from moonlet.runtime.state import State


@dataclass(frozen=True)
class ValueView:
    """`tag` has `base_tag` in bits 0-3, `variant_tag` in bits 4-5 and `collectable` in bit 6.

    In Lua 5.1 it is `base_tag` alone. `hash` is None for a value that has none, or none yet.
    `bucket` is an interned string's chain.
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

    hash_seed: int | None
    count: int
    size: int
    load: float
    chain_lengths: list[int]
    longest_chains: list[Chain]


def view_value(state: State, value: Value) -> ValueView:
    tag = tag_of(value, state.dialect)
    its_hash = _hash(state, value)
    bucket = None
    if type(value) is str and state.strings is not None and its_hash is not None and value in state.strings:
        bucket = its_hash % state.strings.size
    return ValueView(
        text=label(value, state.dialect),
        type=tag.type,
        variant=tag.variant,
        tag=tag.number,
        base_tag=tag.base,
        variant_tag=tag.variant_number,
        collectable=tag.is_collectable,
        python_class=type(value).__name__,
        hash=its_hash,
        interned=bucket is not None,
        bucket=bucket,
    )


def _hash(state: State, value: Value) -> int | None:
    if not state.dialect.has_node_layout:
        return None
    if type(value) is str and (strings := state.strings) is not None:
        return strings.long_hashes.get(value) if len(value) > strings.longest_interned else strings.hash_of(value)
    if type(value) is int or type(value) is float:
        return key_rules_of(state.dialect).hash_number(value)
    return int(value is TRUE) if type(value) is Boolean else None


def view_strings(state: State, top: int) -> StringsView:
    require_node_layout(state.dialect, "showing the string table")
    strings = state.strings
    if strings is None:
        raise InspectionError("only a state with a hash_seed has a string table")
    # Marking leaves exactly the live strings in the table.
    Marker(state).mark_heap([list(source()) for source in state.collector.host_roots])
    chains = [strings.chain(bucket) for bucket in range(strings.size)]
    lengths = Counter(map(len, chains))
    longest = nlargest(top, range(strings.size), key=lambda bucket: len(chains[bucket]))
    return StringsView(
        hash_seed=strings.seed if key_rules_of(state.dialect).is_seeded else None,
        count=strings.count,
        size=strings.size,
        load=strings.count / strings.size,
        chain_lengths=[lengths[length] for length in range(max(lengths) + 1)],
        longest_chains=[
            Chain(bucket, [label(text, state.dialect) for text in chains[bucket]])
            for bucket in longest
            if chains[bucket]
        ],
    )
