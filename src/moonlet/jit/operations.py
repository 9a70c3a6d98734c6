"""The operations of the IR. `a`, `b`, `c` are operands, and `detail` is fixed at compile time.

An operation that *fails* has no effect and hands the frame over to the interpreter, which redoes the
work from the operation's snapshot. Many fail by themselves on operands they are not meant for, so they
need no guard. One that *raises* may end in a Lua error or unwind, and so has a second snapshot, of the
frame waiting for it.
"""

from __future__ import annotations

from moonlet.jit.types import (
    ANY,
    BOOLEAN,
    CONDITION,
    FLOAT,
    INTEGER,
    INTERNAL,
    NIL,
    NOTHING,
    NUMBER,
    OBJECT,
    RESULTS,
    STRING,
    TABLE,
    TUPLE,
)

# Kinds of memory. FIELDS is the dict of any table; an operation with a name as `detail` touches only that key.
FIELDS, ELEMENTS, METATABLES, UPVALUES, COUNTERS = (1 << bit for bit in range(5))
CONTENTS = FIELDS | ELEMENTS
EVERYTHING = CONTENTS | METATABLES | UPVALUES | COUNTERS


class Operation:
    """`rejects_nil` lists the operands for which nil makes it fail. A *guard* gives its operand back, refined.

    An operation that is *fresh* gives a new object each time, so two of them are never merged.
    """

    __slots__ = ("fails", "is_fresh", "is_guard", "name", "raises", "reads", "rejects_nil", "result", "writes")

    def __init__(
        self,
        result: int = NOTHING,
        *,
        fails: bool | None = None,
        rejects_nil: tuple[int, ...] = (),
        reads: int = 0,
        writes: int = 0,
        raises: bool = False,
        is_guard: bool = False,
        is_fresh: bool = False,
    ) -> None:
        self.name = ""
        self.result = result
        self.fails = (is_guard or bool(rejects_nil)) if fails is None else fails
        self.rejects_nil = rejects_nil
        self.reads = reads
        self.writes = writes
        self.raises = raises
        self.is_guard = is_guard
        self.is_fresh = is_fresh


_A, _AB = (0,), (0, 1)


def _general(result: int = NOTHING) -> Operation:
    """The operator in full, metamethods and all. It never fails."""
    return Operation(result, writes=EVERYTHING, raises=True)


# Values that are in no block.
CONSTANT = Operation()  # detail: the value.
PARAMETER = Operation(ANY)  # Of a block or of the function.
# The two below are made only if a snapshot is used.
UNMADE_TABLE = Operation(TABLE)  # As NEW_TABLE.
UNMADE_RESULTS = Operation(RESULTS)  # As PACK.

# Guards.
HAS_TYPE = Operation(is_guard=True)  # detail: the types allowed.
NOT_NIL = Operation(is_guard=True)
BOUNDED = Operation(is_guard=True, rejects_nil=_A)  # A number within detail, a pair of bounds or Nones.
NO_OVERFLOW = Operation(is_guard=True)  # BOUNDED, for an exact result: see `overflow_bounds`.
FINAL = Operation(is_guard=True, reads=METATABLES)  # a, read from table b, is not a nil for `__index` to replace.
BELOW = Operation(is_guard=True, fails=False)  # a has just been found to be less than the integer b.
CHECK = Operation(fails=True)  # The condition a is `detail`.
FAIL_SOMETIMES = Operation(fails=True, is_fresh=True)  # For tests. a: an iterator of conditions.

# Arithmetic. Integer results are exact, so NO_OVERFLOW or WRAP must follow; either also rejects the string
# that ADD makes of two strings. Neither operand of MULTIPLY or MODULO may be a string.
ADD = Operation(NUMBER | STRING, rejects_nil=_AB)
SUBTRACT = Operation(NUMBER, rejects_nil=_AB)
MULTIPLY = Operation(NUMBER, rejects_nil=_AB)
NEGATE = Operation(NUMBER, rejects_nil=_A)
FLOOR_DIVIDE = Operation(INTEGER, fails=True)  # Of integers; fails on zero, as do the next two.
MODULO = Operation(INTEGER, fails=True)
DIVIDE = Operation(FLOAT, rejects_nil=_AB)  # One operand is a float.
POWER = Operation(FLOAT | OBJECT, rejects_nil=_AB)  # a is a float. HAS_TYPE must follow.
NUMBER_RULE = Operation(NUMBER, fails=True)  # detail: a function of two numbers, from `numeric.arithmetic`.
NUMBER_DIVIDE = Operation(FLOAT)  # Of any two numbers, zero too.
NUMBER_MODULO = Operation(NUMBER, fails=True)  # Of any two numbers.
TO_INTEGER = Operation(INTEGER, fails=True)  # Of a number that has such a value.
TO_FLOAT = Operation(FLOAT, rejects_nil=_A)
WRAP = Operation(NUMBER)  # Of a number.
WRAP_OR_FAIL = Operation(NUMBER, fails=True)  # Of a result that may be a string.
BIT_AND = Operation(INTEGER, rejects_nil=_AB)
BIT_OR = Operation(INTEGER, rejects_nil=_AB)
BIT_XOR = Operation(INTEGER, rejects_nil=_AB)
BIT_NOT = Operation(INTEGER, rejects_nil=_A)
SHIFT_LEFT = Operation(INTEGER, rejects_nil=_AB)  # b is within 0..63.
SHIFT_RIGHT = Operation(INTEGER, fails=True)  # Of integers; fails on a negative b. detail: a is not negative.
FLOOR = Operation(INTEGER, rejects_nil=_A)  # Exact, like ADD. Fails on infinities and NaN.
CEILING = Operation(INTEGER, rejects_nil=_A)  # The same.
ABSOLUTE = Operation(NUMBER, rejects_nil=_A)  # Exact.
SQUARE_ROOT = Operation(FLOAT, rejects_nil=_A)  # Fails on a negative.
FLOAT_FUNCTION = Operation(FLOAT, fails=True)  # detail: one of Python's `math`, which fails outside its domain.
COPY = Operation(ANY)
SELECT = Operation(ANY)  # b if the condition a holds, else c.

# Conditions.
LESS = Operation(CONDITION, rejects_nil=_AB)  # Of two numbers or two strings.
LESS_EQUAL = Operation(CONDITION, rejects_nil=_AB)
EQUAL = Operation(CONDITION, fails=True, reads=FIELDS | METATABLES)  # Fails where `__eq` would decide.
EQUAL_PRIMITIVE = Operation(CONDITION)  # One operand is a number or a string.
SAME = Operation(CONDITION)  # Identity.
IS_TRUE = Operation(CONDITION)
IS_NOT_FALSE = Operation(CONDITION)
IS_NOT_NIL = Operation(CONDITION)
RUNS = Operation(CONDITION, rejects_nil=_A)  # The function a has the routine or builtin `detail`.
LOOP_CONTINUES = Operation(CONDITION, fails=True)  # Index a has not passed limit b, in the direction of step c.
TO_BOOLEAN = Operation(BOOLEAN)  # True if the condition a is `detail`.

# Strings.
STRING_LENGTH = Operation(INTEGER)
TO_TEXT = Operation(STRING, fails=True)  # Of a string or a number.
JOIN = Operation(STRING, fails=True)  # Of strings and known integers; fails on others. detail: their types.
BYTE_AT = Operation(INTEGER, rejects_nil=_AB)  # Of string a, at b, which is positive. Fails past the end.
SUBSTRING = Operation(STRING, rejects_nil=_A)  # Of string a, from b, which is positive, to c, which is not negative.
TYPE_NAME = Operation(STRING)

# Tables. Each fails unless a is a table in the default layout.
NEW_TABLE = Operation(TABLE, is_fresh=True)  # detail: array size, hash size, names. Operands: fields, then items.
NEW_LIST = Operation(TABLE, is_fresh=True)  # Of the operands, the last of which is a tuple of further items.
METATABLE = Operation(TABLE | NIL, rejects_nil=_A, reads=METATABLES)
SET_METATABLE = Operation(writes=METATABLES)
LACKS_HANDLER = Operation(CONDITION, rejects_nil=_A, reads=FIELDS | METATABLES)  # For the event `detail`.
IS_PLAIN_LIST = Operation(CONDITION, rejects_nil=_A, reads=FIELDS | METATABLES)  # No `__len`, no `__newindex`.
ENDS_LIST = Operation(CONDITION, rejects_nil=_A, reads=CONTENTS | METATABLES)  # No `__index` supplies key b.
LACKS_FIELD = Operation(CONDITION, rejects_nil=_A, reads=FIELDS)  # Not even as a cleared key.
GET_FIELD = Operation(ANY, rejects_nil=_A, reads=FIELDS)  # Fails if LACKS_FIELD.
GET_TABLE_FIELD = Operation(ANY, fails=True, reads=FIELDS)  # The same, of a known table.
FIND_FIELD = Operation(ANY, rejects_nil=_A, reads=FIELDS)
# a, or if that is nil, what table b inherits through `__index` tables. detail: name, and depth or None.
INHERIT = Operation(ANY, fails=True, reads=FIELDS | METATABLES)
SET_FIELD = Operation(writes=FIELDS)  # a is known to be a table.
ADD_FIELD = Operation(writes=FIELDS)  # The same, where the key is likely to be new.
GET_ELEMENT = Operation(ANY, rejects_nil=_AB, reads=ELEMENTS)  # b is positive. Fails unless it is in the array.
SET_ELEMENT = Operation(rejects_nil=_AB, writes=ELEMENTS)
FIND_INTEGER = Operation(ANY, rejects_nil=_AB, reads=CONTENTS)  # Fails on most keys that are not integers.
# b is an integer. detail: where it has been, as the feedback flags IN_ARRAY, APPEND and PAST_ARRAY.
SET_INTEGER = Operation(rejects_nil=_A, writes=CONTENTS)
GET_KEY = Operation(ANY, rejects_nil=_A, reads=CONTENTS)  # Fails unless b is in the dict.
FIND_KEY = Operation(ANY, rejects_nil=_A, reads=FIELDS)  # b is not a number.
SET_KEY = Operation(rejects_nil=_A, writes=FIELDS)  # b is neither a number nor nil, and c is not nil.
RAW_GET = Operation(ANY, reads=CONTENTS)  # This and the next two take a known table.
RAW_SET = Operation(writes=CONTENTS, raises=True)
RAW_CLEAR = Operation(writes=CONTENTS, raises=True)
TABLE_LENGTH = Operation(INTEGER, rejects_nil=_A, reads=ELEMENTS)

# Functions and upvalues.
UPVALUE_OF = Operation(INTERNAL)  # Upvalue number `detail` of closure a.
NEW_UPVALUE = Operation(INTERNAL, is_fresh=True)
GET_UPVALUE = Operation(ANY, reads=UPVALUES)
GET_FIXED_UPVALUE = Operation(ANY)
SET_UPVALUE = Operation(writes=UPVALUES)
SET_OWN_UPVALUE = Operation(writes=UPVALUES)  # One that compiled code made, and that so cannot be open.
NEW_CLOSURE = Operation(OBJECT, is_fresh=True)  # Of the routine `detail`, over the operands.
CACHED_CLOSURE = Operation(OBJECT, is_fresh=True)
# Calls a with the other operands. The last is a tuple of further arguments if `detail`.
CALL = Operation(RESULTS, rejects_nil=_A, writes=EVERYTHING, raises=True)
CALL_ANYTHING = _general(RESULTS)
CALL_YIELDING = Operation(RESULTS, rejects_nil=_A, writes=EVERYTHING, raises=True)
# CALL or CALL_YIELDING, under a `pcall`. An error gives a *caught* object in place of results.
CALL_PROTECTED = Operation(RESULTS, rejects_nil=_A, writes=EVERYTHING, raises=True)
CALL_PROTECTED_YIELDING = Operation(RESULTS, rejects_nil=_A, writes=EVERYTHING, raises=True)
SUCCEEDED = Operation(CONDITION)
OUTCOME = Operation(RESULTS)  # The results of such a call, or its error value.
CALL_BODY = _general(RESULTS)  # detail: a Python function, and the types it returns.
CALL_RESUMABLE = _general(RESULTS)  # The same for a body that may return a generator.
# Calls a, whose payload is a `HostFunction`. detail: each argument's likely type, and whether one result is enough.
CALL_HOST = _general(RESULTS)
YIELD = _general(RESULTS)

# Results.
PACK = Operation(TUPLE)  # Of the operands. The last is a tuple of further values if `detail`.
SPREAD = Operation(TUPLE)
FIRST = Operation(ANY)
UNPACK = Operation(TUPLE)  # Exactly `detail` values.
ITEM = Operation(ANY)  # Number `detail` of tuple a.
NTH = Operation(ANY, rejects_nil=(1,))  # Of tuple a, counting b, which is positive, from 1. Fails past the end.
COUNT = Operation(INTEGER)  # Of tuple a.

# The general operators.
INDEX = _general(ANY)
INDEX_IF_NIL = _general(ANY)  # a, read from table b under key c; or what `__index` says.
STORE = _general()
ARITHMETIC = _general(ANY)  # detail: the opcode.
COMPARE = _general(CONDITION)  # detail: the opcode.
LENGTH = _general(ANY)
CONCATENATE = _general(ANY)
MAKE_TABLE = _general(OBJECT | TABLE)  # In the state's layout. detail: array size, hash size.
SET_LIST = Operation(writes=CONTENTS, raises=True)  # Tuple b into a, from key `detail`.
LOOP_BOUNDS = Operation(TUPLE, raises=True, writes=COUNTERS)

# Limits.
STEP = Operation(fails=True, writes=COUNTERS)  # detail: the steps to give back if the frame unwinds here.
ALLOCATE = Operation(fails=True, is_fresh=True)  # `detail` bytes. Fails when the collector wants to look.
ALLOCATE_TEXT = Operation(fails=True, is_fresh=True)  # For joining the operands, which are strings.
ALLOCATE_ITEMS = Operation(fails=True, is_fresh=True)  # For storing tuple a in a table.
CHARGE_VALUES = Operation(fails=True, is_fresh=True)  # For passing on tuple a.

# Entry, and loops over iterators.
DESCEND = Operation(fails=True, writes=COUNTERS)  # Takes a depth of the Python stack.
FRAME_FUNCTION = Operation(OBJECT)  # These four read the record of a frame that enters at a loop.
FRAME_REGISTER = Operation(ANY, is_fresh=True)
FRAME_UPVALUE = Operation(INTERNAL, is_fresh=True)
FRAME_VARARGS = Operation(TUPLE)
INNER_DEPTH = Operation(INTERNAL, is_fresh=True)  # The depth to give a native's body.
STEP_BACK = Operation(INTEGER)  # The index before the first of range a, which starts at b and goes by c.
# Integers from a to b inclusive, by c. Fails unless all are integers. detail: whether c is positive.
RANGE = Operation(INTERNAL, rejects_nil=_AB, is_fresh=True)
ENTRIES = Operation(INTERNAL, rejects_nil=_A, is_fresh=True)  # Of table a, after key b. detail: steps are counted.
ITERATED = Operation(ANY, is_fresh=True)  # Part `detail` of the item that its block got from iterator a.

# Terminators.
JUMP = Operation()  # The operands go to the target's parameters.
BRANCH = Operation()  # To the first target if the condition a holds.
# To the first target with the next item of iterator a; to the second at the end.
ITERATE_RANGE = Operation()
ITERATE_ENTRIES = Operation(fails=True)  # Fails if keys have been added.
RETURN = Operation()
DEOPTIMISE = Operation(fails=True)  # detail: true if this is a loop's ordinary way out.

for _name, _operation in list(globals().items()):
    if type(_operation) is Operation:
        _operation.name = _name.lower()
