"""The cases of every operation, in the sections of operations.py."""

from jit.cases import arithmetic, calls, conditions, dialects, general, guards, loops, strings, tables

CASES = [
    case
    for module in (guards, arithmetic, conditions, strings, tables, calls, general, loops, dialects)
    for case in module.CASES
]
