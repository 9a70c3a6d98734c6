"""Puts the tiers together into a state."""

from __future__ import annotations

from moonlet.dialects import LUA_53, Dialect
from moonlet.interpreter import engine
from moonlet.jit.tiering import DEFAULT_THRESHOLD, Jit
from moonlet.runtime.stack.depth import DEFAULT_ROOM
from moonlet.runtime.state import State

JIT_MODES = ("off", "auto", "always")


def new_state(
    jit: str = "auto", room: int = DEFAULT_ROOM, hash_seed: int | None = None, dialect: Dialect = LUA_53
) -> State:
    """A state with no libraries."""
    if jit not in JIT_MODES:
        raise ValueError(f"jit must be one of {', '.join(JIT_MODES)}, not {jit!r}")
    if hash_seed is None:
        state = State(engine, room, None, dialect)
    else:
        from moonlet.runtime.tables.node_layout import NodeLayout

        state = State(engine, room, NodeLayout(hash_seed, dialect), dialect)
    if jit != "off":
        state.jit = Jit(state, DEFAULT_THRESHOLD if jit == "auto" else 0)
    return state
