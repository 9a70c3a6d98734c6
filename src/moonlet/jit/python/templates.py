"""The Python text of each operation.

    $0 $1 ...   an operand that is evaluated once and first, so that it may be a whole expression
    #0 #1 ...   an operand that must be a plain name or literal
    $r          the result. A template with it is statements; one without it is an expression, or else a
                statement if the operation has no result.
    $k $a       the name in `detail`, as a string and as an attribute
    $o          the object in `detail`

`x` and `y` are scratch variables. No text from a script ever gets here: `$k` and `$a` become placeholders.
"""

from __future__ import annotations

from moonlet.bytecode import opcodes
from moonlet.bytecode.names import may_be_in_code
from moonlet.interpreter.feedback import APPEND, IN_ARRAY, PAST_ARRAY
from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.details import Bounds, HostCall, Inheritance, Pieces, Shape
from moonlet.jit.ir import Node
from moonlet.numeric.arithmetic import MAX_INTEGER, MIN_INTEGER, UNSIGNED_MASK
from moonlet.runtime.limits.long_work import LONG_PASS
from moonlet.runtime.limits.memory import LARGE_ALLOCATION
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE
from moonlet.runtime.tables.array_part import APPEND_CHECK_INTERVAL
from moonlet.runtime.tables.hash_part import FEW_CLEARED_KEYS
from moonlet.runtime.tables.table import OtherLayout, Table
from moonlet.runtime.values import MANY, TYPE_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A field with one of these names cannot be read as an attribute: some value has that attribute already.
_TAKEN_NAMES = frozenset(name for kind in TYPE_NAMES for name in dir(kind))
_TAKEN_BY_TABLES = frozenset(dir(Table))
_CLASS_NAMES = {
    types.BOOLEAN: "Boolean",
    types.INTEGER: "int",
    types.FLOAT: "float",
    types.STRING: "str",
    types.TABLE: Table.__name__,
    types.TUPLE: "tuple",
}
CLASSES_BY_TYPE_NAME = {
    name: [kind for kind in TYPE_NAMES if TYPE_NAMES[kind] == name and not issubclass(kind, OtherLayout)]
    for name in ops.TESTED_TYPE_NAMES
}


def template_of(node: Node) -> str:
    template = _TEMPLATES[node.operation]
    return template if isinstance(template, str) else template(node)


def _field(node: Node, taken: frozenset[str]) -> str:
    name = node.detail_as(str)
    return "$0.$a" if name not in taken and may_be_in_code(name) else "$0.hash[$k]"


def needs_proof_of_table(node: Node) -> bool:
    """Whether `node` would read an attribute of Python's own, if its operand were not a table."""
    return node.operation is ops.GET_TABLE_FIELD and node.detail in _TAKEN_NAMES


def _operands(node: Node, first: int = 0, mark: str = "$") -> str:
    """A comma-separated list. The last is unpacked if `detail` is True."""
    listed = [f"{mark}{index}" for index in range(first, len(node.operands))]
    if node.detail is True:
        listed[-1] = "*" + listed[-1]
    return "".join(f"{each}, " for each in listed)


def _has_type(node: Node) -> str:
    allowed, possible = node.detail_as(int), node.operands[0].types
    if allowed & types.OBJECT:
        excluded = possible & ~allowed
        tests = [f"type(#0) is not {name}" for bit, name in _CLASS_NAMES.items() if excluded & bit]
        return "assert " + " and ".join(tests + ["#0 is not None"] * (excluded & types.NIL) or ["True"])
    return "assert " + " or ".join(f"type(#0) is {name}" for bit, name in _CLASS_NAMES.items() if allowed & bit)


def _bounded(node: Node) -> str:
    bounds = node.detail_as(Bounds)
    low, high = bounds.low, bounds.high
    tests = [f"#0 >= {low}"] * (low is not None) + [f"#0 <= {high}"] * (high is not None)
    return "assert " + " and ".join(tests)


def _wrap(node: Node) -> str:
    overflows = f"$r > {MAX_INTEGER} or $r < {MIN_INTEGER}"
    test = overflows if node.types == types.INTEGER else f"type($r) is not float and ({overflows})"
    return f"$r = $0\nif {test}: $r = ($r + {-MIN_INTEGER} & {UNSIGNED_MASK}) - {-MIN_INTEGER}"


def _unsigned_zero(node: Node) -> str:
    signs = [
        f"#{index} >= 0" if source.is_a(types.INTEGER) else f"copysign(1.0, #{index}) == 1.0"
        for index, source in enumerate(node.operands[1:], 1)
    ]
    return f"assert #0 or {' and '.join(signs)}"


def _shift_right(node: Node) -> str:
    if node.detail:
        return "($0 >> $1)"
    if node.operands[1].low > 0:
        return f"((#0 if #0 >= 0 else #0 & {UNSIGNED_MASK}) >> #1)"
    return "(#0 >> #1 if #0 >= 0 else shift_right(#0, #1))"


def _join(node: Node) -> str:
    kinds = node.detail_as(Pieces).types
    if types.ANY not in kinds and (len(kinds) != 2 or types.INTEGER in kinds):
        return "f'" + "".join(f"{{#{index}}}" for index in range(len(kinds))) + "'"
    listed = [f"str(${index})" if kind == types.INTEGER else f"${index}" for index, kind in enumerate(kinds)]
    # Adding to a string checks the other operand's type for free.
    if len(kinds) <= 3 and kinds[:2] != (types.ANY, types.ANY):
        return f"({' + '.join(listed)})"
    return f"''.join(({', '.join(listed)},))"


def _new_table(node: Node) -> str:
    shape = node.detail_as(Shape)
    names = shape.names
    fields = ", ".join(f"$k{index}: ${index}" for index in range(len(names)))
    items = [f"${index}" for index in range(len(names), len(node.operands))]
    items += ["None"] * (shape.array_size - len(items))
    array = "NO_ARRAY" if shape.hash_size and not items else f"[None, {', '.join(items)}]"
    return _filled_table(fields, array)


def _make_table(node: Node) -> str:
    shape = node.detail_as(Shape)
    return f"state.new_table({shape.array_size}, {shape.hash_size})"


def _filled_table(fields: str, array: str) -> str:
    return f"$r = Table(); $r.__dict__ = $r.hash = {{{fields}}}; $r.array = {array}; $r.meta = $r.side_notes = None"


def _inherit(node: Node) -> str:
    hops = node.detail_as(Inheritance).hops
    if hops is None:
        return "$r = $0\nif $r is None and #1.meta is not None: $r = inherited(#1, $k)"
    lines, owner = ["$r = $0"], "#1"
    for hop in range(hops):
        indent = " " * hop
        lines += [
            f"{indent}if $r is None and {owner}.meta is not None:",
            f"{indent} x = {owner}.meta.__index; $r = x.hash.get($k)",
        ]
        owner = "x"
    return "\n".join([*lines, f"{' ' * hops}assert $r is not None or x.meta is None"])


def _set_integer(node: Node) -> str:
    is_value = " and #2 is not None" if node.operands[2].types & types.NIL else ""
    cases, places = [], node.detail_as(int)
    if places & IN_ARRAY:
        cases.append("if #1 < len(x) and #1 > 0: x[#1] = #2")
    if places & PAST_ARRAY:
        # A dict that reaches a power of two in size must go the slow way, to see if an array would be better.
        cases.append(f"if (#1 > len(x) or #1 < 1){is_value} and (y := len(#0.hash)) & y + 1: #0.hash[#1] = #2")
    if places & (IN_ARRAY | APPEND):
        cases.append(
            f"if #1 == len(x){is_value} and #1 & {APPEND_CHECK_INTERVAL - 1}"
            " and x is not NO_ARRAY and (not #0.hash or #1 + 1 not in #0.hash): x.append(#2)"
        )
        cases.append(f"if x is NO_ARRAY and #1 == 1{is_value} and 2 not in #0.hash: #0.array = [None, #2]")
    return "x = #0.array\n" + "\nel".join(cases) + "\nelse: raw_set(#0, #1, #2)"


def _clear(node: Node) -> str:
    if node.operands[1].types != types.INTEGER:
        return "raw_clear($0, $1)"
    is_unnoted = f"((x := #0.side_notes) is None or x.cleared <= {FEW_CLEARED_KEYS})"
    return f"if #1 > len(#0.array) and #1 in #0.hash and {is_unnoted}: #0.hash[#1] = None\nelse: raw_clear(#0, #1)"


def _entry(node: Node) -> str:
    fixed = len(node.operands) - 1 - node.detail_as(bool)
    if node.detail:
        return f"#0.entries[min(len(#{fixed + 1}) + {fixed}, {MANY})]"
    return f"#0.entries[{min(fixed, MANY)}]"


def _call(node: Node) -> str:
    return f"{_entry(node)}(#0, depth, {_operands(node, 1, '#' if node.detail else '$')})"


def _call_yielding(node: Node, depth: str = "depth") -> str:
    arguments = f"(#0, {depth}, {_operands(node, 1, '#')})"
    return f"x = #0.routine.generator_entry; $r = {_entry(node)}{arguments} if x is None else (yield from x{arguments})"


def _call_recursive(node: Node) -> str:
    arguments = f"(#0, depth, {_operands(node, 1, '#')})"
    return f"$r = {_entry(node)}{arguments} if #0.routine.recursive_entry is None else (yield {arguments})"


def _call_protected(node: Node) -> str:
    call = f"$r = {_entry(node)}(#0, depth.inner, {_operands(node, 1, '#')})"
    if node.operation is ops.CALL_PROTECTED_YIELDING:
        call = _call_yielding(node, "depth.inner")
    return f"try: {call}\nexcept ScriptError as error:\n $r = caught(state, error)\n if $r is None: raise"


def _host_argument(node: Node, index: int) -> str:
    call = node.detail_as(HostCall)
    name, likely = f"#{index}", call.likely_types[index - 1]
    plain = types.NUMBER if call.greatest_whole_double is None else types.INTEGER  # A whole double becomes an `int`.
    if node.operands[index].is_a(plain | types.NIL):
        return name
    converted = f"x.converter.to_python({name})"
    if likely == types.STRING:
        return f"{name} if type({name}) is x.converter.plain_text and {name}.isascii() else {converted}"
    if likely in (types.INTEGER, types.FLOAT) and likely & plain:
        return f"{name} if type({name}) is {_CLASS_NAMES[likely]} else {converted}"
    return converted


def _call_host(node: Node) -> str:
    arguments = ", ".join(_host_argument(node, index) for index in range(1, len(node.operands)))
    greatest = node.detail_as(HostCall).greatest_whole_double
    is_number = (
        f"(y := type($r)) is int and $r.bit_length() < {greatest.bit_length() if greatest else 64} or y is float"
    )
    lines = [
        "x = #0.payload; y = x.target; stack.entry = depth.inner",
        "try:",
        f" $r = y({arguments})",
        f" if meter.budget.is_alert or not ($r is None or {is_number}):",
        "  $r = x.finish($r)",
        *["  if type($r) is tuple: $r = first($r)"] * node.detail_as(HostCall).wants_one,
        "except Exception as error: raise x.failure(error) from None",
        "finally: stack.entry = no_room",
    ]
    return "\n".join(lines)


def _index(node: Node) -> str:
    key = node.operands[1]
    if key.is_constant() and key.types == types.STRING:
        return "$r = #0.hash.get(#1) if type(#0) is Table else None\nif $r is None: $r = index(depth.inner, #0, #1)"
    return "index(depth.inner, $0, $1)"


def _unpack(node: Node) -> str:
    count = node.detail_as(int)
    one_value = f"if type($r) is not tuple: $r = $r{', None' * (count - 1)}"
    too_few = f"if len($r) < {count}: $r += {(None,) * count}"
    return f"$r = $0\n{too_few}" if node.operands[0].types == types.TUPLE else f"$r = $0\n{one_value}\nel{too_few}"


def _allocate_text(node: Node) -> str:
    known, lengths = STRING_SIZE, ""
    for index, piece in enumerate(node.operands):
        if not piece.is_constant():
            lengths += f" + len(#{index})"
        elif piece.types == types.STRING:  # Any other constant fails its guard first.
            known += len(piece.value)
    return _allocate(f"{known}{lengths}")


def _allocate(size: str) -> str:
    """`memory.allocate`, which is called only if it has more to do than subtract."""
    return f"x = {size}\nif x > memory.credit or x > {LARGE_ALLOCATION}: memory.allocate(x)\nelse: memory.credit -= x"


def _slice(node: Node) -> str:
    start, end = node.operands[1:]
    first = "#1 - 1" if start.low > 0 else "#1" if start.high < 1 else "#1 - 1 if #1 > 0 else #1"
    last = "#2" if end.low >= 0 else "None" if end.low == end.high == -1 else "#2 if #2 >= 0 else #2 + 1 or None"
    return f"$0[{first}:{last}]"


def _has_type_name(node: Node) -> str:
    tests = [f"type(#0) is {kind.__name__}" for kind in CLASSES_BY_TYPE_NAME[node.detail_as(str)]]
    return f"({' or '.join(tests)})"


def _find_integer(node: Node) -> str:
    is_positive = "" if node.operands[1].types == types.INTEGER and node.operands[1].low > 0 else " and #1 > 0"
    return f"(#0.array[#1] if #1 < len(#0.array){is_positive} else #0.hash.get(#1))"


def _range(node: Node) -> str:
    limit, step = node.operands[1:]
    beyond = 1 if node.detail else -1
    end = str(limit.value + beyond) if limit.is_constant() and limit.types == types.INTEGER else f"$1 + {beyond}"
    return f"range($0, {end})" if step.is_constant() and step.value == 1 else f"range($0, {end}, $2)"


def _entries(node: Node) -> str:
    if node.operands[1].types == types.NIL:
        is_short = f" and len(#0.hash) < {LONG_PASS}" if node.detail else ""
        return f"(#0.hash.items() if len(#0.array) == 1{is_short} else entries_after(state, #0, None))"
    return "entries_after(state, $0, $1)"


_COMPARISONS = {opcodes.EQ: "equal", opcodes.LT: "less", opcodes.LE: "less_equal"}

_TEMPLATES: dict[ops.Operation, str | Callable[[Node], str]] = {
    ops.HAS_TYPE: _has_type,
    ops.NOT_NIL: "assert $0 is not None",
    ops.BOUNDED: _bounded,
    ops.NO_OVERFLOW: _bounded,
    ops.FINAL: "assert #0 is not None or #1.meta is None",
    ops.UNSIGNED_ZERO: _unsigned_zero,
    ops.CHECK: lambda node: "assert $0" if node.detail else "assert not $0",
    ops.FAIL_SOMETIMES: "assert not next($0)",
    ops.COUNT_DOWN: "next($0)",
    ops.WARM_UP: "next($0)",
    ops.ADD: "($0 + $1)",
    ops.SUBTRACT: "($0 - $1)",
    ops.MULTIPLY: "($0 * $1)",
    ops.NEGATE: "(-$0)",
    ops.FLOOR_DIVIDE: "($0 // $1)",
    ops.MODULO: "($0 % $1)",
    ops.DIVIDE: "($0 / $1)",
    ops.POWER: "($0 ** $1)",
    ops.SQUARE_OR_POWER: "(#0 * #0 if #1 == 2 else #0 ** #1)",
    ops.NUMBER_RULE: "apply_rule($o, $0, $1)",
    ops.NUMBER_DIVIDE: "(#0 * 1.0 / #1 if #1 != 0.0 else divide(#0, #1))",
    ops.TO_INTEGER: "(#0 if type(#0) is int else to_integer(#0))",
    ops.TO_TEXT: "(#0 if type(#0) is str else to_text($o, #0))",
    ops.NUMBER_MODULO: "(#0 % #1 if 0.0 < #0 < 1e308 and #1 > 0.0 else apply_rule($o, #0, #1))",
    # Adding zero takes the sign off the remainder of -0.
    ops.DOUBLE_MODULO: "(#0 - floor(#0 / #1) * #1 + 0)",
    ops.SIGNED_ZERO: "(#0 or apply_rule($o, #1, #2))",
    ops.TO_FLOAT: "($0 * 1.0)",
    ops.WRAP: _wrap,
    ops.WRAP_OR_FAIL: _wrap,
    ops.TO_DOUBLE: lambda node: f"$r = $0\nif $r > {node.detail} or $r < -{node.detail}: $r = $r * 1.0",
    ops.TO_INT32: "$r = $0\nif $r.bit_length() > 31: $r = ($r + 0x80000000 & 0xFFFFFFFF) - 0x80000000",
    ops.BIT_AND: "($0 & $1)",
    ops.BIT_OR: "($0 | $1)",
    ops.BIT_XOR: "($0 ^ $1)",
    ops.BIT_NOT: "(~$0)",
    ops.SHIFT_LEFT: "($0 << $1)",
    ops.SHIFT_RIGHT: _shift_right,
    ops.FLOOR: "floor($0)",
    ops.CEILING: "ceil($0)",
    ops.FLOAT_FUNCTION: "$o($0)",
    ops.ABSOLUTE: "abs($0)",
    ops.SQUARE_ROOT: "sqrt($0)",
    ops.COPY: "($0)",
    ops.SELECT: "(#1 if $0 else #2)",
    ops.LESS: "($0 < $1)",
    ops.LESS_EQUAL: "($0 <= $1)",
    ops.EQUAL: lambda node: "(#0 is #1 and type(#0) is not float or #0 == #1)" if node.detail else "($0 == $1)",
    ops.EQUAL_PRIMITIVE: "($0 == $1)",
    ops.SAME: lambda node: (
        "($0 is None)" if node.operands[1].types == types.NIL and node.operands[1].is_constant() else "($0 is $1)"
    ),
    ops.IS_TRUE: "(#0 is not None and #0 is not FALSE)",
    ops.IS_NOT_FALSE: "($0 is not FALSE)",
    ops.IS_NOT_NIL: "($0 is not None)",
    ops.RUNS: "($0.routine is $o)",
    ops.LOOP_CONTINUES: "(#0 <= #1 if $2 > 0 else #1 <= #0)",
    ops.LOOP_STARTS_OR_CONTINUES: "((#0 <= #1 if #2 > 0 else #1 <= #0) or type(#3) is tuple)",
    ops.TO_BOOLEAN: lambda node: "(TRUE if $0 else FALSE)" if node.detail else "(FALSE if $0 else TRUE)",
    ops.STRING_LENGTH: "len($0)",
    ops.JOIN: _join,
    ops.BYTE_AT: "ord($0[$1 - 1])",
    ops.SUBSTRING: "$0[$1 - 1:$2]",
    ops.SLICE: _slice,
    ops.HAS_TYPE_NAME: _has_type_name,
    ops.TYPE_NAME: "TYPE_NAMES[type($0)]",
    ops.NEW_TABLE: _new_table,
    ops.NEW_LIST: lambda node: _filled_table("", f"[None, {_operands(node)}]"),
    ops.METATABLE: "$0.meta",
    ops.STRING_METATABLE: "$0.routine.realm.string_metatable",
    ops.SET_METATABLE: "$0.meta = $1",
    ops.LACKS_HANDLER: "(#0.meta is None or $k not in #0.meta.hash)",
    ops.IS_PLAIN_LIST: "(#0.meta is None or '__len' not in #0.meta.hash and '__newindex' not in #0.meta.hash)",
    ops.ENDS_LIST: "(#0.meta is None or inherited(#0, #1) is None)",
    ops.LACKS_FIELD: "($k not in $0.hash)",
    ops.GET_FIELD: lambda node: _field(node, _TAKEN_NAMES),
    ops.GET_TABLE_FIELD: lambda node: _field(node, _TAKEN_BY_TABLES),
    ops.FIND_FIELD: "$0.hash.get($k)",
    ops.INHERIT: _inherit,
    ops.SET_FIELD: lambda node: _field(node, _TAKEN_BY_TABLES) + " = $1",
    ops.ADD_FIELD: "$0.hash[$k] = $1",
    ops.GET_ELEMENT: "$0.array[$1]",
    ops.SET_ELEMENT: "$0.array[$1] = $2",
    ops.FIND_INTEGER: _find_integer,
    ops.SET_INTEGER: _set_integer,
    ops.GET_KEY: "$0.hash[$1]",
    ops.FIND_KEY: "$0.hash.get($1)",
    ops.SET_KEY: "$0.hash[$1] = $2",
    ops.RAW_GET: "raw_get($0, $1)",
    ops.RAW_SET: "state.raw_set($0, $1, $2)",
    ops.RAW_CLEAR: _clear,
    ops.TABLE_LENGTH: "$r = len(#0.array) - 1\nif #0.array[$r] is None and $r > 0: $r = raw_length(#0)",
    ops.USERDATA_HANDLER: "assert type(#0) is Userdata; $r = #0.metatable.hash.get($k); assert $r is not None",
    ops.UPVALUE_OF: lambda node: f"$0.upvalues[{node.detail}]",
    ops.NEW_UPVALUE: "$r = Upvalue(); $r.value = $0; $r.registers = None",
    ops.GET_UPVALUE: "$0.value",
    ops.GET_FIXED_UPVALUE: "$0.value",
    ops.SET_UPVALUE: "#0.value = #1\nif #0.registers is not None: #0.registers[#0.index] = #1",
    ops.SET_OWN_UPVALUE: "$0.value = $1",
    ops.NEW_CLOSURE: lambda node: (
        f"$r = Closure(); $r.routine = #0; $r.entries = #0.entries; $r.upvalues = ({_operands(node, 1)})"
    ),
    ops.CACHED_CLOSURE: lambda node: f"$0.instantiate(({_operands(node, 1)}))",
    ops.CHILD_ROUTINE: lambda node: f"$0.routine.child({node.detail})",
    ops.CALL: _call,
    ops.CALL_ANYTHING: lambda node: f"call_anything(depth, {_operands(node)})",
    ops.CALL_YIELDING: _call_yielding,
    ops.CALL_RECURSIVE: _call_recursive,
    ops.CALL_PROTECTED: _call_protected,
    ops.CALL_PROTECTED_YIELDING: _call_protected,
    ops.SUCCEEDED: "(type($0) is not Caught)",
    ops.OUTCOME: "(#0.value if type(#0) is Caught else #0)",
    ops.CALL_BODY: lambda node: f"$o({_operands(node)})",
    ops.CALL_RESUMABLE: lambda node: (
        f"$r = $o({_operands(node)})\nif type($r) is GeneratorType: $r = run_resumable(depth.inner, $r)"
    ),
    ops.CALL_HOST: _call_host,
    ops.YIELD: "(yield $0)",
    ops.PACK: lambda node: f"({_operands(node)})",
    ops.SPREAD: "(#0 if type(#0) is tuple else (#0,))",
    ops.FIRST: "$r = $0\nif type($r) is tuple: $r = $r[0] if $r else None",
    ops.UNPACK: _unpack,
    ops.ITEM: lambda node: f"$0[{node.detail}]",
    ops.NTH: "$0[$1 - 1]",
    ops.COUNT: "len($0)",
    ops.INDEX: _index,
    ops.INDEX_IF_NIL: "$r = $0\nif $r is None and #1.meta is not None: $r = index(depth.inner, #1, #2)",
    ops.STORE: "store(depth.inner, $0, $1, $2)",
    ops.ARITHMETIC: lambda node: f"arithmetic(depth.inner, {node.detail}, $0, $1)",
    ops.COMPARE: lambda node: f"{_COMPARISONS[node.detail_as(int)]}(depth.inner, $0, $1)",
    ops.LENGTH: "length(depth.inner, $0)",
    ops.CONCATENATE: lambda node: f"concatenate(depth.inner, [{_operands(node)}])",
    ops.MAKE_TABLE: _make_table,
    ops.SET_LIST: lambda node: f"set_list(state, $0, {node.detail}, $1)",
    ops.LOOP_BOUNDS: "loop_bounds($0, $1, $2, state.dialect)",
    ops.NEXT_INDEX: "(#0[0] if type(#0) is tuple else #0 + #1)",
    ops.PACK_ARGUMENTS: "pack_arguments(state, $0)",
    ops.CHECK_CLOSABLE: lambda node: f"check_closable(state, $0, $1, {node.detail})",
    ops.CLOSE: "close(depth.inner, $0)",
    ops.STEP: lambda node: f"if next(ticks): finish_batch(function, state, {node.detail})",
    ops.SAFEPOINT: "if next(safepoints): meter.poll()",
    ops.ALLOCATE: lambda node: f"memory.credit -= {node.detail}; " * bool(node.detail) + "assert memory.credit >= 0",
    ops.ALLOCATE_TEXT: _allocate_text,
    ops.ALLOCATE_ITEMS: _allocate(f"{SLOT_SIZE} * len($0)"),
    ops.CHARGE_VALUES: f"if len(#0) >= {BYTES_PER_STEP}: charge_for_values(state, #0)",
    ops.DESCEND: "depth = depth.deeper",
    ops.FRAME_FUNCTION: "$0.function",
    ops.FRAME_REGISTER: lambda node: f"$0.registers[{node.detail}]",
    ops.FRAME_UPVALUE: lambda node: f"frame_upvalue($0, {node.detail})",
    ops.FRAME_VARARGS: "$0.varargs",
    ops.STATE: "state",
    ops.REALM: "($0.payload or state.realm)",
    ops.INNER_DEPTH: "depth.inner",
    ops.STEP_BACK: "($1 - $2)",
    ops.RANGE: _range,
    ops.ENTRIES: _entries,
    ops.BRANCH: "$0",
    ops.ITERATE_RANGE: "#0",
    ops.ITERATE_ENTRIES: "#0",
    ops.RETURN: "return $0",
    ops.DEOPTIMISE: "raise GuardFailed",
}
