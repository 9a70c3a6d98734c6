"""From the IR to the low IR. An operation that has no rule in one of these modules is left to a stub."""

from __future__ import annotations

from moonlet.jit.native.lowering import calls, comparisons, library, numbers, strings, tables  # noqa: F401  # For their rules.
from moonlet.jit.native.lowering.control import lower_graph
from moonlet.jit.native.lowering.function import RULES, Function

__all__ = ["RULES", "Function", "lower_graph"]
