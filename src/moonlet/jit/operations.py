"""The operations of the IR. `a`, `b`, `c` are operands, and `detail` is fixed at compile time.

An operation that *fails* has no effect, and its frame deoptimises: the interpreter redoes the work from the
operation's snapshot. Many fail by themselves on operands that they are not meant for, with the exception that
Python raises, and so need no guard. Each declares those exceptions. Any other is not a failure, and reaches the host.

One that *raises* may end in a Lua error or unwind, and so has a second snapshot, of the frame waiting for it.
"""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, NoneType

from moonlet.jit.details import BodyCall, Bounds, HostCall, Inheritance, Pieces, Shape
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
from moonlet.runtime.signals import GuardFailed
from moonlet.runtime.values import Builtin, Routine

# Kinds of memory. FIELDS is the dict of any table; an operation with a name as `detail` touches only that key.
FIELDS, ELEMENTS, METATABLES, UPVALUES, COUNTERS = (1 << bit for bit in range(5))
CONTENTS = FIELDS | ELEMENTS
EVERYTHING = CONTENTS | METATABLES | UPVALUES | COUNTERS


class Operation:
    """A kind of node.

    - `fails_by` are the exceptions that are its failure, if raised by its own code. `helpers` name the functions
      that it calls which fail for it, with `GuardFailed`. `rejects_nil` are the operands that make it fail if nil.
    - If its operands at `scans` are all long strings, it may read the whole of them.
    - A *guard* gives its operand back, refined. One that is *fresh* is never merged with another. One that *pays*
      may end the call for a limit.
    """

    __slots__ = (
        "detail",
        "fails_by",
        "helpers",
        "is_fresh",
        "is_guard",
        "name",
        "needs_snapshot",
        "raises",
        "reads",
        "rejects_nil",
        "result",
        "scans",
        "writes",
    )

    def __init__(
        self,
        result: int = NOTHING,
        *,
        detail: type | tuple[type, ...] = NoneType,
        fails_by: tuple[type[Exception], ...] = (),
        helpers: tuple[str, ...] = (),
        rejects_nil: tuple[int, ...] = (),
        scans: tuple[int, ...] = (),
        reads: int = 0,
        writes: int = 0,
        raises: bool = False,
        is_guard: bool = False,
        is_fresh: bool = False,
        pays: bool = False,
    ) -> None:
        assert fails_by or not rejects_nil
        self.name = ""
        self.result = result
        self.detail = detail
        self.fails_by = fails_by
        self.helpers = helpers
        self.needs_snapshot = bool(fails_by or helpers or pays)
        self.rejects_nil = rejects_nil
        self.scans = scans
        self.reads = reads
        self.writes = writes
        self.raises = raises
        self.is_guard = is_guard
        self.is_fresh = is_fresh

    def may_fail(self) -> bool:
        return bool(self.fails_by or self.helpers)

    def __repr__(self) -> str:
        return self.name.upper()


_A, _B, _AB = (0,), (1,), (0, 1)

_FALSE = (AssertionError,)
_WRONG_TYPE = (TypeError,)
_ZERO = (ZeroDivisionError,)
_OUT_OF_DOMAIN = (ValueError, OverflowError)
_NO_TABLE = (AttributeError,)
_NO_KEY = (AttributeError, KeyError)
_NO_ITEM = (TypeError, IndexError)
# A table can have a field with the name of a function's attribute, but no Lua value can be called from Python.
_NO_FUNCTION = (AttributeError, TypeError, IndexError)


def _general(result: int = NOTHING, detail: type = NoneType, scans: tuple[int, ...] = ()) -> Operation:
    """The operator in full, metamethods and all. It never fails."""
    return Operation(result, detail=detail, scans=scans, writes=EVERYTHING, raises=True)


def _call() -> Operation:
    return Operation(RESULTS, detail=bool, fails_by=_NO_FUNCTION, rejects_nil=_A, writes=EVERYTHING, raises=True)


def _on_numbers(result: int, operands: tuple[int, ...], *more_failures: type[Exception]) -> Operation:
    return Operation(result, fails_by=_WRONG_TYPE + more_failures, rejects_nil=operands)


def _exact(result: int, operands: tuple[int, ...]) -> Operation:
    return Operation(result, detail=(int, NoneType), fails_by=_WRONG_TYPE, rejects_nil=operands)


def _on_table(result: int, *, reads: int, detail: type = NoneType, scans: tuple[int, ...] = ()) -> Operation:
    return Operation(result, detail=detail, fails_by=_NO_TABLE, rejects_nil=_A, scans=scans, reads=reads)


# Values that are in no block.
CONSTANT = Operation()  # The node has its `value`.
PARAMETER = Operation(ANY)  # Of a block or of the function.
# The two below are made only if a snapshot is used.
UNMADE_TABLE = Operation(TABLE, detail=Shape)  # As NEW_TABLE.
UNMADE_RESULTS = Operation(RESULTS, detail=bool)  # As PACK.

# Guards.
HAS_TYPE = Operation(detail=int, fails_by=_FALSE, is_guard=True)  # detail: the types allowed.
NOT_NIL = Operation(fails_by=_FALSE, is_guard=True)
BOUNDED = Operation(detail=Bounds, fails_by=_FALSE + _WRONG_TYPE, rejects_nil=_A, is_guard=True)  # Of a number.
# BOUNDED, for an exact result: see `overflow_bounds`.
NO_OVERFLOW = Operation(detail=Bounds, fails_by=_FALSE + _WRONG_TYPE, is_guard=True)
# a, read from table b, is not a nil for `__index` to replace.
FINAL = Operation(fails_by=_FALSE, reads=METATABLES, is_guard=True)
# a has just been found to be less than the integer b. detail: as for ADD.
BELOW = Operation(detail=(int, NoneType), is_guard=True)
# a, the product of the other operands or the one rounded, is not a zero that as a double would have a minus sign.
UNSIGNED_ZERO = Operation(fails_by=_FALSE, is_guard=True)
CHECK = Operation(detail=bool, fails_by=_FALSE)  # The condition a is `detail`.
FAIL_SOMETIMES = Operation(fails_by=_FALSE, is_fresh=True)  # For tests. a: an iterator of conditions.
COUNT_DOWN = Operation(fails_by=(StopIteration,), is_fresh=True)  # Fails when iterator a has run out.
WARM_UP = Operation(fails_by=(StopIteration,), is_fresh=True)  # The same, and the code is then made native.

# Arithmetic. Integer results are exact, so NO_OVERFLOW or WRAP must follow; either also rejects the string
# that ADD makes of two strings. Neither operand of MULTIPLY or MODULO may be a string.
# Where all numbers are doubles, `detail` is the greatest that can be an integer, and TO_DOUBLE stands for WRAP.
ADD = _exact(NUMBER | STRING, _AB)
SUBTRACT = _exact(NUMBER, _AB)
MULTIPLY = _exact(NUMBER, _AB)
NEGATE = _exact(NUMBER, _A)
FLOOR_DIVIDE = Operation(INTEGER, fails_by=_ZERO)  # Of integers.
MODULO = Operation(INTEGER, fails_by=_ZERO)  # The same.
DIVIDE = _on_numbers(FLOAT, _AB, *_ZERO)  # One operand is a float.
POWER = _on_numbers(FLOAT | OBJECT, _AB, *_ZERO, OverflowError)  # a is a float. HAS_TYPE must follow.
SQUARE_OR_POWER = _on_numbers(FLOAT | OBJECT, _AB, *_ZERO, OverflowError)  # The same, but a square is a product.
# detail: a function of two numbers, from `numeric.arithmetic`.
NUMBER_RULE = Operation(NUMBER, detail=FunctionType, helpers=("apply_rule",))
NUMBER_DIVIDE = Operation(FLOAT)  # Of any two numbers, zero too.
NUMBER_MODULO = Operation(NUMBER, detail=FunctionType, helpers=("apply_rule",))  # Of any two. detail: the rule.
DOUBLE_MODULO = Operation(NUMBER, fails_by=_ZERO + _OUT_OF_DOMAIN)  # Of two numbers, as 5.1 defines it.
SIGNED_ZERO = Operation(NUMBER, detail=FunctionType)  # a, the product of b and c; if it is zero, by the rule `detail`.
TO_INTEGER = Operation(INTEGER, helpers=("to_integer",))  # Of a number that has such a value.
TO_FLOAT = _on_numbers(FLOAT, _A)
WRAP = Operation(NUMBER)  # Of a number.
WRAP_OR_FAIL = Operation(NUMBER, fails_by=_WRONG_TYPE)  # Of a result that may be a string.
TO_DOUBLE = Operation(NUMBER, detail=int, fails_by=_WRONG_TYPE)  # The same, but a float if it is beyond `detail`.
TO_INT32 = Operation(INTEGER)  # The low 32 bits of an integer of any size, signed.
BIT_AND = _on_numbers(INTEGER, _AB)
BIT_OR = _on_numbers(INTEGER, _AB)
BIT_XOR = _on_numbers(INTEGER, _AB)
BIT_NOT = _on_numbers(INTEGER, _A)
SHIFT_LEFT = _on_numbers(INTEGER, _AB)  # b is within 0..63.
# Of integers; fails on a negative b. detail: a is not negative.
SHIFT_RIGHT = Operation(INTEGER, detail=bool, fails_by=(ValueError,))
FLOOR = _on_numbers(INTEGER, _A, *_OUT_OF_DOMAIN)  # Exact, like ADD. Fails on infinities and NaN.
CEILING = _on_numbers(INTEGER, _A, *_OUT_OF_DOMAIN)  # The same.
ABSOLUTE = _on_numbers(NUMBER, _A)  # Exact.
SQUARE_ROOT = _on_numbers(FLOAT, _A, ValueError)  # Fails on a negative.
FLOAT_FUNCTION = Operation(FLOAT, detail=BuiltinFunctionType, fails_by=_OUT_OF_DOMAIN)  # detail: one of `math`.
COPY = Operation(ANY)
SELECT = Operation(ANY)  # b if the condition a holds, else c.

# Conditions.
LESS = Operation(CONDITION, fails_by=_WRONG_TYPE, rejects_nil=_AB, scans=_AB)  # Of two numbers or two strings.
LESS_EQUAL = Operation(CONDITION, fails_by=_WRONG_TYPE, rejects_nil=_AB, scans=_AB)
# Fails where `__eq` would decide. detail: the operands have been tables or userdata.
EQUAL = Operation(CONDITION, detail=bool, helpers=("__eq__",), scans=_AB, reads=FIELDS | METATABLES)
EQUAL_PRIMITIVE = Operation(CONDITION, scans=_AB)  # One operand is a number or a string.
SAME = Operation(CONDITION)  # Identity.
IS_TRUE = Operation(CONDITION)
IS_NOT_FALSE = Operation(CONDITION)
IS_NOT_NIL = Operation(CONDITION)
# The function a has the code `detail`.
RUNS = Operation(CONDITION, detail=(Routine, Builtin), fails_by=(AttributeError,), rejects_nil=_A)
LOOP_CONTINUES = Operation(CONDITION)  # Index a has not passed limit b, in the direction of step c. All are numbers.
LOOP_STARTS_OR_CONTINUES = Operation(CONDITION)  # The same; or d, the index before, is a tuple.
TO_BOOLEAN = Operation(BOOLEAN, detail=bool)  # True if the condition a is `detail`.

# Strings.
STRING_LENGTH = Operation(INTEGER)
TO_TEXT = Operation(STRING, detail=FunctionType, helpers=("to_text",))  # Of a string, or by `detail` of a number.
JOIN = Operation(STRING, detail=Pieces, fails_by=_WRONG_TYPE)  # Of strings and known integers; fails on others.
BYTE_AT = Operation(INTEGER, fails_by=_NO_ITEM, rejects_nil=_AB)  # Of string a, at b, which is positive.
# Of string a, from b, which is positive, to c, which is not negative.
SUBSTRING = Operation(STRING, fails_by=_WRONG_TYPE, rejects_nil=_A)
SLICE = Operation(STRING)  # Of string a, from b to c, which are any integers.
TYPE_NAME = Operation(STRING)
TESTED_TYPE_NAMES = ("boolean", "function", "number", "string", "table")
HAS_TYPE_NAME = Operation(CONDITION, detail=str)  # detail: one of those. Only for tables in the default layout.

# Tables. Those that fail by `_NO_TABLE` do so unless a is a table in the default layout. The rest know that it is.
NEW_TABLE = Operation(TABLE, detail=Shape, is_fresh=True)  # The operands are its fields, then its items.
NEW_LIST = Operation(TABLE, detail=bool, is_fresh=True)  # Of the operands, the last of which is a tuple of more.
METATABLE = _on_table(TABLE | NIL, reads=METATABLES)
STRING_METATABLE = Operation(TABLE | NIL, reads=METATABLES)  # In the realm of closure a.
SET_METATABLE = Operation(writes=METATABLES)
LACKS_HANDLER = _on_table(CONDITION, detail=str, reads=FIELDS | METATABLES)  # For the event `detail`.
IS_PLAIN_LIST = _on_table(CONDITION, reads=FIELDS | METATABLES)  # No `__len`, no `__newindex`.
# No `__index` supplies key b.
ENDS_LIST = Operation(CONDITION, helpers=("inherited",), reads=CONTENTS | METATABLES)
LACKS_FIELD = _on_table(CONDITION, detail=str, reads=FIELDS)  # Not even as a cleared key.
GET_FIELD = Operation(ANY, detail=str, fails_by=_NO_KEY, rejects_nil=_A, reads=FIELDS)  # Fails if LACKS_FIELD.
GET_TABLE_FIELD = Operation(ANY, detail=str, fails_by=_NO_KEY, reads=FIELDS)  # The same, of a known table.
FIND_FIELD = _on_table(ANY, detail=str, reads=FIELDS)
# a, or if that is nil, what table b inherits through `__index` tables.
INHERIT = Operation(
    ANY, detail=Inheritance, fails_by=_FALSE + _NO_TABLE, helpers=("inherited",), reads=FIELDS | METATABLES
)
SET_FIELD = Operation(detail=str, writes=FIELDS)
ADD_FIELD = Operation(detail=str, writes=FIELDS)  # The same, where the key is likely to be new.
# b is positive. These two fail unless it is in the array.
GET_ELEMENT = Operation(ANY, fails_by=_NO_TABLE + _NO_ITEM, rejects_nil=_AB, reads=ELEMENTS)
SET_ELEMENT = Operation(fails_by=_NO_ITEM, rejects_nil=_B, writes=ELEMENTS)
# Fails on most keys that are not integers.
FIND_INTEGER = Operation(ANY, fails_by=_NO_TABLE + _WRONG_TYPE, rejects_nil=_AB, reads=CONTENTS)
# b is an integer. detail: where it has been, as the feedback flags IN_ARRAY, APPEND and PAST_ARRAY.
SET_INTEGER = Operation(detail=int, writes=CONTENTS)
GET_KEY = Operation(ANY, fails_by=_NO_KEY, rejects_nil=_A, scans=_B, reads=CONTENTS)  # Fails unless b is in the dict.
FIND_KEY = _on_table(ANY, scans=_B, reads=FIELDS)  # b is not a number.
SET_KEY = Operation(scans=_B, writes=FIELDS)  # b is neither a number nor nil, and c is not nil.
RAW_GET = Operation(ANY, scans=_B, reads=CONTENTS)
RAW_SET = Operation(scans=_B, writes=CONTENTS, raises=True)
RAW_CLEAR = Operation(scans=_B, writes=CONTENTS, raises=True)
TABLE_LENGTH = Operation(INTEGER, reads=ELEMENTS)

# What the metatable of userdata a has for the event `detail`.
USERDATA_HANDLER = Operation(
    ANY, detail=str, fails_by=(AssertionError, AttributeError), rejects_nil=_A, reads=FIELDS | METATABLES
)

# Functions and upvalues.
UPVALUE_OF = Operation(INTERNAL, detail=int)  # Upvalue number `detail` of closure a.
NEW_UPVALUE = Operation(INTERNAL, is_fresh=True)
GET_UPVALUE = Operation(ANY, reads=UPVALUES)
GET_FIXED_UPVALUE = Operation(ANY)
SET_UPVALUE = Operation(writes=UPVALUES)
SET_OWN_UPVALUE = Operation(writes=UPVALUES)  # One that compiled code made, and that so cannot be open.
CHILD_ROUTINE = Operation(INTERNAL, detail=int)  # That of function number `detail` inside closure a.
NEW_CLOSURE = Operation(OBJECT, is_fresh=True)  # Of routine a, over the other operands.
CACHED_CLOSURE = Operation(OBJECT, is_fresh=True)
# Calls a with the other operands. The last is a tuple of further arguments if `detail`.
CALL = _call()
CALL_ANYTHING = _general(RESULTS, bool)
INVOKE = _general(RESULTS)  # Native code's own: takes a step, and then does CALL_ANYTHING.
CALL_YIELDING = _call()
CALL_RECURSIVE = _call()
# CALL or CALL_YIELDING, under a `pcall`. An error gives a *caught* object in place of results.
CALL_PROTECTED = _call()
CALL_PROTECTED_YIELDING = _call()
SUCCEEDED = Operation(CONDITION)
OUTCOME = Operation(RESULTS)  # The results of such a call, or its error value.
CALL_BODY = _general(RESULTS, BodyCall)
CALL_RESUMABLE = _general(RESULTS, BodyCall)  # The same for a body that may return a generator.
CALL_HOST = _general(RESULTS, HostCall)  # Calls a, whose payload is a `HostFunction`.
YIELD = _general(RESULTS)

# Results.
PACK = Operation(TUPLE, detail=bool)  # Of the operands. The last is a tuple of further values if `detail`.
SPREAD = Operation(TUPLE)
FIRST = Operation(ANY)
UNPACK = Operation(TUPLE, detail=int)  # At least `detail` values.
ITEM = Operation(ANY, detail=int)  # Number `detail` of tuple a.
NTH = Operation(ANY, fails_by=_NO_ITEM, rejects_nil=_B)  # Of tuple a, counting b, which is positive, from 1.
COUNT = Operation(INTEGER)  # Of tuple a.

# The general operators.
INDEX = _general(ANY, scans=_B)
INDEX_IF_NIL = _general(ANY, scans=(2,))  # a, read from table b under key c; or what `__index` says.
STORE = _general(scans=_B)
ARITHMETIC = _general(ANY, int)  # detail: the opcode.
COMPARE = _general(CONDITION, int, scans=_AB)  # detail: the opcode.
LENGTH = _general(ANY)
CONCATENATE = _general(ANY)
MAKE_TABLE = _general(OBJECT | TABLE, Shape)  # In the state's layout.
SET_LIST = Operation(detail=int, writes=CONTENTS, raises=True)  # Tuple b into a, from key `detail`.
LOOP_BOUNDS = Operation(TUPLE, raises=True, writes=COUNTERS)
# The number a plus the number b, exactly; or the first value, if a is a tuple of that.
NEXT_INDEX = Operation(NUMBER)
PACK_ARGUMENTS = _general(OBJECT | TABLE)  # 5.1's `arg`, of tuple a.
CHECK_CLOSABLE = _general(detail=int)  # a, for the TBC at `detail` in prototype b.
CLOSE = _general()

# Limits.
# detail: the steps to give back if the frame unwinds here.
STEP = Operation(detail=int, helpers=("finish_batch",), writes=COUNTERS)
SAFEPOINT = Operation(writes=COUNTERS)  # A chance to read the clock, which is not a step.
ALLOCATE = Operation(detail=int, fails_by=_FALSE, is_fresh=True)  # Bytes. Fails when the collector wants to look.
ALLOCATE_TEXT = Operation(pays=True, is_fresh=True)  # For joining the operands, which are strings.
ALLOCATE_ITEMS = Operation(pays=True, is_fresh=True)  # For storing tuple a in a table.
CHARGE_VALUES = Operation(pays=True, is_fresh=True)  # For passing on tuple a.

# Entry, and loops over iterators.
DESCEND = Operation(fails_by=(AttributeError,), writes=COUNTERS)  # Goes one deeper on the Python stack.
FRAME_FUNCTION = Operation(OBJECT)  # These four read the record of a frame that is replaced on the stack.
FRAME_REGISTER = Operation(ANY, detail=int, is_fresh=True)
FRAME_UPVALUE = Operation(INTERNAL, detail=int, is_fresh=True)
FRAME_VARARGS = Operation(TUPLE)
STATE = Operation(INTERNAL, is_fresh=True)
REALM = Operation(INTERNAL, is_fresh=True)  # Of native a.
INNER_DEPTH = Operation(INTERNAL, is_fresh=True)  # The depth to give a native's body.
STEP_BACK = Operation(INTEGER)  # The index before the first of range a, which starts at b and goes by c.
# Integers from a to b inclusive, by c. Fails unless all are integers. detail: whether c is positive.
RANGE = Operation(INTERNAL, detail=bool, fails_by=_WRONG_TYPE, rejects_nil=_AB, is_fresh=True)
# Of table a, after key b. detail: steps are counted.
ENTRIES = Operation(
    INTERNAL, detail=bool, fails_by=_NO_TABLE, helpers=("entries_after",), rejects_nil=_A, is_fresh=True
)
ITERATED = Operation(ANY, detail=int, is_fresh=True)  # Part `detail` of the item that its block got from iterator a.

# Terminators.
JUMP = Operation()  # The operands go to the target's parameters.
BRANCH = Operation()  # To the first target if the condition a holds.
# To the first target with the next item of iterator a; to the second at the end.
ITERATE_RANGE = Operation()
ITERATE_ENTRIES = Operation(fails_by=(RuntimeError,), helpers=("rest_of_traversal",))  # Fails if keys have changed.
RETURN = Operation()
DEOPTIMISE = Operation(detail=bool, fails_by=(GuardFailed,))  # detail: true if this is a loop's ordinary way out.

for _name, _operation in list(globals().items()):
    if type(_operation) is Operation:
        _operation.name = _name.lower()
