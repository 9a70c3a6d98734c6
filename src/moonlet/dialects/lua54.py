"""Lua 5.4.8, built without the options that keep what 5.3 had."""

from __future__ import annotations

from moonlet.dialects.dialect import Dialect, TracebackStyle
from moonlet.numeric import arithmetic
from moonlet.numeric.loops import exact_loop
from moonlet.numeric.rules import NumberRules

LOOP_STATE = "(for state)"
# Scripts see this as a fourth `LOOP_STATE`. It lies below the other three, so that their registers are as in 5.3.
CLOSING_VALUE = "(for closing value)"


def _modulo(a: float, b: float) -> float:
    """Unlike 5.3, it compares the signs themselves, whose product may round to zero."""
    if type(a) is int and type(b) is int:
        return a % b
    remainder = arithmetic.float_remainder(a, b)
    return remainder + b if remainder > 0 > b or remainder < 0 < b else remainder


def _power(a: float, b: float) -> float:
    return float(a) * a if b == 2 else arithmetic.power(a, b)


class _Traceback(TracebackStyle):
    __slots__ = ()

    gap = "...\t(skipping {} levels)"


class Lua54(Dialect):
    __slots__ = ()

    version = "5.4"
    folder = "lua54"
    init_variables = ("LUA_INIT_5_4", "LUA_INIT")

    numbers = NumberRules({"__mod": _modulo, "__pow": _power}, prepare_loop=exact_loop, fit_index=int)
    operators_coerce_strings = False
    squares_by_multiplying = True

    allows_zero_step = False
    loops_start_in_body = True

    reuses_closures = False
    has_closable_variables = True

    le_falls_back_on_lt = False
    call_metamethods_chain = True

    bad_loop_value = "bad 'for' {what} (number expected, got {type})"
    not_a_coroutine = "thread expected, got {type}"
    mistakes_wrapper_for_dead = False
    traceback = _Traceback()

    metamethod_name = slice(len("__"), None)
    named_constants = "all"
    named_integer_keys = range(256)
    names_copied_environment = True
    names_every_callee = True
    bears_finalizer_name = "finalizer"
    named_hooks = "all"

    separates_complaints = True

    finalizer_errors = "warning"

    has_node_layout = False


DIALECT = Lua54()
