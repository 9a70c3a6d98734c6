"""Finds references that native code has gained or lost."""

import gc
import sys
from array import array
from importlib import import_module

from moonlet.runtime.tables.table import NO_ARRAY, Table
from moonlet.runtime.values import FALSE, TRUE, Closure, Upvalue

# These outlive every state, so a wrong count of one would free nothing, and show nowhere else.
_WATCHED = (None, TRUE, FALSE, NO_ARRAY, Table, Closure, Upvalue, True, False, "", (), *range(-5, 30), *"abcxyz")
_TRIES = 6
_clear_type_cache = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


# Their caches fill with whatever programs have been run.
_CACHING_MODULES = (
    "bytecode.effects",
    "bytecode.opcodes",
    "interpreter.decode",
    "jit.native.stubs",
    "jit.python.generate",
    "jit.python.statements",
    "stdlib.string.patterns.translation",
)


def _take_census(census):
    for name in _CACHING_MODULES:
        for each in vars(import_module(f"moonlet.{name}")).values():
            if hasattr(each, "cache_clear"):
                each.cache_clear()
    while gc.collect():
        pass
    _clear_type_cache()  # It holds names, and None for each empty entry.
    for index in range(len(_WATCHED)):
        census[index] = sys.getrefcount(_WATCHED[index])
    census[-1] = sys.getallocatedblocks()


def leak_in(run):
    """None, or what keeps changing. A first run may fill caches, so only a change in every one of several counts."""
    before, after = (array("q", bytes(8 * (len(_WATCHED) + 1))) for _ in range(2))
    suspects = set(range(len(before)))
    for _ in range(_TRIES):
        _take_census(before)
        run()
        _take_census(after)
        suspects = {index for index in suspects if before[index] != after[index]}
        if not suspects:
            return None
    names = [*(f"references to {each!r}" for each in _WATCHED), "allocated blocks"]
    return ", ".join(f"{after[index] - before[index]:+} {names[index]}" for index in sorted(suspects))
