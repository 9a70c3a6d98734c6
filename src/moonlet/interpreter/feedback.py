"""What the interpreter notes for the JIT: flags in `routine.seen[pc]`, and callees in `routine.targets[pc]`.

The commonest case of an instruction sets no flag where every compiled form covers it anyway. Whether an
instruction has run at all is told by whether it has been decoded.

The functions here are the interpreter's medium paths: they do the operation and note what it was like.
"""

from __future__ import annotations

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.opcodes import EVENTS
from moonlet.numeric.rules import BITWISE
from moonlet.runtime import operators
from moonlet.runtime.limits.sizes import SLOT_SIZE, STRING_SIZE
from moonlet.runtime.tables.access import raw_clear, raw_get
from moonlet.runtime.tables.array_part import insert_index
from moonlet.runtime.tables.metatables import MODE
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Builtin, Closure, Native, Routine, Userdata, Value, has_equality

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import Depth

# CPython does arithmetic on integers within this bound, which fit one of its digits, fastest.
SMALL = 2**30 - 1

# Any instruction.
OTHER = 1 << 0  # Only the general operation will do: a metamethod function, a coercion, an error.
FAILED = 1 << 1  # Set by the JIT: an assumption here kept failing.

# Arithmetic, numeric `for`, and the operands of `..`.
INTEGERS = 1 << 2
FLOATS = 1 << 3  # Both operands.
INTEGER_FLOAT = 1 << 4
FLOAT_INTEGER = 1 << 5
NUMBERS = INTEGERS | FLOATS | INTEGER_FLOAT | FLOAT_INTEGER
LARGE = 1 << 6  # An integer result or loop limit beyond SMALL.
IRREGULAR = 1 << 7  # Python's operator would not do: a zero divisor, a negative base, a negative shift, -0.
ASCENDING = 1 << 8
DESCENDING = 1 << 9

# Indexing and `#`.
IN_ARRAY = 1 << 2
PAST_ARRAY = 1 << 3  # An integer key that is not in the array part.
APPEND = 1 << 4
NON_NUMBER_KEY = 1 << 5
NIL = 1 << 6  # The table itself gave nil, or nil was stored under a computed key.
NO_SLOT = 1 << 7  # The field's name was not in the dict, even as a cleared key.
METATABLE = 1 << 8  # The table has one, and it mattered.
STRING = 1 << 9
TABLE = 1 << 10
OWN = 1 << 11  # A method found in the object itself.
NOT_INHERITED = 1 << 12  # The `__index` tables gave nil too.
ODD_CHAIN = 1 << 13  # They were not a plain chain of classes.
FIRST_DEPTH = 1 << 14  # Shifted left by the number of `__index` tables passed over.
MAX_DEPTH = 6

# `<` and `<=`, by the classes of the operands.
ORDERED = {
    (int, int): INTEGERS,
    (float, float): FLOATS,
    (int, float): INTEGER_FLOAT,
    (float, int): FLOAT_INTEGER,
    (str, str): STRING,
}

# `==`.
OBJECTS = 1 << 2

# Calls.
NOT_ONE_RESULT = 1 << 2
YIELDS = 1 << 3
POLYMORPHIC = "many"  # In `targets`.
# Above these flags, three bits each: the classes of the first arguments that a native got, counted from 1.
SAMPLED_CLASSES = (type(None), int, float, str, Table)
_FIRST_SAMPLE_BIT, _SAMPLED_ARGUMENTS = 8, 6
_SAMPLE_CODES = {kind: code for code, kind in enumerate(SAMPLED_CLASSES, 1)}

# `..`: shifted left by an operand's index, if that operand was an integer, or a string.
INTEGER_OPERAND = 1 << 8
STRING_OPERAND = 1 << 24
MAX_NOTED_OPERANDS = 16


def note_target(routine: Routine, pc: int, target: Routine | Builtin | int | str) -> None:
    """For one other than that noted so far. Other states are told of it, unless it belongs to this one."""
    noted = routine.targets[pc] = target if routine.targets[pc] is None else POLYMORPHIC
    if not isinstance(noted, Routine):
        assert routine.shared.arrays is not None
        targets = routine.shared.arrays.targets
        targets[pc] = noted if targets[pc] in (None, noted) else POLYMORPHIC


def note_native(routine: Routine, pc: int, callee: Native, arguments: list[Value]) -> None:
    if routine.targets[pc] is None:
        flags = routine.seen[pc] & (1 << _FIRST_SAMPLE_BIT) - 1
        for index, argument in enumerate(arguments[:_SAMPLED_ARGUMENTS]):
            flags |= _SAMPLE_CODES.get(type(argument), len(SAMPLED_CLASSES) + 1) << _FIRST_SAMPLE_BIT + 3 * index
        routine.seen[pc] = flags
    note_target(routine, pc, callee.routine)


def _note_handler(routine: Routine, pc: int, value: Value, event: str) -> None:
    """A metamethod is noted as the callee of the instruction, if it is a table's closure or a userdata's native."""
    if routine.targets[pc] is POLYMORPHIC:
        return
    kind: type
    if type(value) is Table:
        metatable, kind = value.meta, Closure
    else:
        metatable, kind = value.metatable if type(value) is Userdata else None, Native
    handler: Value = None if metatable is None else metatable.hash.get(event)
    target = handler.routine if type(handler) is kind else POLYMORPHIC
    if routine.targets[pc] is not target:
        note_target(routine, pc, target)


def sampled_class(flags: int, index: int) -> int | None:
    """An index into SAMPLED_CLASSES, or its length for any other class."""
    code = flags >> _FIRST_SAMPLE_BIT + 3 * index & 7
    return code - 1 if code else None


def arithmetic(depth: Depth, routine: Routine, pc: int, opcode: int, a: Value, b: Value) -> Value:
    seen = routine.seen
    if type(a) is int:
        flags = INTEGERS if type(b) is int else INTEGER_FLOAT if type(b) is float else OTHER
    elif type(a) is float:
        flags = FLOATS if type(b) is float else FLOAT_INTEGER if type(b) is int else OTHER
    else:
        flags = OTHER
    event = EVENTS[opcode]
    if event in BITWISE and flags & (FLOATS | INTEGER_FLOAT | FLOAT_INTEGER):
        seen[pc] |= flags
        return operators.arithmetic(depth, opcode, a, b)
    if flags == OTHER:
        seen[pc] |= OTHER
        _note_handler(routine, pc, a, event)
        return operators.arithmetic(depth, opcode, a, b)
    if opcode in (op.DIV, op.IDIV, op.MOD) and not b:
        seen[pc] |= flags | IRREGULAR
        return operators.arithmetic(depth, opcode, a, b)
    if (opcode == op.POW and a < 0) or (opcode in (op.SHL, op.SHR) and not 0 <= b < 64):
        flags |= IRREGULAR
    result = depth.state.dialect.numbers.operators[event](a, b)
    if flags & INTEGERS and opcode != op.DIV and opcode != op.POW:
        if not -SMALL <= result <= SMALL:
            flags |= LARGE
        elif type(result) is float:
            flags |= IRREGULAR
    seen[pc] |= flags
    return result


def missing_field(depth: Depth, routine: Routine, pc: int, target: Value, name: str) -> Value:
    """`target.name`, where `target` is not a plain table that has it."""
    seen = routine.seen
    if type(target) is Table:
        flags = NIL if name in target.hash else NIL | NO_SLOT
        metatable = target.meta
        if metatable is None:
            seen[pc] |= flags
            return None
        flags |= METATABLE
    elif type(target) is str:
        flags = STRING
        metatable = routine.realm.string_metatable
    else:
        flags = OTHER
        metatable = None
    # Most are methods of the object's own class, or of strings.
    parent = None if metatable is None else metatable.hash.get("__index")
    if type(parent) is Table and (value := parent.hash.get(name)) is not None:
        seen[pc] |= flags | FIRST_DEPTH
        return value
    hops = 0
    while metatable is not None and hops < operators.FREE_METATABLE_CHAIN:
        parent = metatable.hash.get("__index")
        if parent is None and flags != STRING:
            seen[pc] |= flags | NOT_INHERITED | ODD_CHAIN
            return None
        if type(parent) is not Table:
            break
        value, metatable = parent.hash.get(name), parent.meta
        if hops >= MAX_DEPTH or (value is None and name in parent.hash):
            flags |= ODD_CHAIN
        if value is not None or metatable is None:
            flags |= FIRST_DEPTH << (hops if hops < MAX_DEPTH else MAX_DEPTH)
            seen[pc] |= flags | (NOT_INHERITED if value is None else 0)
            return value
        hops += 1
    seen[pc] |= OTHER
    _note_handler(routine, pc, target, "__index")
    return operators.index(depth, target, name)


def _key_flags(table: Table, key: Value) -> int:
    if type(key) is int:
        return IN_ARRAY if 0 < key < len(table.array) else PAST_ARRAY
    return OTHER if type(key) is float else NON_NUMBER_KEY


def get_index(depth: Depth, routine: Routine, pc: int, target: Value, key: Value) -> Value:
    seen = routine.seen
    if type(target) is not Table:
        seen[pc] |= OTHER
        _note_handler(routine, pc, target, "__index")
        return operators.index(depth, target, key)
    if type(key) is str:
        flags, value = NON_NUMBER_KEY, target.hash.get(key)
    else:
        flags, value = _key_flags(target, key), raw_get(target, key)
    if value is None:
        flags |= NIL
        if routine.targets[pc] is not POLYMORPHIC:
            _note_handler(routine, pc, target, "__index")
        if target.meta is not None:
            seen[pc] |= flags | METATABLE
            return operators.index(depth, target, key)
    seen[pc] |= flags
    return value


def set_missing_field(depth: Depth, routine: Routine, pc: int, target: Value, name: str, value: Value) -> None:
    """`target.name = value`, where `target` is not a plain table that has the field."""
    seen = routine.seen
    if type(target) is not Table or name == MODE or (target.meta is not None and "__newindex" in target.meta.hash):
        seen[pc] |= OTHER
        _note_handler(routine, pc, target, "__newindex")
        operators.store(depth, target, name, value)
        return
    flags = NIL if target.meta is None else NIL | METATABLE
    if name not in target.hash:
        flags |= NO_SLOT
        depth.state.allocate(SLOT_SIZE)
    seen[pc] |= flags
    target.hash[name] = value


def set_index(depth: Depth, routine: Routine, pc: int, target: Value, key: Value, value: Value, pops: bool) -> None:
    """`target[key] = value`. `pops` says that the value is the constant nil."""
    seen = routine.seen
    if type(target) is not Table or key is None or (target.meta is not None and "__newindex" in target.meta.hash):
        seen[pc] |= OTHER
        _note_handler(routine, pc, target, "__newindex")
        operators.store(depth, target, key, value)
        return
    if type(key) is str and value is not None:
        if target.hash.get(key) is None:
            depth.state.allocate(SLOT_SIZE)
        seen[pc] |= NON_NUMBER_KEY if target.meta is None else NON_NUMBER_KEY | METATABLE
        target.hash[key] = value
        return
    if type(key) is int and value is not None and 0 < key < len(target.array):
        seen[pc] |= IN_ARRAY if target.meta is None else IN_ARRAY | METATABLE
        target.array[key] = value
        return
    if type(key) is int and value is not None and key == len(target.array) and key not in target.hash:
        depth.state.allocate(SLOT_SIZE)
        seen[pc] |= APPEND if target.meta is None else APPEND | METATABLE
        insert_index(target, key, value)
        return
    flags = APPEND if type(key) is int and key == len(target.array) else _key_flags(target, key)
    if target.meta is not None:
        flags |= METATABLE
    if value is None:
        flags |= 0 if flags & IN_ARRAY else NIL
    elif not flags & IN_ARRAY and target.hash.get(key) is None:
        depth.state.allocate(SLOT_SIZE)
    seen[pc] |= flags
    if pops:
        raw_clear(target, key)
    else:
        depth.state.raw_set(target, key, value)


def equal_objects(depth: Depth, seen: list[int], pc: int, a: Table | Userdata, b: Value) -> bool:
    state = depth.state
    left = a.meta if type(a) is Table else state.metatable_of(a)
    right = b.meta if type(b) is Table else state.metatable_of(b)
    if (left is not None and has_equality(left)) or (right is not None and has_equality(right)):
        seen[pc] |= OTHER
        return operators.equal(depth, a, b)
    seen[pc] |= OBJECTS
    return a is b


def concatenate(depth: Depth, seen: list[int], pc: int, operands: list[Value]) -> Value:
    flags = 0 if len(operands) <= MAX_NOTED_OPERANDS else FLOATS
    size = STRING_SIZE
    for operand in operands:
        if type(operand) is not str:
            break
        size += len(operand)
    else:
        seen[pc] |= flags | (STRING_OPERAND << len(operands)) - STRING_OPERAND
        depth.state.allocate(size)
        return "".join(operands)
    for position, operand in enumerate(operands):
        if type(operand) is str:
            flags |= STRING_OPERAND << position
        elif type(operand) is int:
            flags |= INTEGER_OPERAND << position
        else:
            flags |= FLOATS if type(operand) is float else OTHER
    seen[pc] |= flags
    return operators.concatenate(depth, operands)
