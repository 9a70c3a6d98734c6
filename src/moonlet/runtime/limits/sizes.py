"""What Lua's objects cost in CPython, in bytes. Allocation is charged, and live data measured, in these."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype

TABLE_SIZE = 208  # The object, an empty list and an empty dict.
SLOT_SIZE = 48  # Charged for any new entry: it covers a dict entry, or an array slot with a boxed number.
ARRAY_SLOT_SIZE = 8
HASH_SLOT_SIZE = 40
NUMBER_SIZE = 32
STRING_SIZE = 56  # Plus its length.
FUNCTION_SIZE = 104
UPVALUE_SIZE = 72
USERDATA_SIZE = 128
THREAD_SIZE = 160
FRAME_SIZE = 168  # Plus its registers.
GENERATOR_SIZE = 320  # A compiled frame that can be suspended. Plus its variables.
PROTOTYPE_SIZE = 1200
VARIABLE_SIZE = 64  # A prototype's record of a local or an upvalue.
INSTRUCTION_SIZE = 96  # With its line, its decoded form and its feedback.
NODE_SIZE = 2000  # Of compiled code, for each node of its graph.

# Work on bytes is charged one step for this many: about what C does in the time of a Lua call here.
BYTES_PER_STEP = 64
# What a string from the host counts as, if it is too short to cost a step.
SHORT_STRING_SIZE = STRING_SIZE + BYTES_PER_STEP


def functions_in(main: Prototype) -> list[Prototype]:
    functions = [main]
    for function in functions:
        functions += function.children
    return functions


def size_of_prototype(prototype: Prototype) -> int:
    """With the names of its variables, but without its constants and the functions inside it."""
    names = sum([len(each.name) for each in prototype.locals]) + sum(
        [len(each.name or "") for each in prototype.upvalues]
    )
    variables = len(prototype.locals) + len(prototype.upvalues)
    return PROTOTYPE_SIZE + INSTRUCTION_SIZE * len(prototype.code) + VARIABLE_SIZE * variables + names
