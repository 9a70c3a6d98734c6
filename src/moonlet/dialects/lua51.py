"""Lua 5.1.5."""

from __future__ import annotations

from moonlet.dialects.dialect import Dialect, TracebackStyle
from moonlet.numeric import doubles

# For the name of a chunk in a message.
_ROOM, _ROOM_WHEN_COMPILING = 59, 79


class _Traceback(TracebackStyle):
    __slots__ = ()

    head, tail = 12, 10
    head_counts_from_top = True
    named = "function '{1}'"
    unnamed = "?"
    tail_calls = ""


class Lua51(Dialect):
    __slots__ = ()

    version = "5.1"
    folder = "lua51"
    init_variables = ("LUA_INIT",)
    skips_byte_order_mark = False

    numbers = doubles.RULES
    has_integers = False

    loop_checks = ("initial value", "limit", "step")

    has_function_environments = True
    environment_name = "(environment)"
    reuses_closures = False
    has_arg_table = True
    counts_tail_calls = True
    yields_across_natives = False

    has_type_names = False
    longest_index_chain = 100
    tables_have_len_metamethod = False
    makes_key_before_newindex = True
    comparisons_need_same_metamethod = True

    bad_operand = "attempt to {action} {kind} '{name}' (a {type} value)"
    endless_index = "loop in gettable"
    endless_newindex = "loop in settable"
    yield_without_coroutine = yield_across_native = "attempt to yield across metamethod/C-call boundary"
    not_a_coroutine = "coroutine expected"
    numbers_are_messages = True
    active_coroutine = "cannot resume {phase} coroutine"
    mistakes_wrapper_for_dead = False
    traceback = _Traceback()

    iterator_name = ("local", "(for generator)")
    metamethod_name = None
    named_constants = "none"
    names_follow_jumps = True
    names_module_functions = False
    bears_finalizer_name = "nobody"
    named_hooks = "none"

    searchers_field = "loaders"

    finalizes_tables = False
    has_ephemerons = False
    finalizer_errors = "raised"

    def short_source(self, source: str | None, is_compiling: bool = False) -> str:
        if source is None:
            return "?"
        room = _ROOM_WHEN_COMPILING if is_compiling else _ROOM
        if source.startswith("@"):
            end = source.find("\0") if "\0" in source else len(source)
            kept = room - len(" '...' ")
            return source[1:end] if end <= 1 + kept else "..." + source[end - kept : end]
        source = source[: 1 + room].partition("\0")[0]
        if source.startswith("="):
            return source[1:]
        shown = source[: room - len(' [string "..."] ')].partition("\n")[0].partition("\r")[0]
        return f'[string "{shown}"]' if shown == source else f'[string "{shown}..."]'


DIALECT = Lua51()
