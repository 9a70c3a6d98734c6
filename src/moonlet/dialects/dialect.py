"""Everything in which the versions of the language differ, with the answers of Lua 5.3.

Another version is a subclass that overrides some. Its grammar and its libraries are code, which is found by `folder`.
A dialect is read when compiling, when decoding and on slow paths, never on a fast one.
"""

from __future__ import annotations

from moonlet.numeric.rules import NumberRules


class Dialect:
    """It has no slots, and so cannot be changed."""

    __slots__ = ()

    version = "5.3"
    # The name of its own modules in `compiler` and `stdlib`.
    folder = "lua53"

    # Numbers

    numbers = NumberRules({})
    # Without them every number is a double, whether Python holds it as an `int` or as a `float`.
    has_integers = True
    # Otherwise that is left to the metamethods of strings.
    operators_coerce_strings = True

    # Functions

    # Each closure then has its globals in a first upvalue of its own, which no variable names.
    has_function_environments = False
    # The name of the upvalue through which globals are read.
    environment_name = "_ENV"
    # Making a closure gives the function's previous one again, if that has the same upvalues.
    reuses_closures = True

    # Metatables

    # Messages call a value by the `__name` in its metatable.
    has_type_names = True

    # The collector

    finalizes_tables = True
    # A value under a weak key is then kept only if the key is reachable without it.
    has_ephemerons = True
    # What becomes of an error in a finalizer: "wrapped" in another, "raised" as it is, or a "warning".
    finalizer_errors = "wrapped"

    # Tables

    # Whether its own table layout can be had with a hash seed.
    has_node_layout = True

    def __repr__(self) -> str:
        return f"<Lua {self.version}>"
