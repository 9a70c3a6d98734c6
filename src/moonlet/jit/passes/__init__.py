"""Optimisations. Each pass is a function that changes a graph in place."""

from __future__ import annotations

from moonlet.jit.passes.implied_checks import drop_implied_checks
from moonlet.jit.passes.loop_types import infer_loop_types
from moonlet.jit.passes.redundancy import remove_redundancy
from moonlet.jit.passes.safepoints import place_safepoints
from moonlet.jit.passes.uses import count_uses

PASSES = (infer_loop_types, remove_redundancy, count_uses, drop_implied_checks, place_safepoints)
