"""Everything in which the versions of the language differ, with the answers of Lua 5.3.

Another version is a subclass that overrides some. Its grammar and its libraries are code, which is found by `folder`.
A dialect is read when compiling, when decoding and on slow paths, never on a fast one.
"""

from __future__ import annotations

from moonlet.numeric.rules import NumberRules

_SHORT_SOURCE_LENGTH = 59


class TracebackStyle:
    """A long stack shows `head` and `tail` levels with a `gap` between, if that spares `fewest_cut` of them."""

    __slots__ = ()

    head, tail, fewest_cut = 10, 11, 2
    head_counts_from_top = False  # Levels that are not asked for then count too.
    gap = "..."
    named = "{} '{}'"  # Given the kind of name, and the name.
    unnamed = "in ?"
    tail_calls = "\n\t(...tail calls...)"


class Dialect:
    """It has no slots, and so cannot be changed."""

    __slots__ = ()

    version = "5.3"
    # The name of its own modules in `compiler` and `stdlib`.
    folder = "lua53"

    # Of these environment variables, a command runs the first that is set.
    init_variables: tuple[str, ...] = ("LUA_INIT_5_3", "LUA_INIT")
    # At the start of a file.
    skips_byte_order_mark = True

    # Numbers

    numbers = NumberRules({})
    # Without them every number is a double, whether Python holds it as an `int` or as a `float`.
    has_integers = True
    # Otherwise that is left to the metamethods of strings.
    operators_coerce_strings = True
    # `x ^ 2` is then `x * x`, whose last bit may differ from that of C's `pow`.
    squares_by_multiplying = False

    # The numeric `for`

    loop_checks: tuple[str, ...] = ("limit", "step", "initial value")  # In this order they must be numbers.
    allows_zero_step = True
    # It then goes straight into its first round, with exactly its initial value. See numeric/loops.py.
    loops_start_in_body = False

    # Functions

    # Each closure then has its globals in a first upvalue of its own, which no variable names.
    has_function_environments = False
    # The name of the upvalue through which globals are read.
    environment_name = "_ENV"
    # Making a closure gives the function's previous one again, if that has the same upvalues.
    reuses_closures = True
    # A function with `...` has a local variable `arg`, and PACKARGS fills it.
    has_arg_table = False
    # Variables can be closed, by TBC and CLOSE.
    has_closable_variables = False
    # Each call that a tail call has replaced still counts as a level of the stack.
    counts_tail_calls = False
    # Otherwise nothing but calls from Lua code may lie between a yield and its coroutine's body.
    yields_across_natives = True

    # Metatables

    # Messages call a value by the `__name` in its metatable.
    has_type_names = True
    longest_index_chain = 2000
    # Without it, `__len` also gets nil as its second argument.
    tables_have_len_metamethod = True
    # `__eq`, `__lt` and `__le` then apply only if both operands have the same type and the same function.
    comparisons_need_same_metamethod = False
    # Nil and NaN are then refused as keys, even where `__newindex` would take them.
    makes_key_before_newindex = False
    le_falls_back_on_lt = True
    # A `__call` may then be anything that can be called.
    call_metamethods_chain = False

    # Messages

    bad_operand = "attempt to {action} a {type} value ({kind} '{name}')"
    bad_loop_value = "'for' {what} must be a number"
    endless_index = "'__index' chain too long; possible loop"
    endless_newindex = "'__newindex' chain too long; possible loop"
    yield_without_coroutine = "attempt to yield from outside a coroutine"
    yield_across_native = "attempt to yield across a C-call boundary"
    not_a_coroutine = "thread expected"  # It may use `{type}`.
    # Whether a number that is raised gets a position, as a string does.
    numbers_are_messages = False
    active_coroutine = "cannot resume non-suspended coroutine"  # It may use `{phase}`.
    # Whether a coroutine that is waiting in the function of `coroutine.wrap` may be taken for dead.
    mistakes_wrapper_for_dead = True
    traceback = TracebackStyle()

    # Names, in messages and in `debug`

    iterator_name = ("for iterator", "for iterator")
    # By metamethod, its name is this slice of its key. With None it has no name.
    metamethod_name: slice | None = slice(None)
    # Which string constants are named: "none", those "loaded" into a register, or "all".
    named_constants = "loaded"
    # The integer keys that are called "integer index".
    named_integer_keys = range(0)
    # Whether globals are known as such also when `_ENV` has been copied to a register.
    names_copied_environment = False
    # Whether a metamethod or an iterator that cannot be called is named too.
    names_every_callee = False
    # A value that `and` or `or` chose may then be named, rightly or not.
    names_follow_jumps = False
    # Whether a function is looked for among the loaded modules.
    names_module_functions = True
    # Who is called "__gc": the "interrupted" function, the "finalizer", or "nobody".
    bears_finalizer_name = "interrupted"
    # Which hooks are called "hook": "none", those that interrupt a "lua" function, or "all".
    named_hooks = "lua"

    # Modules

    searchers_field = "searchers"
    # Whether `require` starts a line for each searcher's complaint. Otherwise the searcher does.
    separates_complaints = False

    # The collector

    finalizes_tables = True
    # A value under a weak key is then kept only if the key is reachable without it.
    has_ephemerons = True
    # What becomes of an error in a finalizer: "wrapped" in another, "raised" as it is, or a "warning".
    finalizer_errors = "wrapped"

    # Tables

    # Whether its own table layout can be had with a hash seed.
    has_node_layout = True

    def no_node_layout(self, purpose: str) -> str:
        """The message for what needs one, in a dialect that has none."""
        return f"{purpose} needs Lua 5.1 or 5.3: Moonlet does not have the table layout of Lua {self.version}"

    def short_source(self, source: str | None, is_compiling: bool = False) -> str:
        """A chunk's name as messages show it."""
        if source is None:
            return "?"
        if source.startswith("@"):
            end = source.find("\0") if "\0" in source else len(source)
            return (
                source[1:end]
                if end <= 1 + _SHORT_SOURCE_LENGTH
                else "..." + source[end + 3 - _SHORT_SOURCE_LENGTH : end]
            )
        # The name of a chunk from `load` is often the whole of it.
        source = source[: 1 + _SHORT_SOURCE_LENGTH].partition("\0")[0]
        if source.startswith("="):
            return source[1:]
        room = _SHORT_SOURCE_LENGTH - len('[string "..."]')
        if len(source) < room and "\n" not in source:
            return f'[string "{source}"]'
        first_line = source[:room].partition("\n")[0]
        return f'[string "{first_line}..."]'

    def __repr__(self) -> str:
        return f"<Lua {self.version}>"
