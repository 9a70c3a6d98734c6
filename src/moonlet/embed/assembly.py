"""Puts the tiers together into a state."""

from __future__ import annotations

from functools import cache

from moonlet.dialects import LUA_53, Dialect
from moonlet.interpreter import engine
from moonlet.jit.grades import PLAIN, PYTHON
from moonlet.jit.tiering import DEFAULT_THRESHOLD, Jit
from moonlet.runtime.stack.depth import DEFAULT_ROOM
from moonlet.runtime.state import State

# The threshold of each mode that compiles, and its first grade if it has the native tier.
_JIT_SETTINGS = {
    "auto": (DEFAULT_THRESHOLD, None),
    "always": (0, None),
    "native": (DEFAULT_THRESHOLD, PYTHON),
    "native-always": (0, PLAIN),
}
JIT_MODES = ("off", *_JIT_SETTINGS)


@cache  # The checks take as long as making a state. A failure is not kept.
def _require_native_tier() -> None:
    from moonlet.jit.native import availability

    availability.require_support()
    availability.require_layouts()


def new_state(
    jit: str = "auto",
    room: int = DEFAULT_ROOM,
    hash_seed: int | None = None,
    dialect: Dialect = LUA_53,
    requires_native: bool = True,
) -> State:
    """A state with no libraries. Unless it `requires_native`, a native mode does without where that tier cannot run."""
    if jit not in JIT_MODES:
        raise ValueError(f"jit must be one of {', '.join(JIT_MODES)}, not {jit!r}")
    if hash_seed is None:
        state = State(engine, room, None, dialect)
    else:
        from moonlet.runtime.tables.node_layout import NodeLayout

        state = State(engine, room, NodeLayout(hash_seed, dialect), dialect)
    if jit != "off":
        threshold, first_grade = _JIT_SETTINGS[jit]
        if first_grade is not None and requires_native:
            _require_native_tier()
        state.jit = Jit(state, threshold, first_grade=first_grade)
    return state
